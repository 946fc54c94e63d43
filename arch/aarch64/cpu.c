/* The features that the program may see, by the kernel's bits (asm/hwcap.h). */
#include "arch/linking/port.h"

const char *const feature_names[FEATURE_WORDS][64] = {
    {"fp",
     "asimd",
     [3] = "aes",
     "pmull",
     "sha1",
     "sha2",
     "crc32",
     "atomics",
     "fphp",
     "asimdhp",
     [12] = "asimdrdm",
     "jscvt",
     "fcma",
     "lrcpc",
     [17] = "sha3",
     "sm3",
     "sm4",
     "asimddp",
     "sha512",
     [23] = "asimdfhm",
     [25] = "uscat",
     "ilrcpc",
     "flagm"},
    {[7] = "flagm2", "frint", [13] = "i8mm", "bf16"}};

void probe_own_features(CpuModel *host)
{
    enum { FP_AND_ASIMD = 3 };
    if ((host->features[0] & FP_AND_ASIMD) != FP_AND_ASIMD)
        fail("this processor lacks Advanced SIMD, which Reprise needs");
}
