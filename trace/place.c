/* Places as text. */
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
