/* A direct-mapped cache in front of space_read. No block crosses a page. */
#include "engine/symbols/peek.h"

void peek_begin(Peek *peek, const Space *space)
{
    peek->space = space;
    memset(peek->tags, 0, sizeof peek->tags);
}

static const uint8_t *cached(Peek *peek, uint64_t address)
{
    size_t slot = address / PEEK_BLOCK_SIZE % PEEK_BLOCKS;
    uint64_t tag = address | (PEEK_BLOCK_SIZE - 1);
    uint8_t *block = peek->blocks[slot];
    if (peek->tags[slot] != tag &&
        !space_read(peek->space, align_down(address, PEEK_BLOCK_SIZE), block, PEEK_BLOCK_SIZE))
        memset(block, 0, PEEK_BLOCK_SIZE);
    peek->tags[slot] = tag;
    return block + address % PEEK_BLOCK_SIZE;
}

void peek_bytes(Peek *peek, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = smaller(size - done, PEEK_BLOCK_SIZE - (address + done) % PEEK_BLOCK_SIZE);
        memcpy((uint8_t *)bytes + done, cached(peek, address + done), part);
    }
}

uint64_t peek_number(Peek *peek, uint64_t address, size_t width)
{
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } number = {.eight = 0};
    peek_bytes(peek, address, &number, smaller(width, sizeof number));
    return width == 1   ? number.one
           : width == 2 ? number.two
           : width == 4 ? number.four
                        : number.eight;
}

uint64_t peek_word(Peek *peek, uint64_t address)
{
    return peek_number(peek, address, sizeof(uint64_t));
}

void peek_text(Peek *peek, uint64_t address, char *text, size_t size)
{
    size_t length = 0;
    while (length + 1 < size && (text[length] = (char)*cached(peek, address + length)))
        length++;
    text[length] = '\0';
}

static uint64_t number_for_frames(void *peek, uint64_t address, size_t width)
{
    return peek_number(peek, address, width);
}

FrameMemory peek_as_frame_memory(Peek *peek)
{
    return (FrameMemory){number_for_frames, peek};
}
