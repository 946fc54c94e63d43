/* The container: a magic line and a version, then frames. Each frame has a checksummed head, so
 * a reader can tell a cut file from a damaged one and can step over frames without reading them. */
#ifndef TRACE_FRAME_H
#define TRACE_FRAME_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

#define TRACE_MAGIC "REPRISE\n"
enum { TRACE_VERSION = 2, FRAME_MAX_SIZE = 16 << 20 };

typedef enum {
    FRAME_RECORDS,
    FRAME_FILE_RECORDS, /* only version 1 has these */
    FRAME_FILE_PART,
    FRAME_SKIM
} FrameKind;

/* The structures are little-endian and have no padding. */
typedef struct {
    char magic[8];
    uint32_t version;
} TracePreamble;

typedef struct {
    uint64_t events_before;
    uint32_t kind;
    uint32_t stored_size;
    uint32_t plain_size;
    uint32_t checksum;
} FrameHead;

/* Opens a FRAME_FILE_PART. What follows it is the same in any trace, so it can be kept. */
typedef struct {
    uint64_t file;
    uint64_t offset;
    uint64_t checksum;
} PartHead;

static inline uint64_t part_checksum(const PartHead *head, uint64_t hash_of_contents)
{
    return htole64(XXH3_64bits_withSeed(head, offsetof(PartHead, checksum), hash_of_contents));
}

/* The frame's place in the file seeds the checksum, so a lost or repeated frame is noticed. */
static inline uint32_t frame_head_checksum(const FrameHead *head, uint64_t file_offset)
{
    return htole32(XXH32(head, offsetof(FrameHead, checksum), (uint32_t)file_offset));
}

#endif
