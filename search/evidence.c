/* After k failures in m runs the rate has a Beta(k + 1, m - k + 1) distribution. Under it, n runs
 * are all clean with the chance C(m + 1, k + 1) / C(m + n + 1, k + 1). */
#include "search/evidence.h"

double evidence_confidence(Rate measured, uint64_t clean_runs)
{
    if (!measured.failures || measured.failures > measured.runs)
        return 0;
    double by_luck = 1;
    for (uint64_t i = 0; i <= measured.failures; i++) {
        double term = (double)(measured.runs + 1 - i);
        by_luck *= term / (term + (double)clean_runs);
    }
    return 1 - by_luck;
}

uint64_t evidence_runs_needed(Rate measured, double confidence)
{
    enum { RULE_OF_THREE = 3, MOST_FAILURES = 1 << 16 };
    if (!measured.failures || measured.failures > smaller(measured.runs, MOST_FAILURES) ||
        measured.runs > UINT32_MAX)
        return NEVER;
    uint64_t low = (RULE_OF_THREE * measured.runs + measured.failures - 1) / measured.failures;
    for (uint64_t high = low << 16; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (evidence_confidence(measured, middle) >= confidence)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
