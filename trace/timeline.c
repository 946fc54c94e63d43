/* Each thread is a small state machine that gives an item at each change. Items wait in a ring
 * until the moment of interest has passed; those that fall out are summed up. */
#include "trace/timeline.h"

typedef struct {
    bool is_live;
    TimelineItem state; /* the ready or waiting stretch that it is in, unless it has the turn */
    TimelineItem arrow; /* to be drawn to its next turn, if this has a source */
    TimelineItem busy;
} Lane;

typedef struct {
    const Summary *summary;
    TimelineSink *sink;
    void *context;
    uint64_t moment;
    TimeSpan detailed;
    TraceClock clock;
    uint64_t event;
    uint64_t outputs;
    Lane *lanes; /* as the summary's threads */
    VECTOR(const ThreadSummary *) live;
    TimelineItem turn; /* of no thread while none is running */
    TimelineItem *ring;
    uint64_t ring_added;
    uint64_t items_after;
} Timeline;

static Lane *lane_of(const Timeline *timeline, const ThreadSummary *thread)
{
    return &timeline->lanes[thread - timeline->summary->threads.items];
}

static void flush_busy(const Timeline *timeline, Lane *lane)
{
    if (lane->busy.thread)
        timeline->sink(timeline->context, &lane->busy);
    lane->busy.thread = NULL;
}

static void sum_up(const Timeline *timeline, const TimelineItem *item)
{
    if (item->kind != ITEM_TURN)
        return;
    Lane *lane = lane_of(timeline, item->thread);
    uint64_t step = timeline->summary->clock.now / TIMELINE_BUSY_STEPS + 1;
    if (item->start / step != lane->busy.start / step)
        flush_busy(timeline, lane);
    if (!lane->busy.thread)
        lane->busy =
            (TimelineItem){.kind = ITEM_BUSY, .thread = item->thread, .start = item->start};
    lane->busy.end = item->end;
    lane->busy.event = item->event;
    lane->busy.busy.turns++;
    lane->busy.busy.running += item->end - item->start;
}

static bool is_arrow(const TimelineItem *item)
{
    return item->kind == ITEM_WAKE_UP || item->kind == ITEM_CREATION;
}

/* An arrow needs the turn that it starts in. */
static void give(const Timeline *timeline, const TimelineItem *item)
{
    if (!is_arrow(item) || item->start >= timeline->detailed.start)
        timeline->sink(timeline->context, item);
}

static void empty_ring(Timeline *timeline)
{
    for (size_t i = 0; i < timeline->summary->threads.count; i++)
        flush_busy(timeline, &timeline->lanes[i]);
    uint64_t added = timeline->ring_added;
    for (uint64_t i = added - smaller(added, TIMELINE_ITEMS_BEFORE); i < added; i++)
        give(timeline, &timeline->ring[i % TIMELINE_ITEMS_BEFORE]);
}

static void add_before_moment(Timeline *timeline, const TimelineItem *item)
{
    TimelineItem *slot = &timeline->ring[timeline->ring_added++ % TIMELINE_ITEMS_BEFORE];
    if (slot->thread) {
        timeline->detailed.start = larger(timeline->detailed.start, slot->end);
        sum_up(timeline, slot);
    }
    *slot = *item;
}

/* The details stop between two turns, so that every arrow has both of its own. */
static void add(Timeline *timeline, const TimelineItem *item)
{
    if (timeline->clock.now <= timeline->moment && !timeline->items_after) {
        add_before_moment(timeline, item);
        return;
    }
    if (!timeline->items_after++)
        empty_ring(timeline);
    if (item->start < timeline->detailed.end &&
        !(is_arrow(item) && item->end >= timeline->detailed.end) &&
        (item->start != item->end || timeline->items_after <= TIMELINE_ITEMS_AFTER))
        give(timeline, item);
    else
        sum_up(timeline, item);
    if (item->kind == ITEM_TURN && timeline->items_after > TIMELINE_ITEMS_AFTER)
        timeline->detailed.end = smaller(timeline->detailed.end, item->end);
}

static void set_state(Timeline *timeline, const ThreadSummary *thread, ItemKind kind, uint64_t time)
{
    Lane *lane = lane_of(timeline, thread);
    if (!lane->is_live)
        VECTOR_PUSH(timeline->live, thread);
    lane->is_live = true;
    lane->state = (TimelineItem){.kind = kind, .thread = thread, .start = time};
}

static void end_state(Timeline *timeline, Lane *lane, uint64_t time)
{
    lane->state.end = time;
    lane->state.event = timeline->event;
    if (lane->state.thread && time > lane->state.start)
        add(timeline, &lane->state);
    lane->state.thread = NULL;
}

static void end_turn(Timeline *timeline)
{
    TimelineItem *turn = &timeline->turn;
    if (!turn->thread)
        return;
    Lane *lane = lane_of(timeline, turn->thread);
    if (turn->end > turn->start) {
        if (lane->arrow.source) {
            /* At the very start, a viewer might bind it to the stretch before. */
            lane->arrow.end = smaller(turn->start + 1, turn->end - 1);
            add(timeline, &lane->arrow);
        }
        lane->arrow.source = NULL;
        add(timeline, turn);
    }
    set_state(timeline, turn->thread, ITEM_READY, turn->end);
    turn->thread = NULL;
}

static void follow_event(Timeline *timeline, const ThreadSummary *thread, const Record *record,
                         uint64_t before)
{
    TimelineItem *turn = &timeline->turn;
    if (turn->thread != thread) {
        end_turn(timeline);
        end_state(timeline, lane_of(timeline, thread), before);
        *turn = (TimelineItem){.kind = ITEM_TURN,
                               .thread = thread,
                               .start = before,
                               .turn.first_event = timeline->event};
    }
    turn->end = timeline->clock.now;
    turn->event = timeline->event;
    turn->turn.ticks += record->event.ticks;
    turn->turn.pc = record->event.pc;
    turn->turn.number = record->event.number;
    turn->turn.last = record->kind;
}

