#ifndef ENGINE_SYMBOLS_DEMANGLE_H
#define ENGINE_SYMBOLS_DEMANGLE_H

#include <stddef.h>

/* An ELF symbol as its source spells it, without parameters or version, and cut to fit. */
void demangle(const char *symbol, char *name, size_t size);

#endif
