/* Why a run failed, as far as its trace can say without being replayed. */
#include "cli/print.h"

#include <sys/wait.h>

enum { SHORT_STACK = 8, SHORT_TABLE = 10, FEW_CYCLES = 3 };

static bool has_hung(const Summary *summary)
{
    return summary->hang.kind == RECORD_HANG && summary->hang.hang.kind < HANG_KINDS;
}

/* A run that hangs has failed by a fault only if it hangs inside that fault's handler. */
const Fault *verdict_fault(const Summary *summary)
{
    const Fault *fault = summary_first_fault(summary);
    if (fault && has_hung(summary))
        return summary_fault_stack(summary, fault).count ? fault : NULL;
    return summary->status ? fault : NULL;
}

const ThreadSummary *verdict_last_thread(const Summary *summary)
{
    const Fault *fault = verdict_fault(summary);
    const ThreadSummary *faulted = fault ? summary_thread(summary, fault->thread) : NULL;
    VECTOR_EACH (thread, summary->threads)
        if (summary->status && thread->ended_process &&
            (!faulted || faulted->process == thread->process))
            return thread;
    return NULL;
}

bool verdict_involves(const Summary *summary, const ThreadSummary *thread)
{
    if (!thread->activity)
        return false;
    const Fault *fault = verdict_fault(summary);
    return is_in_wait_table(summary, thread) ||
           (fault ? fault->thread == thread->id : thread == verdict_last_thread(summary));
}

static void print_and_free(FILE *out, const char *before, char *text)
{
    fputs(before, out);
    print_padded(out, text, 0);
    free(text);
}

static void print_stack(FILE *out, Stack stack, bool is_cut, size_t most)
{
    for (size_t i = 0; i < smaller(stack.count, most); i++) {
        print_and_free(out, "    ", place_text(&stack.items[i]));
        fputc('\n', out);
    }
    const Place *telling = stack_telling_place(&stack);
    if (telling && (size_t)(telling - stack.items) >= most) {
        print_and_free(out, "    ...\n    ", place_text(telling));
        fputc('\n', out);
    }
    if (is_cut || stack.count > most)
        fputs("    ...\n", out);
}

/* Returns whether the trace has its stack. */
static bool print_fault(FILE *out, const Summary *summary, const Fault *fault, size_t most)
{
    fprintf(out, "The first fault not recovered from is event %lu: ", fault->event);
    print_and_free(out, "", signal_text(fault->signal));
    fprintf(out, " at address 0x%lx", fault->address);
    print_and_free(out, ", in thread ", thread_text(summary, fault->thread));
    Stack stack = summary_fault_stack(summary, fault);
    if (!stack.count)
        print_and_free(out, ", at ", format_text("%s", fault->place));
    fputc('\n', out);
    if (stack.count)
        print_stack(out, stack, summary_thread(summary, fault->thread)->activity->is_cut, most);
    return stack.count > 0;
}

static void print_death(FILE *out, const Summary *summary, const ThreadSummary *thread, size_t most)
{
    const ProcessSummary *process = summary_process(summary, thread->process);
    int status = process ? process->status : 0;
    fprintf(out, "Process %lu ", thread->process);
    print_and_free(out, WIFSIGNALED(status) ? "was killed by " : "exited with status ",
                   WIFSIGNALED(status) ? signal_text(WTERMSIG(status))
                                       : format_text("%d", WEXITSTATUS(status)));
    print_and_free(out, ", in thread ", thread_text(summary, thread->id));
    fputc('\n', out);
    print_stack(out, thread->activity->stack, thread->activity->is_cut, most);
}

static void print_hang(FILE *out, const Summary *summary, bool is_whole)
{
    fprintf(out, "A %s", hang_kind_names[summary->hang.hang.kind]);
    if (summary->hang.hang.kind == HANG_LIVELOCK)
        fputs(": its threads kept running, and came to no end.\n", out);
    else
        fprintf(out, ": no progress for %.3f s.\n", (double)summary->hang.hang.duration / SECOND);
    print_cycles(out, summary, is_whole ? SIZE_MAX : FEW_CYCLES);
    fputc('\n', out);
    print_wait_table(out, summary, is_whole ? SIZE_MAX : SHORT_TABLE, !is_whole);
}

static bool has_verdict(const Summary *summary)
{
    return has_hung(summary) || verdict_fault(summary) || verdict_last_thread(summary);
}

static void print_cause(FILE *out, const Summary *summary, bool is_whole)
{
    size_t most = is_whole ? SIZE_MAX : SHORT_STACK;
    const Fault *fault = verdict_fault(summary);
    const ThreadSummary *last = verdict_last_thread(summary);
    bool has_stack = fault && print_fault(out, summary, fault, most);
    if (has_hung(summary)) {
        fputs(fault ? "\n" : "", out);
        print_hang(out, summary, is_whole);
    } else if (last && !has_stack) {
        print_death(out, summary, last, most);
    }
}

static bool have_same_stack(const ThreadSummary *a, const ThreadSummary *b)
{
    const Stack *left = &a->activity->stack;
    const Stack *right = &b->activity->stack;
    bool same = a->process == b->process && left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = left->items[i].pc == right->items[i].pc &&
               left->items[i].offset == right->items[i].offset &&
               strcmp(left->items[i].name, right->items[i].name) == 0;
    return same;
}

typedef VECTOR(const ThreadSummary *) ThreadList;

/* A pool's threads mostly have one stack, which is printed once. */
static void print_stacks(FILE *out, const Summary *summary, ThreadList threads)
{
    for (size_t i = 0; i < threads.count; i++) {
        const ThreadSummary *thread = threads.items[i];
        if (!thread)
            continue;
        fputc('\n', out);
        for (size_t j = i; j < threads.count; j++)
            if (threads.items[j] && have_same_stack(thread, threads.items[j])) {
                print_and_free(out, "  ", thread_text(summary, threads.items[j]->id));
                fputc('\n', out);
                threads.items[j] = NULL;
            }
        print_stack(out, thread->activity->stack, thread->activity->is_cut, SIZE_MAX);
    }
    VECTOR_FREE(threads);
}

/* Those in a cycle come first, as in the table. */
static ThreadList threads_with_stacks(const Summary *summary, bool in_wait_table)
{
    ThreadList threads = {0};
    size_t in_cycles = 0;
    VECTOR_EACH (thread, summary->threads)
        if (thread->activity && is_in_wait_table(summary, thread) == in_wait_table)
            VECTOR_INSERT(threads, summary_cycle(summary, thread) ? in_cycles++ : threads.count,
                          thread);
    return threads;
}

void print_verdict(FILE *out, const Summary *summary)
{
    if (has_verdict(summary)) {
        fputc('\n', out);
        print_cause(out, summary, false);
    }
}

void print_whole_verdict(FILE *out, const Summary *summary)
{
    if (has_verdict(summary)) {
        print_cause(out, summary, true);
        print_stacks(out, summary, threads_with_stacks(summary, true));
        fputc('\n', out);
    }
}

void print_other_stacks(FILE *out, const Summary *summary)
{
    ThreadList threads = threads_with_stacks(summary, false);
    if (threads.count)
        fputs(has_hung(summary) ? "\nThe other threads' stacks:\n"
                                : "\nThe stacks at the end of each process that crashed:\n",
              out);
    print_stacks(out, summary, threads);
}