static void leave_turn_or_state(Timeline *timeline, const ThreadSummary *thread)
{
    if (timeline->turn.thread == thread)
        end_turn(timeline);
    end_state(timeline, lane_of(timeline, thread), timeline->clock.now);
}

static void end_lane(Timeline *timeline, const ThreadSummary *thread)
{
    leave_turn_or_state(timeline, thread);
    lane_of(timeline, thread)->is_live = false;
    VECTOR_REMOVE_VALUE(timeline->live, thread);
}

static void make_ready(Timeline *timeline, const ThreadSummary *thread, ItemKind arrow, uint64_t by)
{
    const TimelineItem *turn = &timeline->turn;
    set_state(timeline, thread, ITEM_READY, timeline->clock.now);
    if (turn->thread && turn->thread->id == by && turn->end > turn->start)
        lane_of(timeline, thread)->arrow = (TimelineItem){.kind = arrow,
                                                          .thread = thread,
                                                          .start = turn->end - 1,
                                                          .event = timeline->event,
                                                          .source = turn->thread};
}

static void add_instant(Timeline *timeline, const ThreadSummary *thread, TimelineItem item)
{
    item.thread = thread;
    item.start = item.end = timeline->clock.now;
    item.event = timeline->event;
    add(timeline, &item);
}

static void follow_thread(Timeline *timeline, const ThreadSummary *thread, const Record *record)
{
    Lane *lane = lane_of(timeline, thread);
    RecordKind kind = record->kind;
    if (kind == RECORD_WAIT) {
        leave_turn_or_state(timeline, thread);
        set_state(timeline, thread, ITEM_WAIT, timeline->clock.now);
        lane->state.wait.kind = record->wait.kind;
        lane->state.wait.object = record->wait.object;
    } else if (kind == RECORD_WAKE) {
        lane->state.wait.woken_by = record->wake.by;
        lane->state.wait.timed_out = record->wake.timed_out;
        leave_turn_or_state(timeline, thread);
        make_ready(timeline, thread, ITEM_WAKE_UP, record->wake.by);
    } else if (kind == RECORD_CLONE && summary_thread(timeline->summary, record->clone.child)) {
        make_ready(timeline, summary_thread(timeline->summary, record->clone.child), ITEM_CREATION,
                   thread->id);
    } else if (kind == RECORD_THREAD_EXIT ||
               (kind == RECORD_EXEC && thread->id != thread->process)) {
        end_lane(timeline, thread);
    } else if (kind == RECORD_CLOCK && timeline->turn.thread == thread) {
        timeline->turn.end = timeline->clock.now;
    } else if (kind == RECORD_FAULT) {
        add_instant(timeline, thread, (TimelineItem){ITEM_FAULT, .number = record->event.number});
    } else if (kind == RECORD_SIGNAL) {
        add_instant(timeline, thread, (TimelineItem){ITEM_SIGNAL, .number = record->signal.number});
    } else if (kind == RECORD_SAMPLE) {
        add_instant(timeline, thread, (TimelineItem){ITEM_SAMPLE, .number = record->value});
    } else if (kind == RECORD_OUTPUT) {
        add_instant(timeline, thread,
                    (TimelineItem){ITEM_OUTPUT, .output = {record->output.stream,
                                                           record->output.size + record->size,
                                                           timeline->outputs++}});
    }
}

/* With 0, of every process. */
static void end_lanes(Timeline *timeline, uint64_t process)
{
    end_turn(timeline);
    for (size_t i = timeline->live.count; i-- > 0;)
        if (!process || timeline->live.items[i]->process == process)
            end_lane(timeline, timeline->live.items[i]);
}

static void follow(Timeline *timeline, const Record *record)
{
    uint64_t before = timeline->clock.now;
    trace_clock_follow(&timeline->clock, record);
    const ThreadSummary *thread = summary_thread(timeline->summary, record->thread);
    if (record->kind == RECORD_PROCESS_EXIT)
        end_lanes(timeline, record->thread);
    if (thread && record_is_event(record->kind))
        follow_event(timeline, thread, record, before);
    if (thread)
        follow_thread(timeline, thread, record);
}

TimeSpan timeline_read(const char *path, const Summary *summary, uint64_t moment,
                       TimelineSink *sink, void *context)
{
    Timeline timeline = {.summary = summary,
                         .sink = sink,
                         .context = context,
                         .moment = moment,
                         .detailed.end = NEVER,
                         .lanes = allocate_zeroed((summary->threads.count + 1) * sizeof(Lane)),
                         .ring = allocate_zeroed(TIMELINE_ITEMS_BEFORE * sizeof(TimelineItem))};
    TraceReader *reader = reader_open(path, false);
    TraceHeader header = {0};
    header_read(&header, reader);
    header_free(&header);
    Record record;
    /* A trace that is still being recorded has grown since the summary. */
    while (reader_next(reader, &record) &&
           reader_totals(reader)->event_bytes <= summary->totals.event_bytes) {
        timeline.event = reader_totals(reader)->events;
        follow(&timeline, &record);
    }
    reader_close(reader);
    end_lanes(&timeline, 0);
    if (!timeline.items_after)
        empty_ring(&timeline);
    for (size_t i = 0; i < summary->threads.count; i++)
        flush_busy(&timeline, &timeline.lanes[i]);
    VECTOR_FREE(timeline.live);
    free(timeline.lanes);
    free(timeline.ring);
    return (TimeSpan){timeline.detailed.start, smaller(timeline.detailed.end, summary->clock.now)};
}
