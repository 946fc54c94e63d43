/* The moves that policies are made of. */
#include "scheduler/policy.h"

enum {
    LONG_TURN_TICKS = 200000,
    SHORT_TURN_BITS = 17,
    MAX_INSTRUCTIONS = 32,
    HINTS_PER_TURN = 4,
    CALL_BITS = 4,
    TIMEOUT_BITS = 5,
    HOLD_TURN_BITS = 9,
    PATIENT_HOLD_TURNS = 2048
};

#define LONGEST_STARVATION (64 * MILLISECOND)
/* A compiler never waits much longer than this, or the program would stay in the interpreter. */
#define SHORT_STARVATION MILLISECOND

unsigned temper_of(const Scheduler *scheduler, unsigned trait)
{
    return scheduler->temper >> trait * 4 & 7;
}

bool happens(Scheduler *scheduler, unsigned trait)
{
    return random_below(&scheduler->random, (uint64_t)2 << temper_of(scheduler, trait)) == 0;
}

bool may_happen(Scheduler *scheduler, unsigned trait)
{
    return scheduler->temper >> trait * 4 & 8 && happens(scheduler, trait);
}

void enqueue(Scheduler *scheduler, Candidate candidate)
{
    candidate.since = scheduler->busy_time;
    VECTOR_PUSH(scheduler->ready, candidate);
}

Hold *hold_back(Scheduler *scheduler, Candidate candidate)
{
    uint64_t *random = &scheduler->random;
    bool is_patient = random_below(random, 3) < temper_of(scheduler, TRAIT_PATIENCE);
    Hold hold = {.candidate = candidate};
    hold.turns_left = is_patient ? PATIENT_HOLD_TURNS : random_magnitude(random, HOLD_TURN_BITS);
    hold.timeouts_left = random_below(random, 4) ? random_magnitude(random, TIMEOUT_BITS) : 0;
    VECTOR_PUSH(scheduler->holds, hold);
    return &VECTOR_LAST(scheduler->holds);
}

void perhaps_pause(Scheduler *scheduler)
{
    scheduler->is_paused |= may_happen(scheduler, TRAIT_PAUSES);
}

void draw_turn(Scheduler *scheduler, Turn *turn)
{
    uint64_t *random = &scheduler->random;
    turn->is_cut_short = may_happen(scheduler, TRAIT_SHORT_TURNS);
    turn->ticks = turn->is_cut_short ? random_magnitude(random, SHORT_TURN_BITS)
                                     : LONG_TURN_TICKS / 2 + random_below(random, LONG_TURN_TICKS);
    turn->instructions = random_below(random, MAX_INSTRUCTIONS);
    turn->hints = HINTS_PER_TURN;
    turn->calls =
        may_happen(scheduler, TRAIT_CALLS) ? (uint32_t)random_magnitude(random, CALL_BITS) : 0;
    turn->ends_in_sample = happens(scheduler, TRAIT_SAMPLES);
}

uint64_t rank_of(const Scheduler *scheduler, int32_t thread)
{
    return random_mix(scheduler->ranking, (uint64_t)thread) / 2 + RECENT_DEMOTIONS + 1;
}

size_t most_urgent(Scheduler *scheduler)
{
    const Candidate *ready = scheduler->ready.items;
    /* Whoever keeps the others out may be spinning for them, and will then do so again. */
    uint64_t patience =
        larger(LONGEST_STARVATION >> smaller(scheduler->rescues, 16), SHORT_STARVATION);
    size_t best = 0;
    for (size_t i = 0; i < scheduler->ready.count; i++) {
        if (scheduler->busy_time - ready[i].since >
            (ready[i].is_compiler ? 2 * SHORT_STARVATION : patience)) {
            scheduler->rescues += !ready[i].is_compiler;
            return i;
        }
        if ((ready[i].is_compiler ? 0 : ready[i].priority) >
            (ready[best].is_compiler ? 0 : ready[best].priority))
            best = i;
    }
    return best;
}
