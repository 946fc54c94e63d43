/* The first thread's stack: arguments, environment and auxiliary vector. It is mapped whole, since
 * a stack that grew on faults would have a size that depends on more than the program. */
#include "engine/kernel/loader.h"

#include <sys/prctl.h>
#include <sys/resource.h>

#define LARGEST_STACK (4 * GIB)
enum { RANDOM_SIZE = 16, AT_FIRST_RSEQ = 27, AT_LAST_RSEQ = 28 };

static bool points_at_text(uint64_t type)
{
    return type == AT_EXECFN || type == AT_PLATFORM || type == AT_BASE_PLATFORM;
}

static char *text_at(const Bytes *stack, uint64_t stack_pointer, uint64_t address)
{
    uint64_t offset = smaller(address - stack_pointer, stack->count);
    return format_text("%.*s", (int)(stack->count - offset), (const char *)stack->items + offset);
}

Invocation invocation_read(const Tracee *tracee)
{
    enum { STEP = 64 << 10 };
    Registers registers;
    arch_ptrace_get(tracee->pid, &registers);
    uint64_t base = arch_stack_pointer(&registers);
    Bytes stack = {0};
    for (size_t got = STEP; got == STEP;) {
        size_t known = stack.count;
        VECTOR_SPLICE(stack, known, 0, STEP);
        got = tracee_read(tracee, base + known, stack.items + known, STEP);
        stack.count = known + got;
    }
    Invocation invocation = {0};
    const uint64_t *word = (const uint64_t *)stack.items + 1;
    const uint64_t *end = (const uint64_t *)stack.items + stack.count / sizeof *word;
    for (; word < end && *word; word++)
        VECTOR_PUSH(invocation.arguments, text_at(&stack, base, *word));
    for (word++; word < end && *word; word++)
        VECTOR_PUSH(invocation.environment, text_at(&stack, base, *word));
    for (word++; word + 1 < end && *word != AT_NULL; word += 2) {
        /* With no vDSO, clock reads are system calls, which the runtime answers. */
        if (word[0] != AT_SYSINFO_EHDR && word[0] != AT_FIRST_RSEQ && word[0] != AT_LAST_RSEQ)
            VECTOR_PUSH(invocation.auxv, (Elf64_auxv_t){word[0], {word[1]}});
        if (points_at_text(word[0]))
            VECTOR_PUSH(invocation.auxv_texts, text_at(&stack, base, word[1]));
    }
    VECTOR_FREE(stack);
    return invocation;
}

void invocation_free(Invocation *invocation)
{
    strings_free(&invocation->arguments);
    strings_free(&invocation->environment);
    strings_free(&invocation->auxv_texts);
    VECTOR_FREE(invocation->auxv);
}

static void extend_stack(Kernel *kernel, const Task *task, uint64_t least, int protection)
{
    Group *group = task->group;
    struct rlimit limit = {0};
    prlimit(group->real, RLIMIT_STACK, NULL, &limit);
    uint64_t size = align_up(larger(smaller(limit.rlim_cur, LARGEST_STACK), least),
                             kernel->engine->memory.page_size);
    Region more = {
        ARCH_STACK_TOP - size, group->stack_bottom, protection, MAPPING_UNRESERVED, NULL, 0};
    if (range_is_free(group->process->space, (Range){more.start, more.end}) &&
        emit_mapping(kernel, task, &more) == 0)
        group->stack_bottom = more.start;
}

void grow_stack(Kernel *kernel, const Task *task)
{
    const Region *top = region_at(task->group->process->space, ARCH_STACK_TOP - 1);
    if (top)
        extend_stack(kernel, task, 0, top->protection);
}

typedef struct {
    Bytes texts;
    uint64_t texts_at;
    VECTOR(uint64_t) words;
} Layout;

static uint64_t size_of_texts(const Strings *strings)
{
    uint64_t size = 0;
    VECTOR_EACH (text, *strings)
        size += strlen(*text) + 1;
    return size;
}

static uint64_t place(Layout *layout, const void *bytes, size_t size)
{
    VECTOR_APPEND(layout->texts, bytes, size);
    return layout->texts_at + layout->texts.count - size;
}

/* Returns the address just past the last text. */
static uint64_t place_list(Layout *layout, const Strings *strings)
{
    VECTOR_EACH (text, *strings)
        VECTOR_PUSH(layout->words, place(layout, *text, strlen(*text) + 1));
    VECTOR_PUSH(layout->words, 0);
    return layout->texts_at + layout->texts.count;
}

