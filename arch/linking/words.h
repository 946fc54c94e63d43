/* What the two ISAs with 32-bit instructions and stolen registers assemble alike. */
#ifndef ARCH_LINKING_WORDS_H
#define ARCH_LINKING_WORDS_H

#include "arch/linking/emit.h"

/* Each assemble.h defines these two. */
static inline uint32_t encode_jump(int64_t distance);
static inline void put_slot_access(Emitter *emitter, unsigned reg, unsigned base, uint32_t slot,
                                   unsigned touches);

static inline void put_bits(Emitter *emitter, uint64_t bits, size_t length)
{
    (void)length;
    put32(emitter, (uint32_t)bits);
}

static inline void put_load(Emitter *emitter, unsigned reg, uint32_t slot)
{
    put_slot_access(emitter, reg, REGISTER_BASE, slot, TOUCH_READ);
}

static inline void write_jump(uint8_t *site, int64_t distance)
{
    uint32_t word = encode_jump(distance);
    memcpy(site, &word, sizeof word);
}

static inline void put_jump(Emitter *emitter, uint64_t address)
{
    put32(emitter, encode_jump(distance_to(emitter, address)));
}

/* A short branch, to be given its destination by `aim` or `land`. */
static inline uint32_t put_branch(Emitter *emitter, uint32_t word)
{
    put32(emitter, word);
    return emitter->size - (uint32_t)sizeof word;
}

static inline void add_bits(Emitter *emitter, uint32_t at, uint32_t bits)
{
    uint32_t word;
    memcpy(&word, emitter->bytes + at, sizeof word);
    word |= bits;
    memcpy(emitter->bytes + at, &word, sizeof word);
}

#endif
