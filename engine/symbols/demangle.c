/* C++ names. The C++ library is loaded at the first of them: most runs name nothing, and each of a
 * hunt's runs is a fork of ours, which the library's mappings would make slower. */
#include "engine/symbols/demangle.h"

#include "base/base.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char *Demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Null on a machine without the library: a mangled name is better than a lost trace. */
static Demangler *demangler(void)
{
    static void *library;
    if (!library)
        library = dlopen("libstdc++.so.6", RTLD_LAZY);
    return library ? (Demangler *)dlsym(library, "__cxa_demangle") : NULL;
}

/* The parameters are the last pair of parentheses. */
static void drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (at && strstr(at, "::")) /* a name inside a function or an anonymous namespace */
        return;
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = '\0';
            return;
        }
    }
}

void demangle(const char *symbol, char *name, size_t size)
{
    char *bare = format_text("%.*s", (int)strcspn(symbol, "@"), symbol);
    Demangler *function = strncmp(bare, "_Z", 2) == 0 ? demangler() : NULL;
    char *plain = function ? function(bare, NULL, NULL, NULL) : NULL;
    if (plain)
        drop_parameters(plain);
    snprintf(name, size, "%s", plain ? plain : bare);
    free(plain);
    free(bare);
}
