/* Appending to a translation. */
#ifndef ARCH_COMMON_EMIT_H
#define ARCH_COMMON_EMIT_H

#include "arch/arch.h"

static inline uint32_t here(const Emitter *emitter)
{
    return emitter->origin + emitter->size;
}

static inline void put(Emitter *emitter, const void *bytes, size_t size)
{
    memcpy(emitter->bytes + emitter->size, bytes, size);
    emitter->size += (uint32_t)size;
}

static inline void put32(Emitter *emitter, uint32_t value)
{
    put(emitter, &value, sizeof value);
}

static inline void mark(Emitter *emitter, Mark state)
{
    if (here(emitter) <= emitter->probe)
        emitter->at_probe = state;
}

#endif
