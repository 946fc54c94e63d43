/* A place in a program, by a name that means something to a person and in another run. */
#ifndef TRACE_PLACE_H
#define TRACE_PLACE_H

#include "trace/record.h"

/* The values are part of the file format: add at the end. */
typedef enum {
    PLACE_ADDRESS,     /* nothing is known of it */
    PLACE_NATIVE,      /* in an ELF file; it has no name if no symbol covers it */
    PLACE_GENERATED,   /* one of HotSpot's stubs, or an entry of a perf map */
    PLACE_SIGNAL,      /* in a stack: between a handler and what it interrupted */
    PLACE_INTERPRETED, /* this and the rest are Java methods */
    PLACE_COMPILED,
    PLACE_INLINED,
    PLACE_JNI,
    PLACE_KINDS
} PlaceKind;

#define NO_BYTECODE UINT64_MAX

typedef struct {
    PlaceKind kind;
    uint64_t pc;
    uint64_t offset; /* into the symbol, or else the module; in Java, the bytecode's index */
    uint32_t line;   /* 0 if it is unknown */
    bool is_nearby;  /* the JIT described only a later instruction, and this is that one's place */
    /* Not in traces. An interpreted method takes and leaves its monitor at these times: */
    bool is_entering; /* before its first bytecode */
    bool is_leaving;  /* in one that returns */
    char name[256];   /* "memcpy", "G1CollectedHeap::collect" or "java.util.HashMap.put" */
    char module[64];  /* "libjvm.so" */
    char source[64];  /* "HashMap.java" */
} Place;

/* The innermost frame comes first. */
typedef VECTOR(Place) Stack;

enum { STACK_MAX_FRAMES = 256 };

typedef struct {
    BlockerKind kind;
    uint64_t object;
    uint64_t owner;    /* the thread that has to move first; 0 if it is unknown */
    bool is_abandoned; /* its owner has ended, or is a virtual thread */
    char name[160];    /* the object's class, or its variable */
} Blocker;

/* What a thread was doing at one moment. */
typedef struct {
    Stack stack;
    bool is_cut;         /* it has more than STACK_MAX_FRAMES frames */
    char java_name[128]; /* the kernel keeps only 15 bytes of it */
    Blocker blocker;
} Activity;

extern const char *const place_kind_names[PLACE_KINDS];

static inline bool place_is_java(const Place *place)
{
    return place->kind >= PLACE_INTERPRETED;
}

bool is_in_class_library(const char *method);
bool is_system_library(const char *module);

/* One line, as a new string. It holds the program's own text, so escape it for output. */
char *place_text(const Place *place);

/* The innermost frame of the program's own code; failing that, of a JVM's or its class library's;
 * failing that, of the C library's. Null for an empty stack. */
const Place *stack_telling_place(const Stack *stack);

/* As a RECORD_FRAME, whose data is put in `text`. */
Record place_to_record(const Place *place, uint64_t thread, char text[sizeof(Place)]);
Place place_from_record(const Record *record);

#endif
