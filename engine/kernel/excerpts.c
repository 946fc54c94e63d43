/* A trace holds no output, because replay makes it again. But a timeline is drawn without a replay,
 * and is hard to read without the program's last words, so a run that fails stores those. */
#include "engine/kernel/model.h"

void excerpts_note(Kernel *kernel, uint64_t thread, const void *bytes, size_t size)
{
    Excerpt *excerpt = &kernel->excerpts[kernel->outputs % MOST_EXCERPTS];
    *excerpt = (Excerpt){kernel->outputs++, thread, ""};
    memcpy(excerpt->text, bytes, smaller(size, sizeof excerpt->text - 1));
}

void excerpts_store(Kernel *kernel)
{
    for (uint64_t i = kernel->outputs - smaller(kernel->outputs, MOST_EXCERPTS);
         i < kernel->outputs; i++) {
        const Excerpt *excerpt = &kernel->excerpts[i % MOST_EXCERPTS];
        journal(kernel, &(Record){.kind = RECORD_EXCERPT,
                                  .thread = excerpt->thread,
                                  .value = excerpt->output,
                                  .data = excerpt->text,
                                  .size = strlen(excerpt->text)});
    }
}
