/* The ELF files that a process has mapped, read from the engine's copies and from nowhere else. */
#ifndef ENGINE_SYMBOLS_MODULES_H
#define ENGINE_SYMBOLS_MODULES_H

#include "engine/symbols/peek.h"
#include "trace/place.h"

typedef struct ElfFile ElfFile;
typedef VECTOR(ElfFile *) ElfFiles;

/* A file at the address where one process has it. */
typedef struct {
    ElfFile *file; /* null if there is none */
    uint64_t bias;
} Module;

/* `files` keeps what has been opened. A module's zeroed data counts as part of it. */
Module module_at(ElfFiles *files, const Space *space, uint64_t address);
void elf_files_free(ElfFiles *files);

/* Names a function or a variable. With `is_return`, it is the one that ends at or after `address`.
 */
Place module_place(Module module, uint64_t address, bool is_return);

/* The next address at which a symbol starts or ends, or else the module does. */
uint64_t module_next_boundary(Module module, uint64_t address);

/* The address of a variable, or 0. */
uint64_t module_lookup(Module module, const char *name);

typedef enum {
    UNWOUND_TO_CALLER,
    UNWOUND_TO_END,
    UNWOUND_SIGNAL_FRAME,
    UNWOUND_WITHOUT_INFORMATION
} Unwound;

/* By the module's call frame information. Only UNWOUND_TO_CALLER sets `caller`. */
Unwound module_unwind(Module module, Peek *peek, const CallFrame *frame, CallFrame *caller);

#endif
