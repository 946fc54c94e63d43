/* Stores and a load of different widths: a slot holds an odd token until it is resolved to a
 * pointer. The resolver writes it as two 32-bit halves, and a watcher loads all 64 bits.
 *
 * Depth 2: the store of the low half comes before the load, and the load before the store of the
 * high half. The watcher follows half a pointer. SIGSEGV. */
#include "race.h"

enum { UNRESOLVED = 1, LOW = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, HIGH = !LOW };

static volatile union {
    uint64_t whole;
    uint32_t halves[2];
} slot = {UNRESOLVED};

static void resolve(const long *field)
{
    uint64_t address = (uintptr_t)field;
    slot.halves[LOW] = (uint32_t)address;
    race_window(200);
    slot.halves[HIGH] = address >> 32;
}

static void *watch(void *unused)
{
    race_window(50);
    for (int round = 0; round < 3; round++) {
        uint64_t value = slot.whole;
        race_work(value == UNRESOLVED ? 100000 : *(const long *)(uintptr_t)value);
    }
    return unused;
}

int main(void)
{
    long field = 1000; /* On the stack, so that the high half of its address is not zero. */
    pthread_t watcher = race_start(watch, NULL);
    race_work(150000);
    resolve(&field);
    pthread_join(watcher, NULL);
    return 0;
}
