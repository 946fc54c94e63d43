/* Wires count the running thread's visits to the spots of a schedule, and stop it at the ones that
 * the tracer asks for. A run that has them makes no survey, so they take its part of the window.
 * Freestanding. */
#ifndef ARCH_WIRES_H
#define ARCH_WIRES_H

#include "arch/window.h"

#define WINDOW_WIRES WINDOW_ACCESSES

enum { MAX_SPOTS = 2048, NO_SPOT = MAX_SPOTS, WIRE_CHAINS = 1 << 13, MAX_WIRES = 1 << 20 };

enum { METHOD_NAME_BITS = 1 << 16 };

/* The offsets that lead from one of HotSpot's methods to its name. */
typedef struct {
    uint64_t constant_part, pool, name_index, pool_entries, symbol_length, symbol_body;
} MethodLayout;

/* The wires that are laid together for one key hide the earlier ones: code is replaced. */
typedef struct {
    uint64_t key; /* a pc, a bytecode's address, or that of a method which has its wires */
    uint32_t next;
    uint16_t spot;
    bool is_last;
} Wire;

typedef struct {
    uint64_t interpreter_start; /* of HotSpot's, where only the dispatches have probes */
    uint64_t interpreter_size;
    MethodLayout layout;
    uint64_t last_method;
    uint64_t new_method; /* the thread has stopped because this one may need wires */
    uint8_t method_names[METHOD_NAME_BITS / 8];
    uint64_t visits[MAX_SPOTS];
    uint64_t stop_at[MAX_SPOTS];
    uint32_t count;
    uint32_t chains[WIRE_CHAINS];
    Wire wires[MAX_WIRES]; /* the first is not used */
} Wires;

_Static_assert(WINDOW_WIRES + sizeof(Wires) <= WINDOW_FACTS, "the wires must fit");

static inline uint32_t wire_chain(uint64_t key)
{
    return (uint32_t)(site_hash(key, 0) >> 40) % WIRE_CHAINS;
}

static inline uint32_t method_name_bit(const uint8_t *name, uint64_t length)
{
    uint32_t hash = 0;
    for (uint64_t i = 0; i < length; i++)
        hash = hash * 31 + name[i];
    return hash % METHOD_NAME_BITS;
}

/* In the runtime, at a probe: false to stop. */
bool runtime_cross_wires(void);

#endif
