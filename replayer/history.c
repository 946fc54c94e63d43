/* The start of the trace serves as a checkpoint that costs nothing and is always there. */
#include "replayer/history.h"

/* Each is a process for every one of the program's, and makes every fork a little slower. */
enum { MAX_MILESTONES = 32 };

static void inherit(Charge *heir, const Milestone *forgotten)
{
    if (heir->parent == forgotten->checkpoint)
        *heir = (Charge){forgotten->charge.parent, heir->pages + forgotten->charge.pages};
}

static void forget(History *history, size_t index)
{
    Milestone forgotten = history->milestones.items[index];
    VECTOR_REMOVE(history->milestones, index);
    inherit(&history->present, &forgotten);
    VECTOR_EACH (milestone, history->milestones)
        inherit(&milestone->charge, &forgotten);
    checkpoint_destroy(forgotten.checkpoint);
}

uint64_t history_size(const History *history)
{
    uint64_t total = 0;
    VECTOR_EACH (milestone, history->milestones) {
        CheckpointSize size = checkpoint_size(milestone->checkpoint);
        total += size.copied + smaller(milestone->charge.pages, size.pages);
    }
    return total;
}

/* The one whose loss leaves the smallest gap for its distance from the present. */
static size_t least_useful(const History *history, uint64_t present)
{
    const Milestone *all = history->milestones.items;
    size_t count = history->milestones.count;
    size_t least = 0;
    double least_use = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t own = all[i].moment.effort;
        uint64_t from = i ? all[i - 1].moment.effort : 0;
        uint64_t to = i + 1 < count ? all[i + 1].moment.effort : own;
        uint64_t distance = larger(own, present) - smaller(own, present);
        double use = (double)(to - from) / (double)(distance + 1);
        if (!i || use < least_use) {
            least = i;
            least_use = use;
        }
    }
    return least;
}

static size_t count_until(const History *history, Moment limit, uint64_t effort)
{
    size_t count;
    VECTOR_SEARCH(count, history->milestones, milestone,
                  !moment_before(limit, milestone->moment) && milestone->moment.effort <= effort);
    return count;
}

void history_offer(History *history, Replay *replay, uint64_t gap)
{
    Moment now = replay_now(replay);
    size_t index = count_until(history, now, NEVER);
    uint64_t previous = index ? history->milestones.items[index - 1].moment.effort : 0;
    if (!history->memory_limit || now.effort - previous < gap)
        return;
    Checkpoint *checkpoint = checkpoint_take(replay->engine);
    CheckpointSize size = checkpoint_size(checkpoint);
    Charge charge = {history->present.parent,
                     smaller(history->present.pages + size.fresh_pages, size.pages)};
    VECTOR_INSERT(history->milestones, index,
                  (Milestone){now, *replay, (uint64_t)replay->thread->id,
                              reader_tell(replay->reader), checkpoint, charge});
    history->present = (Charge){checkpoint, 0};
    while (history->milestones.count > MAX_MILESTONES ||
           (history->milestones.count > 1 && history_size(history) > history->memory_limit))
        forget(history, least_useful(history, now.effort));
}

static void return_to(const Milestone *milestone, Replay *replay)
{
    TraceReader *reader = replay->reader;
    engine_destroy(replay->engine);
    *replay = milestone->replay;
    replay->reader = reader;
    reader_seek(reader, &milestone->bookmark);
    replay->engine = checkpoint_restore(milestone->checkpoint);
    replay->thread = engine_thread(replay->engine, milestone->thread);
}

static void start_again(Replay *replay)
{
    char *path = format_text("%s", reader_path(replay->reader));
    replay_close(replay);
    *replay = replay_open(path);
    free(path);
}

void history_approach(History *history, Replay *replay, Moment limit, uint64_t effort)
{
    for (size_t i = history->milestones.count; i-- > 0;)
        if (checkpoint_is_spoiled(history->milestones.items[i].checkpoint))
            forget(history, i);
    size_t count = count_until(history, limit, effort);
    const Milestone *best = count ? &history->milestones.items[count - 1] : NULL;
    Moment now = replay_now(replay);
    bool is_usable = !moment_before(limit, now) && now.effort <= effort;
    if (is_usable && !(best && moment_before(now, best->moment)))
        return;
    if (best)
        return_to(best, replay);
    else
        start_again(replay);
    history->present = (Charge){best ? best->checkpoint : NULL, 0};
}

void history_free(History *history)
{
    while (history->milestones.count)
        forget(history, history->milestones.count - 1);
    VECTOR_FREE(history->milestones);
}
