/* Watched memory of one process. Whoever touches it is seen: its own threads, the kernel, and any
 * process that has another view of the same shared memory. */
#ifndef REPLAYER_WATCHES_H
#define REPLAYER_WATCHES_H

#include "arch/debug.h"
#include "replayer/replayer.h"

enum { MAX_WATCH_SIZE = 64 << 10 };

typedef struct {
    Range range;
    unsigned touches; /* TOUCH_* */
} Watch;

typedef struct {
    const Watch *watch;
    Range range;           /* the part of it that was touched */
    uint64_t width;        /* of the whole access */
    const uint8_t *before; /* null if the memory could not be read */
    const uint8_t *after;
    uint64_t event;
    const Thread *thread;       /* null if a mapped file was changed */
    const Registers *registers; /* its own, from before */
    const char *kernel_action;  /* null for an instruction of the program's */
} Touch;

typedef struct {
    uint64_t process;
    VECTOR(Watch) list;
    void (*report)(void *context, const Touch *touch);
    void *context;
} Watches;

/* Null if these bytes can be watched; else why not. They need not be mapped. */
const char *watch_refusal(uint64_t address, uint64_t size);

/* Makes the running thread pause wherever it might touch something that is watched. */
void watches_arm(const Watches *watches, const Replay *replay);

/* As replay_step and replay_next_turn, with a report of each touch. */
void watches_step(const Watches *watches, Replay *replay);
void watches_next_turn(const Watches *watches, Replay *replay);

#endif
