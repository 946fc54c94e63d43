/* The features that the program may see: by the kernel's bits, and by stfle's. Those of z14 and
 * z15 by which HotSpot tells the model stay hidden, since it expects their ciphers with them. */
#include "arch/linking/port.h"

enum { HWCAP_VECTORS = 11 };

#define FACILITY(number) [FIRST_FACILITY_WORD + (number) / 64][63 - (number) % 64]

const char *const feature_names[FEATURE_WORDS][64] = {
    {"esan3", "zarch", "stfle", [4] = "ldisp", "eimm", "dfp", [8] = "etf3eh",
     "highgprs", [HWCAP_VECTORS] = "vx", "vxd", "vxe", [15] = "vxe2", "vxp"},
    FACILITY(0) = "N3 instructions",
    FACILITY(1) = "z/Architecture",
    FACILITY(2) = "z/Architecture mode",
    FACILITY(7) = "stfle",
    FACILITY(16) = "extended translation 2",
    FACILITY(18) = "long displacements",
    FACILITY(19) = "fast long displacements",
    FACILITY(20) = "HFP multiply and add",
    FACILITY(21) = "extended immediates",
    FACILITY(22) = "extended translation 3",
    FACILITY(23) = "HFP unnormalised",
    FACILITY(24) = "enhanced extended translation 2",
    FACILITY(25) = "stckf",
    FACILITY(26) = "parsing enhancement",
    FACILITY(30) = "enhanced extended translation 3",
    FACILITY(34) = "general instructions extension",
    FACILITY(35) = "exrl",
    FACILITY(37) = "floating-point extension",
    FACILITY(41) = "floating-point support enhancement",
    FACILITY(42) = "DFP",
    FACILITY(43) = "fast DFP",
    FACILITY(44) = "pfpo",
    FACILITY(45) = "distinct operands",
    FACILITY(48) = "DFP zoned conversion",
    FACILITY(49) = "miscellaneous extensions 1",
    FACILITY(52) = "interlocked access 2",
    FACILITY(53) = "load on condition 2",
    FACILITY(80) = "DFP packed conversion",
    FACILITY(129) = "vectors",
    FACILITY(134) = "vector packed decimal",
    FACILITY(135) = "vector enhancements 1",
    FACILITY(148) = "vector enhancements 2",
    FACILITY(152) = "vector packed decimal enhancement"};

void probe_own_features(CpuModel *host)
{
    if (!(host->features[0] >> HWCAP_VECTORS & 1))
        fail("this processor lacks the vector facility of z13, which Reprise needs");
    __asm__ volatile("lghi %%r0, %1\n stfle 0(%0)"
                     :
                     : "a"(host->features + FIRST_FACILITY_WORD), "K"(FACILITY_WORDS - 1)
                     : "r0", "cc", "memory");
}
