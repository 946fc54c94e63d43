/* Why a run failed, as far as its trace can say without being replayed. */
#include "cli/print.h"

static void print_thread(FILE *out, const Summary *summary, uint64_t id)
{
    const ThreadSummary *thread = summary_thread(summary, id);
    fprintf(out, "%lu ", id);
    print_quoted(out, thread ? thread->name : "", thread ? strlen(thread->name) : 0);
}

static void print_stuck(FILE *out, const Summary *summary, const Record *record)
{
    uint64_t kind = record->stuck.kind;
    fputs("  ", out);
    print_thread(out, summary, record->thread);
    if (kind == WAIT_NONE || kind >= WAIT_KINDS)
        fputs(" is running", out);
    else
        fprintf(out, " has waited %.3f s for %s", (double)record->stuck.duration / SECOND,
                wait_kind_names[kind]);
    if (record->stuck.object)
        fprintf(out, kind == WAIT_FUTEX || kind == WAIT_SIGNAL ? " %#lx" : " %lu",
                record->stuck.object);
    if (record->stuck.timeouts)
        fprintf(out, ", through %lu timeouts", record->stuck.timeouts);
    if (record->stuck.woken_by) {
        fputs("; last woken by ", out);
        print_thread(out, summary, record->stuck.woken_by);
    }
    fputc('\n', out);
}

void print_verdict(FILE *out, const Summary *summary)
{
    const Fault *fault = summary->status ? summary_first_fault(summary) : NULL;
    if (summary->hang.kind == RECORD_HANG && summary->hang.hang.kind < HANG_KINDS) {
        fprintf(out, "\nA %s. Leaving out the JVM's own threads:\n",
                hang_kind_names[summary->hang.hang.kind]);
        VECTOR_EACH (thread, summary->threads)
            if (thread->stuck.kind == RECORD_STUCK && !thread->stuck.stuck.is_jvms_own)
                print_stuck(out, summary, &thread->stuck);
    } else if (fault) {
        const char *name = sigabbrev_np(fault->signal);
        fprintf(out, "\nThe first fault not recovered from is event %lu: SIG%s in thread ",
                fault->event, name ? name : "?");
        print_thread(out, summary, fault->thread);
        fputs(", at ", out);
        print_plain(out, fault->place);
        fputc('\n', out);
    }
}
