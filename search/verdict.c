/* A JVM that crashes prints a report and may exit with any status, so the output is asked first. */
#include "search/verdict.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/wait.h>

const char *const failure_kind_names[FAILURE_KINDS] = {[FAILURE_NONE] = "none",
                                                       [FAILURE_CRASH] = "crash",
                                                       [FAILURE_HANG] = "hang",
                                                       [FAILURE_EXIT] = "exit",
                                                       [FAILURE_OUTPUT] = "output"};

bool verdicts_equal(const Verdict *a, const Verdict *b)
{
    return a->kind == b->kind && strcmp(a->signature, b->signature) == 0;
}

FailPattern fail_pattern_compile(const char *text)
{
    FailPattern pattern = {format_text("%s", text), allocate_zeroed(sizeof(regex_t))};
    int error = regcomp(pattern.regex, text, REG_EXTENDED | REG_NEWLINE);
    char message[128];
    if (error && regerror(error, pattern.regex, message, sizeof message))
        fail("--fail-on cannot use '%s': %s", text, message);
    return pattern;
}

void fail_pattern_free(FailPattern *pattern)
{
    if (pattern->regex)
        regfree(pattern->regex);
    free(pattern->regex);
    free(pattern->text);
}

static void append(Verdict *verdict, const char *text, size_t size)
{
    size_t used = strlen(verdict->signature);
    snprintf(verdict->signature + used, sizeof verdict->signature - used, "%s%.*s",
             used ? " | " : "", (int)size, text);
}

/* With "N" for each run of digits, or of hexadecimal digits that has one, and single spaces. */
static char *without_numbers(const char *text, size_t size)
{
    char *plain = allocate_zeroed(size + 1);
    char *out = plain;
    for (size_t at = 0; at < size;) {
        size_t end = at;
        bool has_digit = false;
        bool starts_word = !at || !isalnum((unsigned char)text[at - 1]);
        while (end < size &&
               (isdigit((unsigned char)text[end]) ||
                (starts_word && (isxdigit((unsigned char)text[end]) || text[end] == 'x'))))
            has_digit |= isdigit((unsigned char)text[end++]) != 0;
        if (has_digit)
            *out++ = 'N';
        else if (!isspace((unsigned char)text[at]))
            *out++ = text[at];
        else if (out > plain && out[-1] != ' ' && at + 1 < size)
            *out++ = ' ';
        at = has_digit ? end : at + 1;
    }
    return plain;
}

static void append_without_numbers(Verdict *verdict, const char *text, size_t size)
{
    char *plain = without_numbers(text, size);
    append(verdict, plain, strlen(plain));
    free(plain);
}

/* The last group of the first match, in a line of `text`. */
static const char *find(const char *text, const char *pattern, size_t *size)
{
    regex_t compiled;
    regmatch_t groups[3];
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        fail("internal error: bad pattern %s", pattern);
    bool found = regexec(&compiled, text, COUNT_OF(groups), groups, 0) == 0;
    const regmatch_t *last = &groups[compiled.re_nsub];
    regfree(&compiled);
    *size = found ? (size_t)(last->rm_eo - last->rm_so) : 0;
    return found ? text + last->rm_so : NULL;
}

static bool append_match(Verdict *verdict, const char *text, const char *pattern)
{
    size_t size;
    const char *match = find(text, pattern, &size);
    if (match)
        append(verdict, match, size);
    return match != NULL;
}

/* Each report by its first words, with the parts of it that name the failure. Test harnesses put
 * their own prefixes on lines, so no pattern is anchored. */
static const struct {
    const char *opening;
    const char *parts[7];
} reports[] = {
    {"A fatal error has been detected by the Java Runtime Environment",
     {"#  (SIG[A-Z]+) \\(", "Internal Error \\(([^)]*[^0-9a-f)][^)]*)\\)", "# [VCv] +\\[([^]+]+)",
      "# [VC] +\\[[^]+]+\\+(0x[0-9a-f]+)\\] *\r?$", "# [VC] +\\[[^]]*\\] +([^(+]+)",
      "# [Jj] +[0-9%]* *(c[12] )?([^ (]+)\\("}},
    {"** ASSERTION FAILED **", {"(ASSERTION FAILED)", "FAILED \\*\\* at ([^ ]*/)?([^ /]+:[0-9]+)"}},
    {"Unhandled exception",
     {"Type=([A-Za-z ]+) vmState", "(vmState=0x[0-9a-f]+)", "Module=(.*[/\\])?([^ /\\\r]+)\r?$",
      "Symbol=([^ \r]+)", "Compiled_method=([^ \r]+)"}},
};

