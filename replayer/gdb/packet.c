/* The parser takes a byte at a time, so it does not matter how a packet is split on its way. */
#include "replayer/gdb/packet.h"

#include <ctype.h>
#include <stdio.h>

enum { ESCAPE = '}', ESCAPE_FLIP = 0x20, CONTROL_C = 3 };

static uint8_t digit_value(uint8_t digit)
{
    return (uint8_t)(isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
}

static void take_payload(PacketParser *parser, uint8_t byte)
{
    bool is_escaped = parser->state == IN_ESCAPE;
    if (byte == '#') {
        parser->is_corrupt = is_escaped;
        parser->state = IN_CHECKSUM;
        return;
    }
    parser->sum += byte;
    parser->state = byte == ESCAPE && !is_escaped ? IN_ESCAPE : IN_PAYLOAD;
    if (parser->state == IN_ESCAPE)
        return;
    parser->is_too_long |= parser->payload.count == MAX_PAYLOAD;
    if (!parser->is_too_long)
        VECTOR_PUSH(parser->payload, is_escaped ? byte ^ ESCAPE_FLIP : byte);
}

static PacketEvent take_checksum(PacketParser *parser, uint8_t byte)
{
    bool is_last = parser->state == IN_LAST_DIGIT;
    uint8_t expected = is_last ? parser->sum & 15 : parser->sum >> 4;
    parser->is_corrupt |= !isxdigit(byte) || digit_value(byte) != expected;
    parser->state = is_last ? BETWEEN_PACKETS : IN_LAST_DIGIT;
    if (!is_last)
        return PACKET_NONE;
    return parser->is_corrupt    ? PACKET_CORRUPT
           : parser->is_too_long ? PACKET_TOO_LONG
                                 : PACKET_READY;
}

PacketEvent packet_feed(PacketParser *parser, uint8_t byte)
{
    if (byte == '$') { /* never part of a packet, so one that was cut short costs only itself */
        *parser = (PacketParser){.state = IN_PAYLOAD, .payload = parser->payload};
        parser->payload.count = 0;
    } else if (parser->state == BETWEEN_PACKETS) {
        return byte == CONTROL_C ? PACKET_INTERRUPT : byte == '-' ? PACKET_RESEND : PACKET_NONE;
    } else if (parser->state >= IN_CHECKSUM) {
        return take_checksum(parser, byte);
    } else {
        take_payload(parser, byte);
    }
    return PACKET_NONE;
}

void packet_frame(const void *payload, size_t size, Bytes *out)
{
    size_t start = out->count;
    VECTOR_SPLICE(*out, start, 0, 2 * size + sizeof "$#00");
    uint8_t *next = out->items + start;
    uint8_t sum = 0;
    *next++ = '$';
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = ((const uint8_t *)payload)[i];
        if (byte == '$' || byte == '#' || byte == ESCAPE || byte == '*') { /* a star would repeat */
            sum += *next++ = ESCAPE;
            byte ^= ESCAPE_FLIP;
        }
        sum += *next++ = byte;
    }
    next += snprintf((char *)next, sizeof "#00", "#%02x", sum);
    out->count = (size_t)(next - out->items);
}

static void pass(Fields *fields, size_t count)
{
    fields->next += count;
    fields->left -= count;
}

bool fields_skip(Fields *fields, const char *text)
{
    size_t length = strlen(text);
    if (!length || length > fields->left || memcmp(fields->next, text, length) != 0)
        return false;
    pass(fields, length);
    return true;
}

void fields_expect(Fields *fields, const char *text)
{
    fields->is_malformed |= !fields_skip(fields, text);
}

static bool has_digit(const Fields *fields, size_t index)
{
    return index < fields->left && isxdigit(fields->next[index]);
}

uint64_t fields_number(Fields *fields)
{
    uint64_t value = 0;
    fields->is_malformed |= !has_digit(fields, 0);
    for (; has_digit(fields, 0); pass(fields, 1)) {
        fields->is_malformed |= value >> 60 != 0;
        value = value << 4 | digit_value(*fields->next);
    }
    return value;
}

static uint64_t id_or_all(Fields *fields)
{
    return fields_skip(fields, "-1") ? 0 : fields_number(fields);
}

uint64_t fields_thread(Fields *fields)
{
    if (!fields_skip(fields, "p"))
        return id_or_all(fields);
    id_or_all(fields);
    return fields_skip(fields, ".") ? id_or_all(fields) : 0;
}

char *fields_text(Fields *fields)
{
    char *text = allocate_zeroed(fields->left / 2 + 1);
    for (char *next = text; has_digit(fields, 0) && has_digit(fields, 1); pass(fields, 2)) {
        *next = (char)(digit_value(fields->next[0]) << 4 | digit_value(fields->next[1]));
        fields->is_malformed |= !*next++;
    }
    return text;
}

bool fields_end(Fields *fields)
{
    fields->is_malformed |= fields->left != 0;
    return !fields->is_malformed;
}
