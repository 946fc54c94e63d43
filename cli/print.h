/* Printing what is in traces. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include "base/text.h"
#include "search/hunt.h"
#include "trace/summary.h"

/* events.c */

/* As a new string; null if the trace's ISA has no such call. */
char *syscall_text(const Summary *summary, uint64_t number);
void print_record(const Summary *summary, uint64_t event, const Record *record);
void print_record_as_json(const Summary *summary, uint64_t event, const Record *record);

/* show.c */

void print_command(FILE *out, const Summary *summary);
void print_result(FILE *out, const Summary *summary);

/* verdict.c */

/* The fault that a failed run's verdict starts from, or null. */
const Fault *verdict_fault(const Summary *summary);

/* The thread that ended a failed run's first crashed process, or null. */
const ThreadSummary *verdict_last_thread(const Summary *summary);

bool verdict_involves(const Summary *summary, const ThreadSummary *thread);

/* Who waits for whom in a hung run, or the first fault of a crashed one; else nothing. It is kept
 * short, and follows an empty line. */
void print_verdict(FILE *out, const Summary *summary);

/* The same with whole stacks, and before an empty line; and the stacks that that leaves out. */
void print_whole_verdict(FILE *out, const Summary *summary);
void print_other_stacks(FILE *out, const Summary *summary);

/* waits.c: the table of who waits for whom. */

/* Its id and its name, as a new string. */
char *thread_text(const Summary *summary, uint64_t id);

/* A WaitKind and its object, as a new string. */
char *wait_text(uint64_t kind, uint64_t object);

/* Whether the table has a row for it: the JVM's own threads have none while they are idle. */
bool is_in_wait_table(const Summary *summary, const ThreadSummary *thread);
void print_cycles(FILE *out, const Summary *summary, size_t most);
void print_wait_table(FILE *out, const Summary *summary, size_t most_rows, bool with_places);

/* verdict_json.c */

json_t *verdict_as_json(const Summary *summary);

/* Adds what the trace knows of the thread at the verdict. */
void add_activity_to_json(json_t *object, const ThreadSummary *thread);

/* timeline.c */

/* Perfetto's JSON, or with a name that ends in .html a page that shows it. */
void write_timeline(const char *trace, const Summary *summary, const char *path);

/* reports.c: a hunt's results. */

void report_as_text(FILE *out, const HuntResult *result);
void report_as_json(const HuntResult *result);
void report_as_tap(FILE *out, const HuntResult *result);
void report_as_junit(FILE *out, const HuntResult *result);

#endif
