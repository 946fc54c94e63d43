/* The names that HotSpot and OpenJ9 give their threads, as the kernel cuts them to 15 bytes. */
#include "engine/roles.h"

#include "base/base.h"

#include <string.h>

Role role_of_thread(const char *name)
{
    static const struct {
        const char *prefix;
        Role role;
    } roles[] = {
        {"JFR Thread Samp", ROLE_SAMPLER},  {"JFR Sampler", ROLE_SAMPLER},
        {"JIT Sampler", ROLE_SAMPLER},      {"C1 CompilerThre", ROLE_COMPILER},
        {"C2 CompilerThre", ROLE_COMPILER}, {"JIT Compilation", ROLE_COMPILER},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strncmp(name, roles[i].prefix, strlen(roles[i].prefix)) == 0)
            return roles[i].role;
    return ROLE_NONE;
}
