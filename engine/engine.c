/* The engine's threads, processes and clock. */
#include "engine/engine.h"

#include <sys/resource.h>
#include <unistd.h>

Engine *engine_create(const TraceHeader *header, const Tracee *first)
{
    /* We hold a descriptor for each mapped file, and for each one that a thread waits on. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    /* Otherwise the kernel would send us a signal at every stop. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);

    Engine *engine = allocate_zeroed(sizeof *engine);
    engine->replaying = !first;
    memcpy(&engine->cpu, header->cpu.items, sizeof engine->cpu);
    engine->cpus = header->cpus;
    engine->memory.page_size = header->page_size;
    engine->clock.anchor = header->monotonic;
    engine->realtime_offset = header->realtime - header->monotonic;

    Process *process = allocate_zeroed(sizeof *process);
    process->id = (int32_t)header->first_thread;
    if (first)
        process->tracee = *first;
    VECTOR_PUSH(engine->processes, process);
    engine_add_thread(engine, process, process->id);
    placement_pin(engine);
    return engine;
}

void engine_destroy(Engine *engine)
{
    engine->replaying = true; /* nobody is left to reap */
    while (engine->processes.count)
        engine_remove_process(engine, VECTOR_LAST(engine->processes));
    while (engine->memory.files.count)
        memory_drop_file(&engine->memory, VECTOR_LAST(engine->memory.files));
    VECTOR_FREE(engine->memory.files);
    VECTOR_FREE(engine->memory.spaces);
    VECTOR_FREE(engine->memory.open_pages);
    VECTOR_FREE(engine->processes);
    VECTOR_FREE(engine->threads);
    free(engine);
}

static size_t thread_index(const Engine *engine, uint64_t id)
{
    size_t index;
    VECTOR_SEARCH(index, engine->threads, thread, (uint64_t)(*thread)->id < id);
    return index;
}

Thread *engine_thread(const Engine *engine, uint64_t id)
{
    size_t index = thread_index(engine, id);
    bool found = index < engine->threads.count && (uint64_t)engine->threads.items[index]->id == id;
    return found ? engine->threads.items[index] : NULL;
}

Process *engine_process(const Engine *engine, uint64_t id)
{
    VECTOR_EACH (process, engine->processes)
        if ((uint64_t)(*process)->id == id)
            return *process;
    return NULL;
}

Thread *engine_add_thread(Engine *engine, Process *process, int32_t id)
{
    Thread *thread = allocate_zeroed(sizeof *thread);
    thread->id = id;
    thread->process = process;
    VECTOR_INSERT(engine->threads, thread_index(engine, (uint64_t)id), thread);
    return thread;
}

void engine_remove_thread(Engine *engine, Thread *thread)
{
    size_t index = thread_index(engine, (uint64_t)thread->id);
    VECTOR_REMOVE(engine->threads, index);
    free(thread);
}

void engine_remove_process(Engine *engine, Process *process)
{
    for (size_t i = engine->threads.count; i-- > 0;)
        if (engine->threads.items[i]->process == process)
            engine_remove_thread(engine, engine->threads.items[i]);
    if (process->space)
        space_leave(process->space, &process->tracee);
    if (process->tracee.pid)
        tracee_kill(&process->tracee);
    if (process->tracee.pid && engine->replaying)
        tracee_reap(process->tracee.pid);
    VECTOR_REMOVE_VALUE(engine->processes, process);
    free(process);
}

uint32_t engine_cpu_number(const Engine *engine, const Thread *thread)
{
    return (uint32_t)((uint64_t)thread->id % engine->cpus);
}

void engine_fail_corrupted(const Thread *thread)
{
    fail("thread %d has overwritten Reprise's own memory at %#lx, after pc %#lx", thread->id,
         (uint64_t)ARCH_WINDOW + WINDOW_MAILBOX, thread->registers.pc);
}

uint64_t engine_now(const Engine *engine)
{
    return clock_line_at(&engine->clock, engine->ticks_since_anchor);
}

static void charge(Engine *engine, Thread *thread, uint64_t nanoseconds)
{
    if (thread) {
        engine->cpu_time += nanoseconds;
        thread->cpu_time += nanoseconds;
        thread->process->cpu_time += nanoseconds;
    }
}

void engine_count_ticks(Engine *engine, Thread *thread, uint64_t ticks)
{
    uint64_t before = engine_now(engine);
    engine->ticks_since_anchor += ticks;
    thread->ticks += ticks;
    charge(engine, thread, engine_now(engine) - before);
}

void engine_advance_clock(Engine *engine, Thread *thread, uint64_t nanoseconds)
{
    engine->clock.anchor = engine_now(engine) + nanoseconds;
    engine->ticks_since_anchor = 0;
    charge(engine, thread, nanoseconds);
}
