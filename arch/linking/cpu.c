/* The program learns of the processor's features from its auxiliary vector, and sees only those
 * that the ISA's table names. */
#include "arch/linking/port.h"

#include <sys/auxv.h>

void arch_cpu_probe(CpuModel *cpu)
{
    *cpu = (CpuModel){{getauxval(AT_HWCAP), getauxval(AT_HWCAP2)}};
    probe_own_features(cpu);
    for (size_t word = 0; word < FEATURE_WORDS; word++)
        for (size_t bit = 0; bit < 64; bit++)
            if (!feature_names[word][bit])
                cpu->features[word] &= ~((uint64_t)1 << bit);
}

const char *arch_cpu_missing_feature(const CpuModel *cpu)
{
    CpuModel host;
    arch_cpu_probe(&host);
    for (size_t word = 0; word < FEATURE_WORDS; word++) {
        uint64_t missing = cpu->features[word] & ~host.features[word];
        const char *name = missing ? feature_names[word][__builtin_ctzl(missing)] : NULL;
        if (missing)
            return name ? name : "a feature that only a later Reprise knows";
    }
    return NULL;
}

bool arch_cpu_same_vendor(const CpuModel *cpu)
{
    (void)cpu;
    return true;
}

uint64_t arch_auxv_value(const CpuModel *cpu, uint64_t type, uint64_t value)
{
    enum { THIRD_HWCAP = 29, FOURTH_HWCAP = 30 };
    if (type == AT_HWCAP || type == AT_HWCAP2)
        return cpu->features[type == AT_HWCAP2];
    if (type == AT_MINSIGSTKSZ)
        return ARCH_MAX_SIGNAL_FRAME + ARCH_RED_ZONE;
    return type == THIRD_HWCAP || type == FOURTH_HWCAP ? 0 : value;
}
