/* Reading lines and durations. */
#include "base/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

Strings split_lines(const char *text)
{
    Strings lines = {0};
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        VECTOR_PUSH(lines, format_text("%.*s", (int)length, text));
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return lines;
}

Strings read_lines(const char *path, size_t limit)
{
    FILE *file = fopen(path, "re");
    char *text = allocate_zeroed(limit + 2);
    size_t size = file ? fread(text, 1, limit + 1, file) : 0;
    if (!file || ferror(file))
        fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (strlen(text) != size)
        fail("%s is not UTF-8 text: it has a zero byte", path);
    if (size > limit)
        fail("%s is larger than the limit of %zu KiB", path, limit / KIB);
    Strings lines = split_lines(text);
    free(text);
    return lines;
}

static const struct {
    const char *suffix;
    uint64_t length;
} units[] = {{"h", 3600 * SECOND}, {"m", 60 * SECOND},  {"s", SECOND},
             {"", SECOND},         {"ms", MILLISECOND}, {"us", MICROSECOND}};

uint64_t duration_of_text(const char *text)
{
    char *end;
    double count = strtod(text, &end);
    end += strspn(end, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double length = count * (double)units[i].length;
        if (isdigit((unsigned char)*text) && strcasecmp(end, units[i].suffix) == 0 && length >= 1 &&
            length < 1e18)
            return (uint64_t)(length + 0.5);
    }
    return 0;
}

char *text_of_duration(uint64_t nanoseconds)
{
    size_t i = 0;
    while (i < COUNT_OF(units) - 1 && nanoseconds % units[i].length)
        i++;
    return format_text("%lu%s", larger(nanoseconds / units[i].length, 1), units[i].suffix);
}
