/* Arguments, paths and thread names are any bytes. These keep them text wherever they are shown. */
#include "base/text.h"

#include "base/vector.h"

#include <ctype.h>
#include <locale.h>
#include <wchar.h>

/* The length of the valid character at `text`, or 0. */
static size_t character_length(const char *text, size_t size, wchar_t *character)
{
    static locale_t utf8;
    if (!utf8 && !(utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
        fail("cannot load the C.UTF-8 locale");
    locale_t before = uselocale(utf8);
    size_t length = mbrtowc(character, text, size, &(mbstate_t){0});
    uselocale(before);
    return length <= size && *character <= 0x10ffff ? length : 0;
}

static size_t printable_length(const char *text, size_t size)
{
    wchar_t character = 0;
    size_t length = character_length(text, size, &character);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ? 0 : length;
}

void print_quoted(FILE *out, const char *text, size_t size)
{
    bool is_plain = size > 0;
    bool needs_escapes = false;
    for (size_t at = 0; at < size;) {
        size_t length = printable_length(text + at, size - at);
        is_plain &=
            length == 1 && (isalnum((unsigned char)text[at]) || strchr("%+,-./:=@_", text[at]));
        needs_escapes |= !length || text[at] == '\'';
        at += larger(length, 1);
    }
    fputs(is_plain ? "" : needs_escapes ? "$'" : "'", out);
    for (size_t at = 0; at < size;) {
        size_t length = printable_length(text + at, size - at);
        if (needs_escapes && (text[at] == '\'' || text[at] == '\\'))
            fputc('\\', out);
        if (length)
            fwrite(text + at, 1, length, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)text[at]);
        at += larger(length, 1);
    }
    fputs(is_plain ? "" : "'", out);
}

char *quoted_text(const char *text)
{
    char *quoted = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&quoted, &size);
    must(out ? 0 : -1, "write a report");
    print_quoted(out, text, strlen(text));
    fclose(out);
    return quoted;
}

void print_padded(FILE *out, const char *text, size_t width)
{
    size_t characters = 0;
    for (size_t at = 0, size = strlen(text); at < size; characters++) {
        size_t length = printable_length(text + at, size - at);
        fwrite(length ? text + at : "?", 1, larger(length, 1), out);
        at += larger(length, 1);
    }
    fprintf(out, "%*s", (int)(width - smaller(width, characters)), "");
}

char *signal_text(int number)
{
    const char *name = sigabbrev_np(number);
    return name ? format_text("SIG%s", name) : format_text("signal %d", number);
}

static void print_escaped(FILE *out, const char *text, const char *const escapes[128])
{
    for (size_t at = 0, size = strlen(text); at < size;) {
        size_t length = text[at] == '\n' ? 1 : printable_length(text + at, size - at);
        bool is_noncharacter = length == 3 && memcmp(text + at, "\xef\xbf", 2) == 0 &&
                               (unsigned char)text[at + 2] >= 0xbe;
        if (!length || is_noncharacter)
            fputc('?', out);
        else if (length == 1 && escapes[(size_t)text[at]])
            fputs(escapes[(size_t)text[at]], out);
        else
            fwrite(text + at, 1, length, out);
        at += larger(length, 1);
    }
}

void print_plain(FILE *out, const char *text)
{
    static const char *const none[128];
    print_escaped(out, text, none);
}

void print_xml(FILE *out, const char *text)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};
    print_escaped(out, text, entities);
}

json_t *json_text(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    VECTOR(char) valid = {0};
    for (size_t at = 0, size = strlen(text); at < size;) {
        wchar_t character = 0;
        size_t length = character_length(text + at, size - at, &character);
        VECTOR_APPEND(valid, length ? text + at : replacement,
                      length ? length : strlen(replacement));
        at += larger(length, 1);
    }
    json_t *string = json_stringn(valid.items ? valid.items : "", valid.count);
    VECTOR_FREE(valid);
    return string;
}

json_t *json_taken_text(char *text)
{
    json_t *string = json_text(text);
    free(text);
    return string;
}

FILE *text_begin(TextBuilder *builder)
{
    builder->out = open_memstream(&builder->text, &builder->size);
    must(builder->out ? 0 : -1, "build a text");
    return builder->out;
}

char *text_finish(TextBuilder *builder)
{
    must(fclose(builder->out), "build a text");
    return builder->text;
}

void print_json_object(json_t *object)
{
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    fputc('\n', stdout);
    json_decref(object);
}
