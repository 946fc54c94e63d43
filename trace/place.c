/* Places as text and as records. */
#include "trace/place.h"

#include <stdio.h>

const char *const place_kind_names[PLACE_KINDS] = {
    [PLACE_ADDRESS] = "address",         [PLACE_NATIVE] = "native",
    [PLACE_GENERATED] = "generated",     [PLACE_SIGNAL] = "signal",
    [PLACE_INTERPRETED] = "interpreted", [PLACE_COMPILED] = "compiled",
    [PLACE_INLINED] = "inlined",         [PLACE_JNI] = "jni"};

static char *java_text(const Place *place)
{
    if (place->kind == PLACE_JNI)
        return format_text("%s (native method)", place->name);
    char line[sizeof place->source + 16] = "";
    char bytecode[40] = "";
    if (place->line)
        snprintf(line, sizeof line, "%s:%u, ", *place->source ? place->source : "line",
                 place->line);
    if (place->offset != NO_BYTECODE)
        snprintf(bytecode, sizeof bytecode, "bytecode %lu, ", place->offset);
    return format_text("%s (%s%s%s%s)", place->name, place->is_nearby ? "near " : "", line,
                       bytecode, place_kind_names[place->kind]);
}

char *place_text(const Place *place)
{
    if (place_is_java(place))
        return java_text(place);
    if (place->kind == PLACE_ADDRESS)
        return format_text("0x%lx", place->pc);
    if (place->kind == PLACE_SIGNAL)
        return format_text("%s", "<signal handler called>");
    if (!*place->name)
        return format_text("%s+0x%lx", place->module, place->offset);
    if (place->line)
        return format_text("%s+0x%lx (%s:%u, %s)", place->name, place->offset, place->source,
                           place->line, place->module);
    return format_text("%s+0x%lx (%s)", place->name, place->offset,
                       *place->module ? place->module : "generated code");
}

bool is_in_class_library(const char *method)
{
    static const char *const packages[] = {"java.",    "javax.",   "jdk.", "sun.",
                                           "com.sun.", "com.ibm.", NULL};
    return starts_with_any(method, packages);
}

bool is_system_library(const char *module)
{
    static const char *const names[] = {"libc.so", "libc-",     "libm.so",  "libpthread", "ld-",
                                        "ld64.",   "libstdc++", "libgcc_s", NULL};
    return starts_with_any(module, names);
}

static unsigned interest_of(const Place *place)
{
    enum { IN_PLUMBING, IN_JVM, IN_CLASS_LIBRARY, IN_PROGRAM };
    static const char *const jvm[] = {"libjvm.", "libjli.", "libjava.", "libnio.", "libnet.",
                                      "libj9",   "libjcl",  "libomr",   NULL};
    if (place_is_java(place))
        return is_in_class_library(place->name) ? IN_CLASS_LIBRARY : IN_PROGRAM;
    if (place->kind == PLACE_GENERATED)
        return IN_JVM;
    if (place->kind != PLACE_NATIVE || is_system_library(place->module))
        return IN_PLUMBING;
    return starts_with_any(place->module, jvm) ? IN_JVM : IN_PROGRAM;
}

const Place *stack_telling_place(const Stack *stack)
{
    const Place *best = NULL;
    VECTOR_EACH (place, *stack)
        best = !best || interest_of(place) > interest_of(best) ? place : best;
    return best;
}

Record place_to_record(const Place *place, uint64_t thread, char text[sizeof(Place)])
{
    snprintf(text, sizeof(Place), "%s %s %s", place->name, place->module, place->source);
    return (Record){.kind = RECORD_FRAME,
                    .thread = thread,
                    .frame = {place->kind, place->pc, place->offset, place->line, place->is_nearby,
                              strlen(place->name), strlen(place->module)},
                    .data = text,
                    .size = strlen(text)};
}

/* Moves past the part and the space after it. */
static void take_part(const Record *record, size_t *at, uint64_t length, char *part, size_t size)
{
    length = smaller(length, record->size - *at);
    snprintf(part, size, "%.*s", (int)length, (const char *)record->data + *at);
    *at = smaller(*at + length + 1, record->size);
}

Place place_from_record(const Record *record)
{
    Place place = {.kind = record->frame.kind < PLACE_KINDS ? (PlaceKind)record->frame.kind
                                                            : PLACE_ADDRESS,
                   .pc = record->frame.pc,
                   .offset = record->frame.offset,
                   .line = (uint32_t)record->frame.line,
                   .is_nearby = record->frame.is_nearby};
    size_t at = 0;
    take_part(record, &at, record->frame.name_size, place.name, sizeof place.name);
    take_part(record, &at, record->frame.module_size, place.module, sizeof place.module);
    take_part(record, &at, record->size, place.source, sizeof place.source);
    return place;
}