static void place_auxv(Kernel *kernel, Layout *layout, const Invocation *invocation,
                       const Image *image)
{
    uint8_t random[RANDOM_SIZE];
    random_fill(kernel, random, sizeof random);
    const uint64_t ours[] = {[AT_PHDR] = image->program_headers,
                             [AT_BASE] = image->interpreter_base,
                             [AT_ENTRY] = image->entry,
                             [AT_RANDOM] = place(layout, random, sizeof random)};
    size_t texts_used = 0;
    VECTOR_EACH (entry, invocation->auxv) {
        uint64_t type = entry->a_type;
        uint64_t value = arch_auxv_value(&kernel->engine->cpu, type, entry->a_un.a_val);
        if (points_at_text(type)) {
            const char *text = invocation->auxv_texts.items[texts_used++];
            value = place(layout, text, strlen(text) + 1);
        } else if (type < COUNT_OF(ours) && ours[type]) {
            value = ours[type];
        }
        VECTOR_APPEND(layout->words, ((uint64_t[]){type, value}), 2);
    }
    VECTOR_APPEND(layout->words, ((uint64_t[]){AT_NULL, 0}), 2);
}

static void map_signal_return(Kernel *kernel, const Task *task)
{
    static const char code[] = ARCH_SIGNAL_RETURN;
    if (sizeof code == 1)
        return;
    uint64_t page = kernel->engine->memory.page_size;
    emit_mapping(kernel, task,
                 &(Region){SIGNAL_RETURN_ADDRESS, SIGNAL_RETURN_ADDRESS + page,
                           PROT_READ | PROT_WRITE, 0, NULL, 0});
    task_write(kernel, task, SIGNAL_RETURN_ADDRESS, code, sizeof code - 1);
    emit(kernel, &(Record){.kind = RECORD_PROTECT,
                           .thread = (uint64_t)task->id,
                           .memory = {SIGNAL_RETURN_ADDRESS, page, PROT_READ | PROT_EXEC}});
}

uint64_t stack_build(Kernel *kernel, const Task *task, const Invocation *invocation,
                     const Image *image)
{
    Layout layout = {.texts_at = ARCH_STACK_TOP - sizeof(uint64_t) - RANDOM_SIZE -
                                 size_of_texts(&invocation->arguments) -
                                 size_of_texts(&invocation->environment) -
                                 size_of_texts(&invocation->auxv_texts)};
    VECTOR_PUSH(layout.words, invocation->arguments.count);
    uint64_t arguments_end = place_list(&layout, &invocation->arguments);
    uint64_t environment_end = place_list(&layout, &invocation->environment);
    size_t auxv_offset = layout.words.count * sizeof(uint64_t);
    place_auxv(kernel, &layout, invocation, image);
    size_t words_size = layout.words.count * sizeof(uint64_t);
    uint64_t stack_pointer = align_down(layout.texts_at - words_size, 16);

    Group *group = task->group;
    group->stack_bottom = ARCH_STACK_TOP;
    group->stack_start = stack_pointer;
    extend_stack(kernel, task, ARCH_STACK_TOP - stack_pointer + 128 * KIB,
                 PROT_READ | PROT_WRITE | (image->executable_stack ? PROT_EXEC : 0));
    map_signal_return(kernel, task);
    task_write(kernel, task, layout.texts_at, layout.texts.items, layout.texts.count);
    task_write(kernel, task, stack_pointer, layout.words.items, words_size);

    /* For /proc/PID/cmdline, ps and cores. This form of the call needs no privilege. */
    struct prctl_mm_map map = {.start_code = image->start,
                               .end_code = image->end,
                               .start_data = image->end,
                               .end_data = image->end,
                               .start_brk = group->heap_start,
                               .brk = group->heap_start,
                               .start_stack = stack_pointer,
                               .arg_start = layout.texts_at,
                               .arg_end = arguments_end,
                               .env_start = arguments_end,
                               .env_end = environment_end,
                               .auxv = (__u64 *)(stack_pointer + auxv_offset),
                               .auxv_size = (uint32_t)(words_size - auxv_offset),
                               .exe_fd = UINT32_MAX};
    Tracee *tracee = &group->process->tracee;
    tracee_call(tracee, CALL(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP,
                             window_scratch(tracee->window, &map, sizeof map).remote, sizeof map));
    VECTOR_FREE(layout.texts);
    VECTOR_FREE(layout.words);
    return stack_pointer;
}