Verdict judge_crash_report(const char *output)
{
    const char *start = NULL;
    const char *const *parts = NULL;
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        const char *found = strstr(output, reports[i].opening);
        if (found && (!start || found < start)) { /* later ones follow from the first */
            start = found;
            parts = reports[i].parts;
        }
    }
    Verdict verdict = {0};
    enum { LONGEST_REPORT = 16 << 10 };
    char *report = format_text("%.*s", LONGEST_REPORT, start ? start : "");
    for (; parts && *parts; parts++)
        if (append_match(&verdict, report, *parts))
            verdict.kind = FAILURE_CRASH;
    free(report);
    return verdict;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* In order, and each once: which of several like threads is stuck makes no other failure. */
static void append_set(Verdict *verdict, Strings *texts)
{
    if (texts->count)
        qsort(texts->items, texts->count, sizeof *texts->items, compare_texts);
    for (size_t i = 0; i < texts->count; i++)
        if (!i || strcmp(texts->items[i], texts->items[i - 1]) != 0)
            append(verdict, texts->items[i], strlen(texts->items[i]));
    strings_free(texts);
}

/* A stack trace's line from its method on, if that is the program's own and no library's. */
static const char *own_frame(const char *line)
{
    static const char *const frameworks[] = {
        "org.junit.",    "junit.",       "org.testng.", "org.opentest4j.",
        "org.hamcrest.", "org.assertj.", NULL};
    const char *frame = strncmp(line, "\tat ", 4) == 0 ? line + 4 : NULL;
    return frame && !is_in_class_library(frame) && !starts_with_any(frame, frameworks) ? frame
                                                                                       : NULL;
}

/* Such a method fails or waits on behalf of its caller. */
static bool is_helper(const char *frame)
{
    static const char *const verbs[] = {".assert",  ".check",  ".expect",  ".fail",
                                        ".require", ".verify", ".await",   ".wait",
                                        ".park",    ".lock",   ".acquire", NULL};
    const char *method = memrchr(frame, '.', strcspn(frame, "(\n"));
    return method && starts_with_any(method, verbs);
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end && end[1] ? end + 1 : NULL;
}

/* The innermost own frame of the stack trace that follows this line. */
static void append_own_frame(Verdict *verdict, const char *line)
{
    while ((line = next_line(line)) && isblank((unsigned char)*line)) {
        const char *frame = own_frame(line);
        if (frame)
            append(verdict, frame, strcspn(frame, "\r\n"));
        if (frame && !is_helper(frame))
            return;
    }
}

char *find_thread_dump(const char *output)
{
    enum { LONGEST_DUMP = 64 << 10 };
    const char *dump = NULL;
    for (const char *at = output; (at = strstr(at, "Full thread dump")); at++)
        dump = at;
    dump = dump ? dump : strstr(output, "JVMDUMP010I"); /* OpenJ9 names the file that it wrote */
    return dump ? format_text("%.*s", LONGEST_DUMP, dump) : NULL;
}

static char *describe_java(const Stack *stack, const Place *place)
{
    const Place *caller = place + 1;
    bool has_caller =
        is_helper(place->name) && caller < stack->items + stack->count && place_is_java(caller);
    /* A hidden class's name goes on with its address. */
    return format_text(
        "%.*s%s%.*s", (int)strcspn(place->name, "/+"), place->name, has_caller ? " from " : "",
        has_caller ? (int)strcspn(caller->name, "/+") : 0, has_caller ? caller->name : "");
}

/* A thread that is running could be anywhere, so only its name tells. */
static char *describe_stuck(const ThreadSummary *thread, bool by_place)
{
    const Place *place =
        by_place && thread->activity ? stack_telling_place(&thread->activity->stack) : NULL;
    if (place && place_is_java(place))
        return describe_java(&thread->activity->stack, place);
    const char *given = summary_thread_name(thread);
    char *name = without_numbers(given, strlen(given));
    char *text = place ? format_text("%s in %s", name, place->name[0] ? place->name : place->module)
                       : format_text("%s", name);
    free(name);
    return text;
}

/* How much a thread says about a hang. A signature is made of those that say the most. */
static unsigned relevance(const Summary *summary, const ThreadSummary *thread)
{
    const Record *record = &thread->stuck;
    if (record->kind != RECORD_STUCK)
        return 0;
    if (summary_cycle(summary, thread))
        return 4;
    if (record->stuck.is_jvms_own)
        return 0;
    if (thread->activity && thread->activity->blocker.kind == BLOCKER_JOIN)
        return 1;
    /* A heartbeat. Without Java frames it cannot be told from a thread that polls for a lock. */
    const Place *place = thread->activity ? stack_telling_place(&thread->activity->stack) : NULL;
    bool is_periodic = record->stuck.timeouts && place && place_is_java(place) &&
                       !summary_awaited(summary, thread);
    return is_periodic && summary->hang.hang.kind != HANG_LIVELOCK ? 2 : 3;
}

