/* A summary made from a trace's skims is the one that all its records give. */
#include "tests/unit/unit.h"

#include "trace/summary.h"
#include "trace/writer.h"

#include <sys/mman.h>
#include <unistd.h>

enum { RECORDS = 300000, THREADS = 20, PAYLOAD = 1000 };

static Record next_record(uint64_t *random)
{
    static const RecordKind routine[] = {RECORD_PREEMPT, RECORD_SYSCALL, RECORD_RESULT,
                                         RECORD_WRITE,   RECORD_OUTPUT,  RECORD_CLOCK,
                                         RECORD_WAIT,    RECORD_WAKE};
    static const RecordKind rare[] = {RECORD_FAULT,  RECORD_SIGNAL,      RECORD_SIGRETURN,
                                      RECORD_SAMPLE, RECORD_THREAD_EXIT, RECORD_PROCESS_EXIT};
    static const uint8_t data[PAYLOAD];
    RecordKind kind = random_below(random, 100) ? routine[random_below(random, COUNT_OF(routine))]
                                                : rare[random_below(random, COUNT_OF(rare))];
    return (Record){.kind = kind,
                    .thread = 1 + random_below(random, THREADS),
                    .fields = {random_below(random, WAIT_KINDS), random_below(random, 1 << 20)},
                    .data = data,
                    .size = kind == RECORD_WRITE ? PAYLOAD : 0};
}

static int write_trace(uint64_t seed)
{
    int fd = memfd_create("trace", 0);
    TraceWriter *writer = writer_open(dup(fd), "sample");
    header_write(
        &(TraceHeader){.isa = "any", .policy = "", .directory = "", .cpus = 1, .first_thread = 1},
        writer);
    for (size_t i = 0; i < RECORDS; i++) {
        Record record = next_record(&seed);
        writer_append(writer, &record);
    }
    writer_close(writer);
    return fd;
}

static void visit(const Summary *summary, uint64_t event, const Record *record)
{
    (void)summary;
    (void)event;
    assert_true(record->kind != RECORD_PASSED && record->kind != RECORD_TALLY);
}

static void expect_same_summaries(int fd)
{
    char *path = format_text("/proc/self/fd/%d", fd);
    Summary whole = summarise(path, visit);
    Summary skimmed = summarise(path, NULL);
    assert_true(skimmed.records < whole.records / 2);
    assert_memory_equal(&skimmed.totals, &whole.totals, sizeof whole.totals);
    assert_memory_equal(&skimmed.clock, &whole.clock, sizeof whole.clock);
    assert_int_equal(skimmed.ticks, whole.ticks);
    const RecordKind counted[] = {RECORD_PREEMPT, RECORD_SYSCALL, RECORD_FAULT, RECORD_OUTPUT};
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        assert_int_equal(skimmed.counts[counted[i]], whole.counts[counted[i]]);
    for (uint64_t id = 1; id <= THREADS; id++) {
        const ThreadSummary *a = summary_thread(&whole, id);
        const ThreadSummary *b = summary_thread(&skimmed, id);
        assert_true(a->ticks == b->ticks && a->events == b->events && a->ended == b->ended);
        assert_true(a->wait == b->wait && a->wait_object == b->wait_object);
        assert_true(a->fault.event == b->fault.event && a->fault.time == b->fault.time);
        assert_int_equal(summary_process(&whole, id)->end_time,
                         summary_process(&skimmed, id)->end_time);
    }
    summary_free(&whole);
    summary_free(&skimmed);
    free(path);
}

TEST(skims_lose_nothing)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        int fd = write_trace(seed);
        expect_same_summaries(fd);
        assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) * 4 / 5), 0);
        expect_same_summaries(fd);
        close(fd);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(skims_lose_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
