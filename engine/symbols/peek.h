/* Many small reads of a stopped process's memory. What cannot be read is zeros, so a walk through
 * corrupt structures ends at a null pointer and needs no other error path. */
#ifndef ENGINE_SYMBOLS_PEEK_H
#define ENGINE_SYMBOLS_PEEK_H

#include "arch/frames.h"
#include "engine/memory/space.h"

enum { PEEK_BLOCK_SIZE = 1024, PEEK_BLOCKS = 256 };

typedef struct {
    const Space *space;
    uint64_t tags[PEEK_BLOCKS]; /* each block's last address, so that 0 is none */
    uint8_t blocks[PEEK_BLOCKS][PEEK_BLOCK_SIZE];
} Peek;

/* Forgets what has been read: the program may have run since. */
void peek_begin(Peek *peek, const Space *space);
void peek_bytes(Peek *peek, uint64_t address, void *bytes, size_t size);

/* An unsigned number of 1, 2, 4 or 8 bytes. */
uint64_t peek_number(Peek *peek, uint64_t address, size_t width);
uint64_t peek_word(Peek *peek, uint64_t address);

/* A C string, cut to fit. */
void peek_text(Peek *peek, uint64_t address, char *text, size_t size);
FrameMemory peek_as_frame_memory(Peek *peek);

#endif
