/* A trace is a sequence of records. An event is a record that says where a thread stopped; the
 * records after it say what changed before the next thread ran. docs/trace-format.md lists them. */
#ifndef TRACE_RECORD_H
#define TRACE_RECORD_H

#include "base/vector.h"

/* The values are part of the file format: add at the end. */
typedef enum {
    RECORD_SETTINGS,
    RECORD_ISA,
    RECORD_CPU,
    RECORD_POLICY,
    RECORD_DIRECTORY,
    RECORD_ARGUMENT,
    RECORD_ENVIRONMENT,
    RECORD_PREEMPT,
    RECORD_SYSCALL,
    RECORD_FAULT,
    RECORD_ENTROPY,
    RECORD_RESULT,
    RECORD_RANDOM,
    RECORD_WRITE,
    RECORD_OUTPUT,
    RECORD_MAP,
    RECORD_UNMAP,
    RECORD_PROTECT,
    RECORD_REMAP,
    RECORD_ADVISE,
    RECORD_FILE,
    RECORD_FILE_DATA,
    RECORD_FILE_SIZE,
    RECORD_FILE_DROP,
    RECORD_CLONE,
    RECORD_EXEC,
    RECORD_START,
    RECORD_TLS,
    RECORD_THREAD_EXIT,
    RECORD_PROCESS_EXIT,
    RECORD_SIGNAL,
    RECORD_SIGRETURN,
    RECORD_CLOCK,
    RECORD_NAME,
    RECORD_WAIT,
    RECORD_WAKE,
    RECORD_SAMPLE,
    RECORD_END,
    RECORD_PLACE,
    RECORD_HANG,
    RECORD_STUCK,
    RECORD_BRANCH,
    RECORD_STACK,
    RECORD_FRAME,
    RECORD_BLOCKER,
    RECORD_EXCERPT,
    RECORD_FILE_KEY,
    RECORD_PASSED,
    RECORD_TALLY,
    RECORD_CHECKSUM,
    RECORD_INPUT = 50,
    RECORD_SCHEDULE,
    RECORD_RATE,
    RECORD_FAIL_ON,
    RECORD_KINDS
} RecordKind;

/* What a thread waits for (RECORD_WAIT). */
typedef enum {
    WAIT_NONE,
    WAIT_FUTEX,
    WAIT_SLEEP,
    WAIT_SIGNAL,
    WAIT_CHILD,
    WAIT_VFORK,
    WAIT_DESCRIPTOR,
    WAIT_FILE_LOCK,
    WAIT_IPC,
    WAIT_PEER,
    WAIT_KINDS
} WaitKind;

/* Where a sampler interrupt came from (RECORD_SAMPLE). */
typedef enum { SAMPLE_TIMER, SAMPLE_SUSPEND, SAMPLE_WAKE, SAMPLE_KINDS } SampleKind;

/* Why a run was called hung (RECORD_HANG). */
typedef enum { HANG_DEADLOCK, HANG_STALL, HANG_LIVELOCK, HANG_KINDS } HangKind;

/* What holds a thread up, in the program's own terms (RECORD_BLOCKER). */
typedef enum {
    BLOCKER_NONE,
    BLOCKER_MUTEX,
    BLOCKER_RWLOCK,
    BLOCKER_JOIN,
    BLOCKER_MONITOR,
    BLOCKER_NOTIFICATION, /* Object.wait, which cannot return while another owns the monitor */
    BLOCKER_PARK,         /* one of java.util.concurrent's locks or conditions */
    BLOCKER_CLASS,        /* its initialisation */
    BLOCKER_KINDS
} BlockerKind;

/* How a search looks for a known failure (RECORD_RATE): by its schedule, near it, or as a hunt. */
typedef enum { STAGE_SAVED, STAGE_NEAR, STAGE_WIDE, STAGES } Stage;

/* How much a new thread shares with the one that made it (RECORD_CLONE). */
typedef enum { SHARES_NOTHING, SHARES_MEMORY, SHARES_PROCESS } Sharing;

