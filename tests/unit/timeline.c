/* Timelines of made-up traces, which can be far longer than a test has time to record. */
#include "tests/unit/unit.h"

#include "trace/timeline.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 5, TICKS = 100, TURN_TIME = TICKS + NANOSECONDS_PER_SYSCALL };

typedef VECTOR(TimelineItem) Items;

typedef struct {
    Summary summary;
    Items items; /* by thread, and then by time */
    TimeSpan detailed;
} Result;

/* Threads 1 to THREADS take turns: each wakes the next, and waits. */
static int write_relay(uint64_t turns)
{
    int fd = memfd_create("trace", 0);
    TraceWriter *writer = writer_open(dup(fd), "relay");
    TraceHeader header = {.isa = "other",
                          .policy = "fair",
                          .directory = "/",
                          .cpus = 1,
                          .page_size = 4096,
                          .first_thread = 1};
    VECTOR_PUSH(header.arguments, "relay");
    header_write(&header, writer);
    VECTOR_FREE(header.arguments);
    writer_append(writer, &(Record){.kind = RECORD_CLOCK, .clock.rate = 1 << RATE_SHIFT});
    for (uint64_t turn = 0; turn < turns; turn++) {
        uint64_t thread = turn % THREADS + 1;
        uint64_t next = thread % THREADS + 1;
        writer_append(writer, &(Record){RECORD_SYSCALL, thread, .event.ticks = TICKS});
        if (turn + 1 < THREADS)
            writer_append(writer, &(Record){RECORD_CLONE, thread, .clone = {next, SHARES_PROCESS}});
        else
            writer_append(writer, &(Record){RECORD_WAKE, next, .wake.by = thread});
        writer_append(writer, &(Record){RECORD_WAIT, thread, .wait.kind = WAIT_FUTEX});
    }
    writer_close(writer);
    return fd;
}

static void collect(void *items, const TimelineItem *item)
{
    VECTOR_PUSH(*(Items *)items, *item);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const TimelineItem *a = left;
    const TimelineItem *b = right;
    return a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                  : (a->start > b->start) - (a->start < b->start);
}

static Result read_relay(uint64_t turns, uint64_t moment)
{
    int fd = write_relay(turns);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    Result result = {.summary = summarise(path, NULL)};
    result.detailed = timeline_read(path, &result.summary, moment, collect, &result.items);
    close(fd);
    qsort(result.items.items, result.items.count, sizeof(TimelineItem), by_thread_and_time);
    return result;
}

static bool has_turn_at(const Result *result, const ThreadSummary *thread, uint64_t start)
{
    size_t index;
    VECTOR_SEARCH(index, result->items, item,
                  item->thread < thread || (item->thread == thread && item->start < start));
    const TimelineItem *item = &result->items.items[smaller(index, result->items.count - 1)];
    return item->kind == ITEM_TURN && item->thread == thread && item->start == start;
}

/* Returns how many arrows there are. */
static uint64_t check_and_free(Result *result, uint64_t turns)
{
    uint64_t running = 0, arrows = 0;
    const TimelineItem *previous = NULL;
    VECTOR_EACH (item, result->items) {
        running += item->kind == ITEM_BUSY   ? item->busy.running
                   : item->kind == ITEM_TURN ? item->end - item->start
                                             : 0;
        if (item->kind == ITEM_WAKE_UP || item->kind == ITEM_CREATION) {
            arrows++;
            assert_true(has_turn_at(result, item->source, item->start / TURN_TIME * TURN_TIME));
            assert_true(has_turn_at(result, item->thread, item->end - 1));
        } else {
            assert_true(!previous || previous->thread != item->thread ||
                        previous->end <= item->start);
            previous = item;
        }
    }
    assert_int_equal(running, turns * TURN_TIME);
    VECTOR_FREE(result->items);
    summary_free(&result->summary);
    return arrows;
}

TEST(short_trace_has_every_detail)
{
    enum { TURNS = 1000 };
    Result result = read_relay(TURNS, TURNS / 2 * TURN_TIME);
    assert_int_equal(result.detailed.start, 0);
    assert_int_equal(result.detailed.end, TURNS * TURN_TIME);
    assert_int_equal(check_and_free(&result, TURNS), TURNS - 1);
}

TEST(long_trace_has_details_only_around_the_moment)
{
    enum { TURNS = 200000, ITEMS_PER_TURN = 3 };
    static const uint64_t moments[] = {0, TURNS / 2, TURNS / 2 + 1, TURNS};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        Result result = read_relay(TURNS, moments[i] * TURN_TIME);
        assert_true(result.items.count <= TIMELINE_ITEMS_BEFORE + TIMELINE_ITEMS_AFTER +
                                              (TIMELINE_BUSY_STEPS + 4) * THREADS);
        uint64_t before = smaller(moments[i], TIMELINE_ITEMS_BEFORE / ITEMS_PER_TURN - THREADS);
        uint64_t after =
            smaller(TURNS - moments[i], TIMELINE_ITEMS_AFTER / ITEMS_PER_TURN - THREADS);
        assert_true(result.detailed.start <= (moments[i] - before) * TURN_TIME);
        assert_true(result.detailed.end >= (moments[i] + after) * TURN_TIME);
        assert_true(check_and_free(&result, TURNS) >= before + after);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_trace_has_every_detail),
        cmocka_unit_test(long_trace_has_details_only_around_the_moment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
