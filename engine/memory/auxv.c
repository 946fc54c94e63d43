/* The auxiliary vector, which tells a debugger where the program is. The program may overwrite it,
 * so a copy is kept from its start. */
#include "engine/memory/space.h"

#include <elf.h>

/* From the stack pointer up: argc, two lists that each end in null, and then the vector. */
void space_keep_auxv(Space *space, uint64_t stack)
{
    uint64_t entry[2];
    uint64_t address = stack + sizeof *entry;
    for (int lists = 2; lists && space_read(space, address, entry, sizeof *entry);
         address += sizeof *entry)
        lists -= !entry[0];
    Auxv *auxv = &space->auxv;
    for (auxv->count = 0;
         auxv->count < MAX_AUXV_WORDS && space_read(space, address, entry, sizeof entry);
         address += sizeof entry) {
        memcpy(auxv->words + auxv->count, entry, sizeof entry);
        auxv->count += COUNT_OF(entry);
        if (entry[0] == AT_NULL)
            break;
    }
}

uint64_t space_auxv_value(const Space *space, uint64_t type)
{
    for (size_t i = 0; i < space->auxv.count; i += 2)
        if (space->auxv.words[i] == type)
            return space->auxv.words[i + 1];
    return 0;
}

const MappedFile *space_executable(const Space *space)
{
    return file_at(space, space_auxv_value(space, AT_ENTRY));
}
