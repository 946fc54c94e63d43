/* The container: a magic line and a version, then frames. Each frame has a checksummed head, so
 * a reader can tell a cut file from a damaged one and can step over frames without reading them. */
#ifndef TRACE_FRAME_H
#define TRACE_FRAME_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

#define TRACE_MAGIC "REPRISE\n"
enum { TRACE_VERSION = 1, FRAME_MAX_SIZE = 16 << 20 };

typedef enum { FRAME_RECORDS, FRAME_FILE_DATA } FrameKind;

/* Both structures are little-endian and have no padding. */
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

/* The frame's place in the file seeds the checksum, so a lost or repeated frame is noticed. */
static inline uint32_t frame_head_checksum(const FrameHead *head, uint64_t file_offset)
{
    return htole32(XXH32(head, offsetof(FrameHead, checksum), (uint32_t)file_offset));
}

#endif