static Verdict judge_hang(const Summary *summary)
{
    Verdict verdict = {.kind = FAILURE_HANG};
    /* Whether a blocked thread polls as it waits is the JVM's choice, and no other failure. */
    bool is_livelock = summary->hang.hang.kind == HANG_LIVELOCK;
    const char *kind = is_livelock ? "livelock" : "blocked";
    append(&verdict, kind, strlen(kind));
    uint64_t most = 1;
    VECTOR_EACH (thread, summary->threads)
        most = larger(most, relevance(summary, thread));
    Strings stuck = {0};
    VECTOR_EACH (thread, summary->threads)
        if (relevance(summary, thread) == most)
            VECTOR_PUSH(stuck, describe_stuck(thread, !is_livelock));
    append_set(&verdict, &stuck);
    return verdict;
}

static void append_last_line(Verdict *verdict, const char *output)
{
    size_t end = strlen(output);
    while (end && isspace((unsigned char)output[end - 1]))
        end--;
    const char *before = memrchr(output, '\n', end);
    const char *line = before ? before + 1 : output;
    if (end)
        append_without_numbers(verdict, line, (size_t)(output + end - line));
}

/* The class of the last exception whose stack trace was printed, causes aside. */
static const char *last_exception(const char *output, size_t *size)
{
    const char *class = NULL;
    for (const char *line = output, *next; (next = next_line(line)); line = next)
        if (!isblank((unsigned char)*line) && strncmp(next, "\tat ", 4) == 0 &&
            strncmp(line, "Caused by", strlen("Caused by")) != 0)
            class = line;
    return class ? find(class, "([A-Za-z0-9_.$]*[A-Z][A-Za-z0-9_$]*)", size) : NULL;
}

/* An exception by its class and place, an uncaught one first; else the program's last words. */
static void append_cause(Verdict *verdict, const char *output)
{
    size_t size;
    const char *class = find(output, "^Exception in thread \"[^\"]*\" ([A-Za-z0-9_.$]+)", &size);
    class = class ? class : last_exception(output, &size);
    if (!class) {
        append_last_line(verdict, output);
        return;
    }
    append(verdict, class, size);
    append_own_frame(verdict, class);
}

static int first_fatal_signal(const Summary *summary)
{
    int number = WIFSIGNALED(summary->status) ? WTERMSIG(summary->status) : 0;
    VECTOR_EACH (process, summary->processes) /* a script reports its child's crash as a status */
        if (!number && WIFSIGNALED(process->status) &&
            WEXITSTATUS(summary->status) == 128 + WTERMSIG(process->status))
            number = WTERMSIG(process->status);
    return number;
}

Verdict judge_ending(const Summary *summary, const char *output)
{
    if (summary->hang.kind == RECORD_HANG)
        return judge_hang(summary);
    int number = first_fatal_signal(summary);
    const Fault *fault = number ? summary_first_fault(summary) : NULL;
    const char *name = sigabbrev_np(fault ? fault->signal : number);
    Verdict verdict = {.kind = number ? FAILURE_CRASH : FAILURE_EXIT};
    if (number)
        snprintf(verdict.signature, sizeof verdict.signature, "SIG%s", name ? name : "RT");
    else
        snprintf(verdict.signature, sizeof verdict.signature, "status %d",
                 WEXITSTATUS(summary->status));
    Stack stack = fault ? summary_fault_stack(summary, fault) : (Stack){0};
    VECTOR_EACH (thread, summary->threads)
        if (number && !fault && thread->ended_process && thread->activity)
            stack = thread->activity->stack;
    const Place *place = stack_telling_place(&stack);
    if (place && place->name[0]) /* the C library's offsets would not tell its callers apart */
        append(&verdict, place->name, strlen(place->name));
    else if (fault)
        append(&verdict, fault->place, strlen(fault->place));
    if (!fault)
        append_cause(&verdict, output);
    return verdict;
}

static Verdict judge_output(const char *output, const regex_t *fail_on)
{
    regmatch_t match;
    Verdict verdict = {0};
    if (!fail_on || regexec(fail_on, output, 1, &match, 0) != 0)
        return verdict;
    const char *before = memrchr(output, '\n', (size_t)match.rm_so);
    const char *line = before ? before + 1 : output;
    verdict.kind = FAILURE_OUTPUT;
    append_without_numbers(&verdict, line, strcspn(line, "\r\n"));
    return verdict;
}

Verdict judge_run(int exit_status, const char *output, const regex_t *fail_on, const char *trace)
{
    Verdict verdict = judge_crash_report(output);
    if (verdict.kind == FAILURE_NONE && exit_status) {
        Summary summary = summarise(trace, NULL);
        verdict = judge_ending(&summary, output);
        summary_free(&summary);
    }
    Verdict by_output = verdict.kind == FAILURE_NONE || verdict.kind == FAILURE_EXIT
                            ? judge_output(output, fail_on)
                            : verdict;
    return by_output.kind == FAILURE_NONE ? verdict : by_output;
}
