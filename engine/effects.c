/* What each kind of record does to the program. A replayed record may say anything, so each
 * checks what it is given. */
#include "engine/engine.h"
#include "engine/memory/watch.h"
#include "engine/snapshot.h"

#include <errno.h>
#include <sched.h>

typedef long Effect(Engine *engine, Thread *thread, const Record *record);

static Range range_of(uint64_t address, uint64_t size)
{
    return (Range){address, address + size};
}

static long finish_syscall(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    arch_finish_syscall(&thread->registers, (long)record->value);
    return 0;
}

static long supply_entropy(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    Instruction instruction;
    if (!cache_decode(thread->process->space->cache, thread->registers.pc, &instruction) ||
        !instruction.needs_entropy)
        return -EINVAL;
    arch_emulate(&thread->registers, &instruction, record->value);
    return 0;
}

static long write_memory(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    return space_write(thread->process->space, record->value, record->data, record->size) ? 0
                                                                                          : -EFAULT;
}

static long map(Engine *engine, Thread *thread, const Record *record)
{
    MappedFile *file = memory_file(&engine->memory, record->memory.file);
    if (record->memory.file && !file)
        return -EBADF;
    return space_map(thread->process->space,
                     (Region){record->memory.address, record->memory.address + record->memory.size,
                              (int)record->memory.protection, (unsigned)record->memory.flags, file,
                              file ? record->memory.offset : 0});
}

static long unmap(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    return space_unmap(thread->process->space,
                       range_of(record->memory.address, record->memory.size));
}

static long protect(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    return space_protect(thread->process->space,
                         range_of(record->memory.address, record->memory.size),
                         (int)record->memory.protection);
}

static long remap(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    return space_remap(thread->process->space, range_of(record->remap.address, record->remap.size),
                       range_of(record->remap.new_address, record->remap.new_size));
}

static long advise(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    return space_advise(thread->process->space,
                        range_of(record->advise.address, record->advise.size),
                        (int)record->advise.advice);
}

static long add_file(Engine *engine, Thread *thread, const Record *record)
{
    (void)thread;
    char *name = record_text(record);
    long result = memory_add_file(&engine->memory, record->file.id, record->file.extent, name);
    free(name);
    return result;
}

static long change_file(Engine *engine, Thread *thread, const Record *record)
{
    (void)thread;
    Memory *memory = &engine->memory;
    MappedFile *file = memory_file(memory, record->file.id);
    if (!file)
        return -EBADF;
    if (record->kind != RECORD_FILE_DROP)
        lessons_note_file(engine->lessons, file);
    if (record->kind == RECORD_FILE_DATA)
        return memory_write_file(memory, file, record->file.extent, record->data, record->size);
    if (record->kind == RECORD_FILE_SIZE)
        return memory_resize_file(memory, file, record->file.extent);
    memory_mark_mapped_files(memory);
    if (file->is_mapped)
        return -EBUSY;
    memory_drop_file(memory, file);
    return 0;
}

static long fork_process(Engine *engine, Process *parent, const Record *record, Process **forked)
{
    watch_close_pages(&engine->memory);
    bool copies = record->clone.sharing == SHARES_NOTHING;
    Process *child = allocate_zeroed(sizeof *child);
    child->id = (int32_t)record->clone.child;
    child->space = copies ? space_create(&engine->memory, &engine->cpu) : parent->space;
    long result =
        tracee_fork(&parent->tracee, &child->tracee, copies ? child->space->window : NULL);
    space_join(child->space, &child->tracee);
    if (result < 0) {
        space_leave(child->space, &child->tracee);
        free(child);
        return result;
    }
    if (copies)
        space_inherit(child->space, parent->space);
    VECTOR_PUSH(engine->processes, child);
    *forked = child;
    return 0;
}

static long clone_thread(Engine *engine, Thread *thread, const Record *record)
{
    uint64_t id = record->clone.child;
    if (id > INT32_MAX || engine_thread(engine, id) || engine_process(engine, id))
        return -EEXIST;
    Process *process = thread->process;
    long result = record->clone.sharing == SHARES_PROCESS
                      ? 0
                      : fork_process(engine, process, record, &process);
    if (result < 0)
        return result;
    Thread *child = engine_add_thread(engine, process, (int32_t)id);
    child->registers = thread->registers;
    memcpy(child->name, thread->name, sizeof child->name);
    arch_finish_syscall(&child->registers, 0);
    if (record->clone.stack)
        arch_set_stack_pointer(&child->registers, record->clone.stack);
    if (record->clone.sets_tls)
        arch_set_thread_pointer(&child->registers, record->clone.tls);
    return 0;
}

/* A recorded process has made the real call. A replayed one is swapped for a blank process. */
static long exec(Engine *engine, Thread *thread, const Record *record)
{
    (void)record;
    Process *process = thread->process;
    Tracee *tracee = &process->tracee;
    Filter filter = process->space ? FILTER_INHERITED : FILTER_RECORD;
    if (process->space)
        space_leave(process->space, tracee);
    process->space = NULL;
    if (engine->replaying) {
        filter = FILTER_REPLAY;
        if (tracee->pid) {
            tracee_kill(tracee);
            tracee_reap(tracee->pid);
        }
        int error = tracee_spawn(tracee, NULL);
        if (error)
            fail("cannot start a process to replay in: %s", strerror(error));
    }
    process->space = space_create(&engine->memory, &engine->cpu);
    space_join(process->space, tracee);
    tracee_take_over(tracee, process->space->window, filter);
    if (thread->id == process->id)
        return 0;
    if (engine_thread(engine, (uint64_t)process->id))
        return -EEXIST;
    Thread *leader = engine_add_thread(engine, process, process->id);
    *leader = *thread;
    leader->id = process->id;
    engine_remove_thread(engine, thread);
    return 0;
}