/* RECORD_MAP's flags; unlike MAP_*, they are the same on every ISA. */
enum {
    MAPPING_SHARED = 1,
    MAPPING_UNRESERVED = 2,
    MAPPING_NEVER_WRITABLE = 4,
    MAPPING_SYSV = 8,
    MAPPING_NOT_INHERITED = 16
};

/* How far each RECORD_SYSCALL moves the program's clock. */
enum { NANOSECONDS_PER_SYSCALL = 500 };

/* The start of one of the last writes to stdout or stderr (RECORD_EXCERPT). */
typedef struct {
    uint64_t output; /* which RECORD_OUTPUT, from 0 */
    uint64_t thread;
    char text[160];
} Excerpt;

enum { MOST_EXCERPTS = 128 };

enum { RECORD_MAX_FIELDS = 10, RECORD_MAX_DATA = 1 << 20 };

typedef struct {
    RecordKind kind;
    uint64_t thread;
    union {
        uint64_t fields[RECORD_MAX_FIELDS];
        uint64_t value;
        struct {
            uint64_t seed, cpus, virtual_clock, page_size, realtime, monotonic;
        } settings;
        struct {
            uint64_t ticks, pc, digest, number; /* ticks since the thread's last event */
        } event;
        struct {
            uint64_t address, size, protection, flags, file, offset;
        } memory;
        struct {
            uint64_t address, size, new_address, new_size;
        } remap;
        struct {
            uint64_t address, size, advice;
        } advise;
        struct {
            uint64_t address, size, stream, digest;
        } output;
        struct {
            uint64_t id, extent; /* a size, or the offset of the data */
        } file;
        struct {
            uint64_t id, high, low;
        } key;
        struct {
            uint64_t preemptions, system_calls, outputs;
            uint64_t anchor, rate, ticks; /* the clock afterwards */
        } passed;
        struct {
            uint64_t ticks, events;
        } tally;
        struct {
            uint64_t address, size, digest;
        } checksum;
        struct {
            uint64_t child, sharing, stack, sets_tls, tls;
        } clone;
        struct {
            uint64_t pc, stack;
        } start;
        struct {
            uint64_t number, handler, restorer, stack, mask;
            uint64_t alternate_base, alternate_size, alternate_flags, trap, trap_error;
        } signal;
        struct {
            uint64_t advance, rate;
        } clock;
        struct {
            uint64_t kind, object, timeout; /* 0 for none */
        } wait;
        struct {
            uint64_t by, timed_out;
        } wake;
        struct {
            uint64_t kind, duration;
        } hang;
        struct {
            uint64_t kind, object, duration, woken_by, timeouts, is_jvms_own;
        } stuck;
        struct {
            uint64_t ends_process, is_cut;
        } stack;
        struct {
            uint64_t kind, pc, offset, line, is_nearby, name_size, module_size;
        } frame;
        struct {
            uint64_t kind, object, owner, is_abandoned;
        } blocker;
        struct {
            uint64_t size, digest;
        } input;
        struct {
            uint64_t stage, failures, runs;
        } rate;
    };
    const void *data;
    size_t size;
} Record;

typedef struct {
    const char *name;
    /* Field names. A leading '#' asks for hexadecimal and a leading '-' marks a signed value. */
    const char *fields[RECORD_MAX_FIELDS];
    enum { DATA_NONE, DATA_BYTES, DATA_TEXT } data;
} RecordLayout;

extern const RecordLayout record_layouts[RECORD_KINDS];
extern const char *const wait_kind_names[WAIT_KINDS];
extern const char *const sample_kind_names[SAMPLE_KINDS];
extern const char *const hang_kind_names[HANG_KINDS];
extern const char *const blocker_kind_names[BLOCKER_KINDS];

static inline bool record_is_event(RecordKind kind)
{
    return kind >= RECORD_PREEMPT && kind <= RECORD_ENTROPY;
}

void record_encode(const Record *record, Bytes *out);

/* Decodes the record at *cursor and moves past it. Its data points into the input. */
bool record_decode(const uint8_t **cursor, const uint8_t *end, Record *record);

/* The record's data as a new string. */
char *record_text(const Record *record);

#endif
