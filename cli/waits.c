/* The table of who waits for whom in a hung run. */
#include "cli/print.h"

enum { THREAD, OWNER, OBJECT, TIME, COLUMNS };

typedef struct {
    const ThreadSummary *thread;
    char *cells[COLUMNS];
} Row;

char *thread_text(const Summary *summary, uint64_t id)
{
    const ThreadSummary *thread = summary_thread(summary, id);
    char *name = quoted_text(thread ? summary_thread_name(thread) : "");
    char *text = format_text("%lu %s", id, name);
    free(name);
    return text;
}

char *wait_text(uint64_t kind, uint64_t object)
{
    return format_text(!object                                     ? "%s"
                       : kind == WAIT_FUTEX || kind == WAIT_SIGNAL ? "%s %#lx"
                                                                   : "%s %lu",
                       wait_kind_names[kind < WAIT_KINDS ? kind : WAIT_NONE], object);
}

static const Blocker *blocker_of(const ThreadSummary *thread)
{
    static const Blocker none;
    return thread->activity ? &thread->activity->blocker : &none;
}

/* The java command's first thread starts the VM in another, and only waits for that to end. */
static bool is_launcher(const ThreadSummary *thread)
{
    if (blocker_of(thread)->kind == BLOCKER_JOIN)
        VECTOR_EACH (place, thread->activity->stack)
            if (strcmp(place->name, "JLI_Launch") == 0)
                return true;
    return false;
}

bool is_in_wait_table(const Summary *summary, const ThreadSummary *thread)
{
    if (thread->stuck.kind != RECORD_STUCK || is_launcher(thread))
        return false;
    bool matters = !thread->stuck.stuck.is_jvms_own || thread->stuck.stuck.kind == WAIT_NONE ||
                   blocker_of(thread)->owner;
    for (size_t i = 0; !matters && i < summary->threads.count; i++)
        matters = blocker_of(&summary->threads.items[i])->owner == thread->id;
    return matters;
}

static void print_thread(FILE *out, const Summary *summary, const ThreadSummary *thread)
{
    char *text = thread_text(summary, thread->id);
    fputs(text, out);
    free(text);
}

void print_cycles(FILE *out, const Summary *summary, size_t most)
{
    VECTOR_EACH (first, summary->threads) {
        if (!most || summary_cycle(summary, first) != first)
            continue;
        most--;
        fputs("A cycle of waits: ", out);
        print_thread(out, summary, first);
        const ThreadSummary *member = first;
        do {
            member = summary_awaited(summary, member);
            fputs(" -> ", out);
            print_thread(out, summary, member);
        } while (member != first);
        fputc('\n', out);
    }
}

static char *object_text(const ThreadSummary *thread)
{
    static const char *const phrases[BLOCKER_KINDS] = {[BLOCKER_MUTEX] = "mutex",
                                                       [BLOCKER_RWLOCK] = "read-write lock",
                                                       [BLOCKER_MONITOR] = "monitor of",
                                                       [BLOCKER_NOTIFICATION] = "wait() of",
                                                       [BLOCKER_PARK] = "park() of"};
    const Blocker *blocker = blocker_of(thread);
    uint64_t kind = thread->stuck.stuck.kind;
    if (blocker->kind == BLOCKER_JOIN)
        return format_text("%s", "join");
    if (blocker->kind == BLOCKER_CLASS)
        return format_text("initialisation of %s", blocker->name);
    const char *package_end =
        strncmp(blocker->name, "java.", 5) ? NULL : strrchr(blocker->name, '.');
    if (blocker->kind)
        return format_text("%s %s%s%#lx", phrases[blocker->kind],
                           package_end ? package_end + 1 : blocker->name, *blocker->name ? " " : "",
                           blocker->object);
    if (kind == WAIT_NONE || kind >= WAIT_KINDS)
        return format_text("%s", "nothing: it is running");
    return wait_text(kind, thread->stuck.stuck.object);
}

/* Where no owner is known, whoever woke the thread last is the best lead. */
static char *owner_text(const Summary *summary, const ThreadSummary *thread)
{
    const Blocker *blocker = blocker_of(thread);
    uint64_t waker = thread->stuck.stuck.kind == WAIT_NONE ? 0 : thread->stuck.stuck.woken_by;
    if (!blocker->owner && (blocker->is_abandoned || !waker))
        return format_text("%s", blocker->is_abandoned ? "an ended or virtual thread" : "-");
    char *other = thread_text(summary, blocker->owner ? blocker->owner : waker);
    char *text = format_text(!blocker->owner         ? "? (last woken by %s)"
                             : blocker->is_abandoned ? "%s, which has ended"
                                                     : "%s",
                             other);
    free(other);
    return text;
}

static char *time_text(const Record *stuck)
{
    if (stuck->stuck.kind == WAIT_NONE)
        return format_text("%s", "");
    return format_text(stuck->stuck.timeouts ? "%.3f s, through %lu timeouts" : "%.3f s",
                       (double)stuck->stuck.duration / SECOND, stuck->stuck.timeouts);
}

static void print_row(FILE *out, const char *const cells[COLUMNS], const size_t widths[COLUMNS])
{
    size_t last = *cells[TIME] ? TIME : OBJECT;
    for (size_t column = 0; column <= last; column++) {
        fputs("  ", out);
        print_padded(out, cells[column], column == last ? 0 : widths[column]);
    }
    fputc('\n', out);
}

static void print_telling_place(FILE *out, const ThreadSummary *thread)
{
    const Place *place = thread->activity ? stack_telling_place(&thread->activity->stack) : NULL;
    if (!place)
        return;
    char *text = place_text(place);
    fputs("      in ", out);
    print_padded(out, text, 0);
    fputc('\n', out);
    free(text);
}

typedef VECTOR(Row) Rows;

/* Those in a cycle come first, in case the table is cut. */
static Rows make_rows(const Summary *summary)
{
    Rows rows = {0};
    size_t in_cycles = 0;
    VECTOR_EACH (thread, summary->threads)
        if (is_in_wait_table(summary, thread))
            VECTOR_INSERT(rows, summary_cycle(summary, thread) ? in_cycles++ : rows.count,
                          (Row){thread,
                                {thread_text(summary, thread->id), owner_text(summary, thread),
                                 object_text(thread), time_text(&thread->stuck)}});
    return rows;
}

void print_wait_table(FILE *out, const Summary *summary, size_t most_rows, bool with_places)
{
    static const char *const titles[COLUMNS] = {"thread", "waits for", "on", "for"};
    Rows rows = make_rows(summary);
    size_t shown = smaller(rows.count, most_rows);
    size_t widths[COLUMNS];
    for (size_t column = 0; column < COLUMNS; column++) {
        widths[column] = strlen(titles[column]);
        for (size_t i = 0; i < shown; i++)
            widths[column] = larger(widths[column], strlen(rows.items[i].cells[column]));
    }
    print_row(out, titles, widths);
    for (size_t i = 0; i < shown; i++) {
        print_row(out, (const char *const *)rows.items[i].cells, widths);
        if (with_places)
            print_telling_place(out, rows.items[i].thread);
    }
    if (shown < rows.count)
        fprintf(out, "  and %zu more threads, which `reprise show` lists\n", rows.count - shown);
    VECTOR_EACH (row, rows)
        for (size_t column = 0; column < COLUMNS; column++)
            free(row->cells[column]);
    VECTOR_FREE(rows);
}
