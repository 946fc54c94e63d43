/* Printing the program's own text, which can hold any bytes. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <jansson.h>
#include <stdio.h>

/* As one word for a shell, with control characters escaped. */
void print_quoted(FILE *out, const char *text, size_t size);

/* As text for a person or for XML, with a question mark for each byte that is neither's. */
void print_plain(FILE *out, const char *text);
void print_xml(FILE *out, const char *text);

/* What print_quoted prints, as a new string. */
char *quoted_text(const char *text);

/* Like print_plain, but on one line, and then spaces up to this many characters. */
void print_padded(FILE *out, const char *text, size_t width);

/* "SIGSEGV", or "signal 35", as a new string. */
char *signal_text(int number);

/* With U+FFFD for each byte that is not part of valid UTF-8. */
json_t *json_text(const char *text);

/* The same, and frees the text. */
json_t *json_taken_text(char *text);

/* Indented, on stdout. Frees the object. */
void print_json_object(json_t *object);

typedef struct {
    FILE *out;
    char *text;
    size_t size;
} TextBuilder;

/* What is printed between the two becomes a new string. */
FILE *text_begin(TextBuilder *builder);
char *text_finish(TextBuilder *builder);

#endif
