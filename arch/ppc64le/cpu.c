/* The features that the program may see, by the kernel's bits (asm/cputable.h). */
#include "arch/linking/port.h"

enum { ISA_2_07 = 31 };

const char *const feature_names[FEATURE_WORDS][64] = {
    {[1] = "true_le",
     [7] = "vsx",
     "arch_2_06",
     [10] = "dfp",
     [12] = "arch_2_05",
     "ic_snoop",
     [26] = "mmu",
     "fpu",
     "altivec",
     [30] = "ppc64",
     "ppc32"},
    {[22] = "ieee128", "arch_3_00", [25] = "vcrypto", [27] = "isel", [ISA_2_07] = "arch_2_07"}};

void probe_own_features(CpuModel *host)
{
    if (!(host->features[1] >> ISA_2_07 & 1))
        fail("this processor is older than POWER8, which Reprise needs");
}