/* The three below move the pc anywhere, so each is a tick. */
static long start(Engine *engine, Thread *thread, const Record *record)
{
    if (engine->replaying)
        space_keep_auxv(thread->process->space, record->start.stack);
    arch_registers_at_exec(&thread->registers, record->start.pc, record->start.stack);
    engine_count_ticks(engine, thread, 1);
    return 0;
}

static long enter_handler(Engine *engine, Thread *thread, const Record *record)
{
    SignalEntry entry = {.handler = record->signal.handler,
                         .restorer = record->signal.restorer,
                         .stack = record->signal.stack,
                         .mask = record->signal.mask,
                         .alternate_stack = {.ss_sp = (void *)record->signal.alternate_base,
                                             .ss_flags = (int)record->signal.alternate_flags,
                                             .ss_size = record->signal.alternate_size},
                         .trap = record->signal.trap,
                         .trap_error = record->signal.trap_error};
    memcpy(&entry.info, record->data, smaller(record->size, sizeof entry.info));
    Registers registers = thread->registers;
    SignalFrame frame;
    arch_enter_handler(&registers, &engine->cpu, &entry, &frame);
    if (!space_write(thread->process->space, frame.address, frame.bytes, frame.size))
        return -EFAULT;
    thread->registers = registers;
    thread->handler_depth++;
    engine_count_ticks(engine, thread, 1);
    return 0;
}

static bool read_space(void *space, uint64_t address, void *bytes, size_t size)
{
    return space_read(space, address, bytes, size);
}

bool engine_peek_sigreturn(const Engine *engine, const Thread *thread, SignalEntry *entry)
{
    Registers registers = thread->registers;
    return arch_leave_handler(&registers, &engine->cpu, read_space, thread->process->space, entry);
}

static long leave_handler(Engine *engine, Thread *thread, const Record *record)
{
    (void)record;
    SignalEntry entry;
    if (!arch_leave_handler(&thread->registers, &engine->cpu, read_space, thread->process->space,
                            &entry))
        return -EFAULT;
    thread->handler_depth -= thread->handler_depth > 0;
    engine_count_ticks(engine, thread, 1);
    return 0;
}

static long set_tls(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    if (record->value >= ARCH_USER_LIMIT)
        return -EPERM;
    thread->registers.tls = record->value;
    return 0;
}

static long exit_thread(Engine *engine, Thread *thread, const Record *record)
{
    (void)record;
    engine_remove_thread(engine, thread);
    return 0;
}

static long exit_process(Engine *engine, Thread *thread, const Record *record)
{
    (void)thread;
    Process *process = engine_process(engine, record->thread);
    if (process)
        engine_remove_process(engine, process);
    return process ? 0 : -ESRCH;
}

static long adjust_clock(Engine *engine, Thread *thread, const Record *record)
{
    engine_advance_clock(engine, thread, record->clock.advance);
    engine->clock.rate = record->clock.rate;
    return 0;
}

static long rename_thread(Engine *engine, Thread *thread, const Record *record)
{
    (void)engine;
    memset(thread->name, 0, sizeof thread->name);
    memcpy(thread->name, record->data, smaller(record->size, sizeof thread->name - 1));
    thread->role = role_of_thread(thread->name);
    return 0;
}

/* Records that are not listed are for the reader, and change nothing. */
static const struct {
    Effect *apply;
    enum { NEEDS_NOTHING, NEEDS_THREAD, NEEDS_MEMORY } needs;
} effects[RECORD_KINDS] = {
    [RECORD_RESULT] = {finish_syscall, NEEDS_THREAD},
    [RECORD_RANDOM] = {supply_entropy, NEEDS_MEMORY},
    [RECORD_WRITE] = {write_memory, NEEDS_MEMORY},
    [RECORD_MAP] = {map, NEEDS_MEMORY},
    [RECORD_UNMAP] = {unmap, NEEDS_MEMORY},
    [RECORD_PROTECT] = {protect, NEEDS_MEMORY},
    [RECORD_REMAP] = {remap, NEEDS_MEMORY},
    [RECORD_ADVISE] = {advise, NEEDS_MEMORY},
    [RECORD_FILE] = {add_file, NEEDS_NOTHING},
    [RECORD_FILE_DATA] = {change_file, NEEDS_NOTHING},
    [RECORD_FILE_SIZE] = {change_file, NEEDS_NOTHING},
    [RECORD_FILE_DROP] = {change_file, NEEDS_NOTHING},
    [RECORD_CLONE] = {clone_thread, NEEDS_MEMORY},
    [RECORD_EXEC] = {exec, NEEDS_THREAD},
    [RECORD_START] = {start, NEEDS_MEMORY},
    [RECORD_TLS] = {set_tls, NEEDS_THREAD},
    [RECORD_THREAD_EXIT] = {exit_thread, NEEDS_THREAD},
    [RECORD_PROCESS_EXIT] = {exit_process, NEEDS_NOTHING},
    [RECORD_SIGNAL] = {enter_handler, NEEDS_MEMORY},
    [RECORD_SIGRETURN] = {leave_handler, NEEDS_MEMORY},
    [RECORD_CLOCK] = {adjust_clock, NEEDS_NOTHING},
    [RECORD_NAME] = {rename_thread, NEEDS_THREAD},
};

long engine_apply(Engine *engine, const Record *effect)
{
    if (!effects[effect->kind].apply)
        return 0;
    Thread *thread = engine_thread(engine, effect->thread);
    if ((effects[effect->kind].needs >= NEEDS_THREAD && !thread) ||
        (effects[effect->kind].needs >= NEEDS_MEMORY && !thread->process->space))
        return -ESRCH;
    return effects[effect->kind].apply(engine, thread, effect);
}
