/* Calls that change or move a file's contents without passing them through the program's memory. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static void push_file(Call *call, int fd, Range range)
{
    Origin *origin = descriptor_origin(call, fd);
    if (origin)
        origin_push(call->kernel, origin, range);
}

static void pull_file(Call *call, int fd, Range range)
{
    Origin *origin = descriptor_origin(call, fd);
    if (origin)
        origin_pull(call->kernel, origin, range);
}

/* The bytes that a copy has just moved, at one of its two ends. */
static Range moved_range(Call *call, int fd, uint64_t offset_address, long size)
{
    uint64_t end;
    if (!offset_address || !READ_VALUE(call, offset_address, end))
        end = file_position(call, fd);
    return (Range){end - (uint64_t)size, end};
}

/* No memory holds this output, so the trace must. */
static void record_copied_output(Call *call, uint8_t stream, int source, Range range)
{
    static uint8_t bytes[RECORD_MAX_DATA];
    int ours = tracee_borrow_fd(call->tracee, source);
    for (ssize_t size; (size = pread(ours, bytes, smaller(sizeof bytes, range.end - range.start),
                                     (off_t)range.start)) > 0;
         range.start += (uint64_t)size)
        journal(call->kernel, &(Record){.kind = RECORD_OUTPUT,
                                        .thread = (uint64_t)call->task->id,
                                        .output.stream = stream,
                                        .data = bytes,
                                        .size = (size_t)size});
    close(ours);
}

long do_copy(Call *call)
{
    static const struct {
        int from, from_offset, to, to_offset; /* positions among the arguments */
    } forms[] = {
        [COPY_SENDFILE] = {1, 2, 0, -1}, [COPY_SPLICE] = {0, 1, 2, 3}, [COPY_TEE] = {0, -1, 1, -1}};
    const __typeof__(forms[0]) *form = &forms[call->entry.variant];
    int from = (int)call->argument[form->from];
    int to = (int)call->argument[form->to];
    uint64_t flags = call->entry.variant == COPY_SENDFILE
                         ? 0
                         : call->argument[call->entry.variant == COPY_TEE ? 3 : 5];
    bool may_wait = !(flags & SPLICE_F_NONBLOCK);
    uint8_t stream = descriptor(call->kernel, call->group, to)->stream;
    if (stream && descriptor(call->kernel, call->group, from)->kind != FD_FILE)
        return -EINVAL; /* we could not see the data; callers fall back to read and write */
    if (descriptor(call->kernel, call->group, from)->kind >= FD_PIPE &&
        !call_fd_is_ready(call, from, POLLIN))
        return may_wait && call_may_block(call, from) ? call_block_on(call, from, POLLIN) : -EAGAIN;

    push_file(call, from, WHOLE_FILE);
    Extents extents = call_prepare(call, NULL);
    long result = call_without_blocking(call, call_as_given(call), to, POLLOUT);
    call_record_extents(call, &extents, result);
    if (result == -EAGAIN && may_wait && call_may_block(call, to))
        return call_block_on(call, to, POLLOUT);
    if (result > 0 && stream)
        record_copied_output(
            call, stream, from,
            moved_range(call, from, form->from_offset < 0 ? 0 : call->argument[form->from_offset],
                        result));
    if (result > 0 && descriptor_origin(call, to))
        pull_file(call, to,
                  moved_range(call, to, form->to_offset < 0 ? 0 : call->argument[form->to_offset],
                              result));
    return result;
}

long do_sync_file(Call *call)
{
    if (call_find(call, ARG_FD) < 0 || call->number == SYS_syncfs)
        origins_push(call->kernel, false);
    else
        push_file(call, (int)call->argument[0], WHOLE_FILE);
    return pass(call);
}

long change_file(Call *call, Range range)
{
    push_file(call, (int)call->argument[0], range);
    long result = pass(call);
    pull_file(call, (int)call->argument[0], range);
    return result;
}

long do_fallocate(Call *call)
{
    bool keeps_contents = !(call->argument[1] & ~(uint64_t)FALLOC_FL_KEEP_SIZE);
    return change_file(call, (Range){call->argument[2], keeps_contents ? 0 : UINT64_MAX});
}

long do_truncate(Call *call)
{
    long result = pass(call);
    origins_pull_sizes(call->kernel);
    return result;
}
