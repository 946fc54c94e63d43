/* Printing what is in traces. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include "search/hunt.h"
#include "trace/summary.h"

#include <jansson.h>
#include <stdio.h>

/* text.c: the program's own text, which can hold any bytes. */

/* As one word for a shell, with control characters escaped. */
void print_quoted(FILE *out, const char *text, size_t size);

/* As text for a person or for XML, with a question mark for each byte that is neither's. */
void print_plain(FILE *out, const char *text);
void print_xml(FILE *out, const char *text);

/* With U+FFFD for each byte that is not part of valid UTF-8. */
json_t *json_text(const char *text);

/* events.c */

void print_record(const Summary *summary, uint64_t event, const Record *record);
void print_record_as_json(const Summary *summary, uint64_t event, const Record *record);

/* verdict.c */

/* Who waits for what in a hung run, or the first fault of a crashed one; else nothing. */
void print_verdict(FILE *out, const Summary *summary);

/* reports.c: a hunt's results. */

void report_as_text(FILE *out, const HuntResult *result);
void report_as_json(FILE *out, const HuntResult *result);
void report_as_tap(FILE *out, const HuntResult *result);
void report_as_junit(FILE *out, const HuntResult *result);

#endif
