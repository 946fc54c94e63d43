/* The syntax of gdb's remote protocol: `$payload#checksum`, and the fields of a payload. Pure, and
 * safe on any bytes. */
#ifndef REPLAYER_GDB_PACKET_H
#define REPLAYER_GDB_PACKET_H

#include "base/vector.h"

enum { MAX_PAYLOAD = 128 << 10 };

typedef enum {
    PACKET_NONE, /* not yet */
    PACKET_READY,
    PACKET_CORRUPT,
    PACKET_TOO_LONG,
    PACKET_INTERRUPT,
    PACKET_RESEND
} PacketEvent;

/* Starts as zeros. */
typedef struct {
    enum { BETWEEN_PACKETS, IN_PAYLOAD, IN_ESCAPE, IN_CHECKSUM, IN_LAST_DIGIT } state;
    uint8_t sum;
    bool is_corrupt;
    bool is_too_long;
    Bytes payload; /* after PACKET_READY, with its escapes undone */
} PacketParser;

PacketEvent packet_feed(PacketParser *parser, uint8_t byte);

/* Appends a whole packet. */
void packet_frame(const void *payload, size_t size, Bytes *out);

/* What is left of a payload. A field that is not as expected sets `is_malformed`, for good. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool is_malformed;
} Fields;

/* Moves past `text` if it comes next. Only `expect` minds if it does not. */
bool fields_skip(Fields *fields, const char *text);
void fields_expect(Fields *fields, const char *text);
uint64_t fields_number(Fields *fields);

/* `TID` or `pPID.TID`. Gives 0 for any thread and for all. */
uint64_t fields_thread(Fields *fields);

/* Text in hexadecimal, as a new string. */
char *fields_text(Fields *fields);

/* Whether everything was as expected, with nothing left over. */
bool fields_end(Fields *fields);

#endif
