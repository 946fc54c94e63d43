/* The sequential test. A build that has the bug is taken to fail at the rate that was measured on
 * the recorded one. That rate is itself known only from a few runs, so every rate is weighed by how
 * well it explains them, from a flat prior. */
#ifndef SEARCH_EVIDENCE_H
#define SEARCH_EVIDENCE_H

#include "base/base.h"

#define ENOUGH_CONFIDENCE 0.95
#define WANTED_CONFIDENCE 0.99

typedef struct {
    uint64_t failures;
    uint64_t runs;
} Rate;

/* The chance that a build with the bug would have failed in this many runs. */
double evidence_confidence(Rate measured, uint64_t clean_runs);

/* The clean runs that give this confidence: never fewer than 3/p. NEVER if no rate is known. */
uint64_t evidence_runs_needed(Rate measured, double confidence);

#endif
