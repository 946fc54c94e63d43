/* Dispatching a system call, and the handlers' access to the program's memory. */
#include "engine/kernel/handlers.h"

#include <seccomp.h>

long answer(Call *call)
{
    return call->entry.variant;
}

static long refuse_unknown(Kernel *kernel, long number)
{
    char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)number);
    complain(kernel, format_text("system call %ld (%s) is not supported; it fails with ENOSYS",
                                 number, name ? name : "unknown"));
    free(name);
    return -ENOSYS;
}

long call_unsupported(const Call *call, const char *what, uint64_t code, long error)
{
    complain(call->kernel, format_text("%s %s %#lx is not supported; it fails with %s",
                                       call->entry.name, what, code, strerrorname_np((int)-error)));
    return error;
}

static bool names_our_descriptor(const Call *call)
{
    for (size_t i = 0; i < COUNT_OF(call->argument); i++)
        if ((call->entry.arguments[i].kind == ARG_FD ||
             call->entry.arguments[i].kind == ARG_DIRECTORY) &&
            (int)call->argument[i] == call->tracee->channel)
            return true;
    return false;
}

static Call call_of_request(Kernel *kernel, Task *task, Request request)
{
    Process *process = task->thread->process;
    Call call = {.kernel = kernel,
                 .task = task,
                 .group = task->group,
                 .tracee = &process->tracee,
                 .space = process->space,
                 .progress = &task->progress,
                 .number = request.number};
    memcpy(call.argument, request.arguments, sizeof call.argument);
    const Syscall *entry = syscall_entry(call.number);
    if (entry)
        call.entry = *entry;
    return call;
}

Call call_of_task(Kernel *kernel, Task *task)
{
    return call_of_request(kernel, task, thread_request(task->thread));
}

void call_dispatch(Kernel *kernel, Task *task)
{
    Request request = thread_request(task->thread);
    Call call = call_of_request(kernel, task, request);
    kernel->calling = task->id;
    long result;
    if (request.error) {
        result = request.error;
    } else if (call.entry.handler) {
        Handler *handler = task->kept ? call_on_kept_file : call.entry.handler;
        result = names_our_descriptor(&call) ? -EBADF : handler(&call);
    } else {
        result = refuse_unknown(kernel, call.number);
    }
    if (request.result_at && result >= 0)
        result = REPLY(&call, request.result_at, result, 0);
    if (result == CALL_NO_RESULT)
        return;
    outside_collect(kernel, task->group);
    if (result != CALL_BLOCKED)
        call_complete(kernel, task, result == RESULT_RESTART ? CALL_AGAIN : result);
}

void call_complete(Kernel *kernel, Task *task, long result)
{
    task_drop_kept_file(task);
    if (task->progress.resumed)
        journal(kernel, &(Record){.kind = RECORD_WAKE,
                                  .thread = (uint64_t)task->id,
                                  .wake = {(uint64_t)kernel->current, task->progress.timed_out}});
    if (result != CALL_AGAIN)
        emit(kernel, &(Record){.kind = RECORD_RESULT,
                               .thread = (uint64_t)task->id,
                               .value = (uint64_t)result});
    if (task->restores_mask && !task->progress.interruption) {
        task->restores_mask = false;
        task_set_mask(kernel, task, task->mask_to_restore);
    }
    task_make_ready(kernel, task, task->progress.timed_out);
}

bool call_read(const Call *call, uint64_t address, void *bytes, size_t size)
{
    return call->relay ? relayed_read(call, bytes, size)
                       : space_read(call->space, address, bytes, size);
}

bool task_write(Kernel *kernel, const Task *task, uint64_t address, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += RECORD_MAX_DATA)
        if (emit(kernel, &(Record){.kind = RECORD_WRITE,
                                   .thread = (uint64_t)task->id,
                                   .value = address + done,
                                   .data = (const char *)bytes + done,
                                   .size = smaller(size - done, RECORD_MAX_DATA)}) < 0)
            return false;
    return true;
}

long call_reply(const Call *call, uint64_t address, const void *bytes, size_t size, long result)
{
    return task_write(call->kernel, call->task, address, bytes, size) ? result : -EFAULT;
}

bool call_read_string(const Call *call, uint64_t address, char *text, size_t capacity)
{
    enum { STEP = 256 }; /* most paths fit in one, and none crosses a page */
    for (size_t done = 0; done < capacity;) {
        size_t size = smaller(capacity - done, STEP - (address + done) % STEP);
        if (!call_read(call, address + done, text + done, size))
            return false;
        if (memchr(text + done, 0, size))
            return true;
        done += size;
    }
    return false;
}

int call_find(const Call *call, ArgumentKind kind)
{
    for (int i = 0; i < (int)COUNT_OF(call->argument); i++)
        if (call->entry.arguments[i].kind == kind)
            return i;
    return -1;
}

MailboxCall call_as_given(const Call *call)
{
    MailboxCall real = {.number = call->number};
    memcpy(real.arguments, call->argument, sizeof real.arguments);
    return real;
}

Scratch call_scratch(const Call *call, const void *bytes, size_t size)
{
    return window_scratch(call->space->window, bytes, size);
}
