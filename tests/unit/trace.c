/* Properties of the trace file, on seeded random records. */
#include "tests/unit/unit.h"

#include "trace/reader.h"
#include "trace/writer.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORDS = 3000, RECORDS_PER_FRAME = 100, MAX_DATA = 300 };

static Record random_record(uint64_t *random, uint8_t data[MAX_DATA])
{
    Record record = {.thread = random_below(random, 1 << 28)};
    do
        record.kind = (RecordKind)random_below(random, RECORD_KINDS);
    while (!record_layouts[record.kind].name);
    const RecordLayout *layout = &record_layouts[record.kind];
    for (size_t i = 0; i < RECORD_MAX_FIELDS && layout->fields[i]; i++) {
        uint64_t shift = random_below(random, 64);
        record.fields[i] = random_next(random) >> shift;
    }
    record.data = data;
    record.size = layout->data == DATA_NONE ? 0 : random_below(random, MAX_DATA);
    for (size_t i = 0; i < record.size; i++)
        data[i] = (uint8_t)random_below(random, 4);
    return record;
}

static bool is_same(const Record *a, const Record *b)
{
    return a->kind == b->kind && a->thread == b->thread && a->size == b->size &&
           memcmp(a->fields, b->fields, sizeof a->fields) == 0 &&
           memcmp(a->data, b->data, a->size) == 0;
}

static int write_sample(uint64_t seed)
{
    int fd = memfd_create("trace", 0);
    TraceWriter *writer = writer_open(dup(fd), "sample");
    uint8_t data[MAX_DATA];
    for (size_t i = 1; i <= RECORDS; i++) {
        Record record = random_record(&seed, data);
        writer_append(writer, &record);
        if (i % RECORDS_PER_FRAME == 0)
            writer_flush(writer);
    }
    writer_close(writer);
    return fd;
}

static TraceReader *open_fd(int fd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return reader_open(path, true);
}

/* How many records the file gives, or SIZE_MAX if one of them is not what was written. */
static size_t count_faithful(int fd, uint64_t seed)
{
    TraceReader *reader = open_fd(fd);
    uint8_t data[MAX_DATA];
    size_t count = 0;
    for (Record got; count != SIZE_MAX && reader_next(reader, &got);) {
        Record written = random_record(&seed, data);
        count = is_same(&got, &written) ? count + 1 : SIZE_MAX;
    }
    reader_close(reader);
    return count;
}

TEST(every_kind_has_a_layout)
{
    for (size_t kind = 0; kind < RECORD_KINDS; kind++)
        if (kind != RECORD_INPUT - 1) /* not in use */
            assert_non_null(record_layouts[kind].name);
}

TEST(encoding_is_the_documented_one)
{
    const uint8_t expected[] = {RECORD_RESULT, 0xac, 0x02, 0x03};
    Bytes bytes = {0};
    record_encode(&(Record){.kind = RECORD_RESULT, .thread = 300, .value = (uint64_t)-2}, &bytes);
    assert_int_equal(bytes.count, sizeof expected);
    assert_memory_equal(bytes.items, expected, sizeof expected);
    VECTOR_FREE(bytes);
}

TEST(no_part_of_a_record_decodes)
{
    uint64_t random = 1;
    uint8_t data[MAX_DATA];
    for (int i = 0; i < 500; i++) {
        Record record = random_record(&random, data);
        Bytes bytes = {0};
        record_encode(&record, &bytes);
        for (size_t size = 0; size <= bytes.count; size++) {
            const uint8_t *cursor = bytes.items;
            Record got;
            assert_int_equal(record_decode(&cursor, bytes.items + size, &got), size == bytes.count);
        }
        VECTOR_FREE(bytes);
    }
}

TEST(a_cut_file_gives_its_whole_frames)
{
    uint64_t random = 2;
    int fd = write_sample(2);
    size_t before = count_faithful(fd, 2);
    assert_int_equal(before, RECORDS);
    for (off_t size = lseek(fd, 0, SEEK_END) - 1; size > 12;
         size -= (off_t)random_below(&random, 2000) + 1) {
        assert_int_equal(ftruncate(fd, size), 0);
        size_t count = count_faithful(fd, 2);
        assert_true(count < RECORDS && count <= before &&
                    before - count <= (size_t)2 * RECORDS_PER_FRAME);
        assert_int_equal(count % RECORDS_PER_FRAME, 0);
        before = count;
    }
    close(fd);
}

/* A flip can leave the meaning as it was, by picking another copy of the same bytes. */
TEST(a_flipped_bit_is_never_misread)
{
    uint64_t random = 3;
    int fd = write_sample(3);
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    uint8_t *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int refused = 0;
    for (int i = 0; i < 300; i++) {
        uint64_t bit = random_below(&random, i < 100 ? 64 * 8 : size * 8);
        file[bit / 8] ^= (uint8_t)(1 << bit % 8);
        fflush(stdout);
        if (!fork()) {
            close(STDERR_FILENO);
            _exit(count_faithful(fd, 3) != RECORDS);
        }
        int status;
        wait(&status);
        assert_true(status == 0 || status == W_EXITCODE(EXIT_REPRISE, 0));
        refused += status != 0;
        file[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_true(refused > 270);
}

TEST(a_mapped_file_is_stored_in_order)
{
    enum { SIZE = 2 * RECORD_MAX_DATA + 5 };
    static uint8_t contents[SIZE], stored[SIZE];
    uint64_t random = 4;
    for (size_t i = 0; i < SIZE; i++)
        contents[i] = (uint8_t)random_next(&random);
    int source = memfd_create("source", 0);
    int fd = memfd_create("trace", 0);
    assert_true(write_fully(source, contents, SIZE));
    TraceWriter *writer = writer_open(dup(fd), "sample");
    writer_append(writer, &(Record){.kind = RECORD_FILE});
    writer_append_file(writer, (FileSpan){7, source, 0, SIZE, NULL});
    writer_append(writer, &(Record){.kind = RECORD_END});
    writer_close(writer);

    TraceReader *reader = open_fd(fd);
    Record record;
    assert_true(reader_next(reader, &record) && record.kind == RECORD_FILE);
    while (reader_next(reader, &record) && record.kind == RECORD_FILE_DATA && record.file.id == 7)
        memcpy(stored + record.file.extent, record.data, record.size);
    assert_int_equal(record.kind, RECORD_END);
    assert_memory_equal(stored, contents, SIZE);
    reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_has_a_layout),
                                       cmocka_unit_test(encoding_is_the_documented_one),
                                       cmocka_unit_test(no_part_of_a_record_decodes),
                                       cmocka_unit_test(a_cut_file_gives_its_whole_frames),
                                       cmocka_unit_test(a_flipped_bit_is_never_misread),
                                       cmocka_unit_test(a_mapped_file_is_stored_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
