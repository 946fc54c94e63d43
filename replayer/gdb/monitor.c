/* gdb's `monitor` commands: what Reprise knows and gdb has no way to ask. */
#include "engine/symbols/symbols.h"
#include "replayer/gdb/session.h"

static void write_moment(const Session *session, FILE *out)
{
    const Replay *replay = &session->travel->replay;
    fprintf(out, "%s event %lu, in the turn of thread %d, which has made %lu ticks\n",
            replay->arrived ? "At" : "Before", replay_now(replay).event, replay->thread->id,
            replay->thread->ticks);
}

typedef struct {
    const Session *session;
    FILE *out;
} StackListing;

static void list_frames(void *context, const Thread *thread, const Activity *activity)
{
    const StackListing *listing = context;
    if (thread != shown_thread(listing->session))
        return;
    VECTOR_EACH (place, activity->stack) {
        char *text = place_text(place);
        print_plain(listing->out, text);
        fputc('\n', listing->out);
        free(text);
    }
    fputs(activity->is_cut ? "...\n" : "", listing->out);
}

/* The tables are read afresh, because the replay may have gone back since the last time. */
static void write_stack(const Session *session, FILE *out)
{
    Symbols *symbols = symbols_create();
    symbols_activities(symbols, session->travel->replay.engine, travel_process(session->travel),
                       list_frames, &(StackListing){session, out});
    symbols_destroy(symbols);
}

static void write_checkpoints(const Session *session, FILE *out)
{
    const History *history = &session->travel->history;
    fprintf(out, "%zu checkpoints hold at most %lu MiB; the limit is %lu MiB\n",
            history->milestones.count, history_size(history) / MIB, history->memory_limit / MIB);
}

static const struct {
    const char *name;
    Writer *write;
    const char *summary;
} commands[] = {{"when", write_moment, "the event that the replay is at, for --at"},
                {"stack", write_stack, "this thread's native and Java frames"},
                {"checkpoints", write_checkpoints, "how many there are, and their memory"}};

static void write_help(const Session *session, FILE *out)
{
    (void)session;
    fputs("Reprise has these commands:\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  monitor %-12s %s\n", commands[i].name, commands[i].summary);
}

void run_monitor_command(Session *session, Fields *fields)
{
    char *name = fields_text(fields);
    Writer *write = write_help;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            write = commands[i].write;
    free(name);
    if (!fields_end(fields))
        return;
    size_t size;
    char *text = text_written(write, session, &size);
    reply_hex(session, text, size);
    fputs(size ? "" : "OK", session->reply);
    free(text);
}
