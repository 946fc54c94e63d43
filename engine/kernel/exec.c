/* What exec keeps of a process, and what it resets. */
#include "engine/kernel/handlers.h"
#include "engine/kernel/loader.h"
#include "engine/memory/watch.h"

#include <unistd.h>

static void end_other_threads(Kernel *kernel, const Task *survivor)
{
    Group *group = survivor->group;
    for (size_t i = group->tasks.count; i-- > 0;)
        if (group->tasks.items[i] != survivor) {
            emit(kernel, &(Record){.kind = RECORD_THREAD_EXIT,
                                   .thread = (uint64_t)group->tasks.items[i]->id});
            task_forget(kernel, group->tasks.items[i]);
        }
}

static void replace_memory(Kernel *kernel, Task *task)
{
    Group *group = task->group;
    char *link = format_text("/proc/%d/exe", group->real);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    free(link);
    emit(kernel, &(Record){.kind = RECORD_EXEC,
                           .thread = (uint64_t)task->id,
                           .data = path,
                           .size = length < 0 ? 0 : (size_t)length});
    if (task->id == group->id)
        return;
    VECTOR_EACH (signal, group->pending)
        signal->target = signal->target ? group->id : 0;
    VECTOR_REMOVE_VALUE(kernel->tasks, task);
    task->id = group->id;
    task_register(kernel, task);
}

static void reset_state(Kernel *kernel, Task *task)
{
    Group *group = task->group;
    for (int number = 1; number < SIGNAL_LIMIT; number++) {
        bool ignored = group->actions[number].handler == (uint64_t)SIG_IGN;
        group->actions[number] = (SignalAction){.handler = (uint64_t)(ignored ? SIG_IGN : SIG_DFL)};
    }
    group->not_dumpable = false;
    group->exit_signal = SIGCHLD;
    task->alternate_stack = (stack_t){0};
    task->robust_list = task->clear_tid = 0;
    task->is_sampler = false;
    timers_remove(kernel, group, NULL, true);
    descriptors_review(kernel, group);
    origins_review(kernel);

    char *path = format_text("/proc/%d/comm", group->real);
    char *name = read_text_file(path);
    if (name)
        task_rename(kernel, task, strsep(&(char *){name}, "\n"));
    free(name);
    free(path);
}

void finish_exec(Kernel *kernel, Task *task)
{
    Group *group = task->group;
    Invocation invocation = invocation_read(&group->process->tracee);
    end_other_threads(kernel, task);
    replace_memory(kernel, task);
    reset_state(kernel, task);
    if (!group->process->tracee.gone) {
        note_input(kernel, task, -1, false);
        Image image = image_load(kernel, task);
        uint64_t stack_pointer = stack_build(kernel, task, &invocation, &image);
        emit(kernel, &(Record){.kind = RECORD_START,
                               .thread = (uint64_t)task->id,
                               .start = {image.first_pc, stack_pointer}});
    }
    invocation_free(&invocation);
    release_vfork_parent(kernel, group);
    attend_to(kernel, group);
}

long do_execve(Call *call)
{
    watch_close_pages(call->space->memory);
    redirect_path(call, true);
    call_translate(call);
    long result = tracee_call(call->tracee, call_as_given(call));
    if (!call->tracee->fresh_from_exec)
        return result;
    finish_exec(call->kernel, call->task);
    return CALL_NO_RESULT;
}
