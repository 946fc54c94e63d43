/* The packet parser, on seeded random input. */
#include "replayer/gdb/packet.h"

#include "unit.h"

#include <stdio.h>

enum { ROUNDS = 20000, LONGEST = 40 };

/* Half are bytes that mean something in the protocol. */
static Bytes random_bytes(uint64_t *random)
{
    static const char special[] = "$#}*+-\003\000p.,;:01af";
    Bytes bytes = {0};
    for (size_t left = random_below(random, LONGEST); left; left--)
        VECTOR_PUSH(bytes,
                    (uint8_t)(random_below(random, 2)
                                  ? (uint64_t)special[random_below(random, sizeof special - 1)]
                                  : random_next(random)));
    return bytes;
}

/* Returns the last event, and counts the packets that were accepted. */
static PacketEvent feed(PacketParser *parser, const Bytes *bytes, size_t *accepted)
{
    PacketEvent event = PACKET_NONE;
    *accepted = 0;
    VECTOR_EACH (byte, *bytes) {
        event = packet_feed(parser, *byte);
        *accepted += event == PACKET_READY;
    }
    return event;
}

TEST(a_known_packet)
{
    Bytes framed = {0};
    packet_frame("a#", 2, &framed);
    assert_int_equal(framed.count, 7);
    assert_memory_equal(framed.items, "$a}\003#e1", 7);
    VECTOR_FREE(framed);
}

TEST(any_payload_arrives_whole_after_any_noise)
{
    uint64_t random = 1;
    PacketParser parser = {0};
    for (int round = 0; round < ROUNDS; round++) {
        Bytes noise = random_bytes(&random);
        Bytes payload = random_bytes(&random);
        Bytes framed = {0};
        size_t accepted;
        packet_frame(payload.items, payload.count, &framed);
        feed(&parser, &noise, &accepted);
        assert_int_equal(feed(&parser, &framed, &accepted), PACKET_READY);
        assert_int_equal(accepted, 1);
        assert_int_equal(parser.payload.count, payload.count);
        assert_memory_equal(parser.payload.items, payload.items, payload.count);
        VECTOR_FREE(noise);
        VECTOR_FREE(payload);
        VECTOR_FREE(framed);
    }
    VECTOR_FREE(parser.payload);
}

/* A byte that becomes a delimiter makes another packet, which may be right by chance. */
TEST(one_changed_byte_is_noticed)
{
    uint64_t random = 2;
    PacketParser parser = {0};
    for (int round = 0; round < ROUNDS; round++) {
        Bytes payload = random_bytes(&random);
        Bytes framed = {0};
        packet_frame(payload.items, payload.count, &framed);
        uint8_t *victim = &framed.items[1 + random_below(&random, framed.count - 1)];
        uint8_t other = (uint8_t)random_next(&random);
        size_t accepted = 0;
        if ((other ^ *victim) & ~0x20 && other != '$' && other != '#') {
            *victim = other;
            feed(&parser, &framed, &accepted);
        }
        assert_int_equal(accepted, 0);
        VECTOR_FREE(payload);
        VECTOR_FREE(framed);
    }
    VECTOR_FREE(parser.payload);
}

TEST(a_payload_is_bounded)
{
    static const uint8_t zeros[MAX_PAYLOAD + 1];
    PacketParser parser = {0};
    for (size_t size = MAX_PAYLOAD + 1; size >= MAX_PAYLOAD; size--) {
        Bytes framed = {0};
        size_t accepted;
        packet_frame(zeros, size, &framed);
        assert_int_equal(feed(&parser, &framed, &accepted),
                         size > MAX_PAYLOAD ? PACKET_TOO_LONG : PACKET_READY);
        assert_int_equal(parser.payload.count, MAX_PAYLOAD);
        VECTOR_FREE(framed);
    }
    VECTOR_FREE(parser.payload);
}

TEST(fields_stay_inside_the_payload)
{
    uint64_t random = 3;
    for (int round = 0; round < ROUNDS; round++) {
        Bytes payload = random_bytes(&random);
        size_t size = payload.count;
        VECTOR_APPEND(payload, "1111", 4); /* tempts a reader that looks too far */
        Fields fields = {payload.items, size, false};
        for (int field = 0; field < LONGEST; field++) {
            uint64_t kind = random_below(&random, 4);
            bool was_malformed = fields.is_malformed;
            if (kind == 0)
                fields_number(&fields);
            else if (kind == 1)
                fields_thread(&fields);
            else if (kind == 2)
                free(fields_text(&fields));
            else
                fields_skip(&fields, random_below(&random, 2) ? "," : "11");
            assert_true(fields.left <= size && fields.next + fields.left == payload.items + size);
            assert_true(fields.is_malformed || !was_malformed);
        }
        VECTOR_FREE(payload);
    }
}

TEST(numbers_come_back_or_overflow)
{
    uint64_t random = 4;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t value = random_next(&random) >> random_below(&random, 64);
        char text[64];
        int length = snprintf(text, sizeof text, "p1.%lx,%lX0", value, value);
        Fields fields = {(const uint8_t *)text, (size_t)length, false};
        assert_int_equal(fields_thread(&fields), value);
        fields_expect(&fields, ",");
        assert_int_equal(fields_number(&fields), value << 4);
        assert_int_equal(fields_end(&fields), value >> 60 == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_known_packet),
                                       cmocka_unit_test(any_payload_arrives_whole_after_any_noise),
                                       cmocka_unit_test(one_changed_byte_is_noticed),
                                       cmocka_unit_test(a_payload_is_bounded),
                                       cmocka_unit_test(fields_stay_inside_the_payload),
                                       cmocka_unit_test(numbers_come_back_or_overflow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
