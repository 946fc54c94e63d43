/* The files that a run reads. The trace names each, so that a later run can say which have changed;
 * and a search can put others in their place. */
#include "trace/inputs.h"
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_INPUTS = 1 << 16 };

void note_input(Kernel *kernel, const Task *task, int fd, bool is_written)
{
    static const char *const modelled[] = {"/proc/", "/sys/", "/dev/", "/memfd:", NULL};
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, fd < 0 ? "/proc/%d/exe" : "/proc/%d/fd/%d", task->group->real, fd);
    if (readlink(link, path, sizeof path - 1) < 0 || *path != '/' ||
        starts_with_any(path, modelled))
        return;
    uint64_t name = XXH3_64bits(path, strlen(path));
    size_t index = pc_set_place(&kernel->inputs, name);
    if (pc_set_has(&kernel->inputs, name) || kernel->inputs.count >= MOST_INPUTS)
        return;
    VECTOR_INSERT(kernel->inputs, index, name);
    Record record = {
        .kind = RECORD_INPUT, .thread = (uint64_t)task->id, .data = path, .size = strlen(path)};
    if (!is_written && !path_is_jvms_own(path) &&
        input_digest(link, &record.input.size, &record.input.digest))
        journal(kernel, &record);
}

void redirect_path(Call *call, bool is_exec)
{
    const KernelHooks *hooks = &call->kernel->hooks;
    uint64_t *argument = &call->argument[call_find(call, ARG_PATH)];
    char given[PATH_MAX];
    if (!hooks->redirect || !call_read_string(call, *argument, given, sizeof given))
        return;
    char *path = *given == '/' ? format_text("%s", given)
                               : format_text("/proc/%d/cwd/%s", call->group->real, given);
    char *other = hooks->redirect(hooks->context, call->group->process, path, is_exec);
    if (other)
        *argument = call_scratch(call, other, strlen(other) + 1).remote;
    free(other);
    free(path);
}
