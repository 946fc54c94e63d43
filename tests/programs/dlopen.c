/* Two libraries take turns at one address, so a translation that outlives dlclose gives the wrong
 * answer. They lie beside this program. */
#include "check.h"

#include <dlfcn.h>

int main(void)
{
    for (int i = 0; i < 10; i++) {
        void *library = dlopen(i % 2 == 0 ? "$ORIGIN/plugin1.so" : "$ORIGIN/plugin2.so", RTLD_NOW);
        CHECK(library != NULL);
        int (*plugin_number)(void) = (int (*)(void))dlsym(library, "plugin_number");
        CHECK_EQ(plugin_number(), i % 2 + 1);
        CHECK_OK(dlclose(library));
    }
    return passed("libraries are loaded and unloaded");
}
