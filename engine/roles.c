/* The names that HotSpot and OpenJ9 give their threads, as the kernel cuts them to 15 bytes. */
#include "engine/roles.h"

#include "base/base.h"

static const char *const samplers[] = {"JFR Thread Samp", "JFR Sampler", "JIT Sampler",
                                       "JIT-Sampler", NULL};
static const char *const compilers[] = {"C1 CompilerThre", "C2 CompilerThre", "JIT Compilation",
                                        NULL};

/* clang-format off */
static const char *const housekeepers[] = {
    /* Both JVMs */
    "Common-Cleaner", "Finalizer",
    /* HotSpot */
    "VM Thread", "VM Periodic Tas", "Reference Handl", "Signal Dispatch", "Service Thread",
    "Monitor Deflati", "Sweeper thread", "Notification Th", "Attach Listener", "StringDedup",
    "GC Thread#", "G1 ", "Shenandoah", "ZDirector", "ZDriver", "ZStat", "ZUncommitter", "ZUnmapper",
    "ZWorker", "XDirector", "XDriver", "XStat", "XUncommitter", "XUnmapper", "XWorker",
    "RuntimeWorker#", "JFR ",
    /* OpenJ9 */
    "Signal Reporter", "JIT Diagnostic", "JIT IProfiler", "IProfiler", "GC Worker", "Dedicated GC",
    "Concurrent Mark", "Attach API", "file lock watch", "VM Runtime Stat", NULL};
/* clang-format on */

Role role_of_thread(const char *name)
{
    static const char *const *const prefixes[] = {
        [ROLE_SAMPLER] = samplers, [ROLE_COMPILER] = compilers, [ROLE_HOUSEKEEPER] = housekeepers};
    for (size_t role = ROLE_SAMPLER; role < COUNT_OF(prefixes); role++)
        if (starts_with_any(name, prefixes[role]))
            return (Role)role;
    return ROLE_NONE;
}
