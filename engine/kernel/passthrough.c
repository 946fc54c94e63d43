/* Calls that the real kernel makes. The table says where each may write; afterwards those bytes
 * are read back into the trace. Recording a byte that did not change is harmless. */
#include "engine/kernel/handlers.h"
#include "engine/memory/watch.h"

#include <fcntl.h>

enum { MAX_SIZED_OUTPUT = 1 << 20 };

static void add_extent(Extents *extents, uint64_t address, uint64_t size, uint32_t unit)
{
    if (address && size)
        VECTOR_PUSH(*extents, (Extent){{address, saturating_add(address, size)}, unit});
}

static Buffers read_iovecs(const Call *call, uint64_t address, uint64_t count)
{
    Buffers buffers = {0};
    if (count && count <= IOV_MAX) {
        VECTOR_SPLICE(buffers, 0, 0, count);
        if (!call_read(call, address, buffers.items, count * sizeof *buffers.items))
            buffers.count = 0;
    }
    return buffers;
}

Buffers call_buffers(const Call *call)
{
    Buffers buffers = {0};
    struct msghdr message;
    if (call_find(call, ARG_BUFFER) >= 0)
        VECTOR_PUSH(buffers, (struct iovec){(void *)call->argument[1], call->argument[2]});
    else if (call_find(call, ARG_IOVEC) >= 0)
        buffers = read_iovecs(call, call->argument[1], call->argument[2]);
    else if (READ_VALUE(call, call->argument[1], message))
        buffers = read_iovecs(call, (uint64_t)message.msg_iov, message.msg_iovlen);
    return buffers;
}

static void add_message_extents(const Call *call, uint64_t address, Extents *extents)
{
    struct msghdr message;
    if (!READ_VALUE(call, address, message))
        return;
    add_extent(extents, address, sizeof message, 0);
    add_extent(extents, (uint64_t)message.msg_name,
               smaller(message.msg_namelen, sizeof(struct sockaddr_storage)), 0);
    add_extent(extents, (uint64_t)message.msg_control,
               smaller(message.msg_controllen, MAX_SIZED_OUTPUT), 0);
}

void call_translate(Call *call)
{
    for (size_t i = 0; i < COUNT_OF(call->argument); i++) {
        const Argument *argument = &call->entry.arguments[i];
        int32_t id = (int32_t)call->argument[i];
        if (argument->kind == ARG_PID && id != INT32_MIN)
            call->argument[i] =
                (uint64_t)(id < -1 ? -real_pid(call->kernel, -id) : real_pid(call->kernel, id));
        VirtualPath path;
        bool is_relative = i > 0 && argument[-1].kind == ARG_DIRECTORY;
        if (argument->kind == ARG_PATH &&
            path_resolve(call, is_relative ? (int)call->argument[i - 1] : AT_FDCWD,
                         call->argument[i], &path))
            call->argument[i] = call_scratch(call, path.real, strlen(path.real) + 1).remote;
    }
}

static void add_argument_extents(const Call *call, size_t index, Extents *extents)
{
    const Argument *argument = &call->entry.arguments[index];
    uint64_t address = call->argument[index];
    uint64_t count = call->argument[argument->count];
    uint64_t room = smaller(count, UINT32_MAX) * argument->size;
    socklen_t size;
    if (argument->kind == ARG_OUT)
        add_extent(extents, address, argument->size, 0);
    else if (argument->kind == ARG_OUT_COUNTED)
        add_extent(extents, address, room, 0);
    else if (argument->kind == ARG_OUT_RESULT)
        add_extent(extents, address, room, argument->size);
    else if (argument->kind == ARG_OUT_SIZED && READ_VALUE(call, count, size)) {
        add_extent(extents, address, smaller(size, MAX_SIZED_OUTPUT), 0);
        add_extent(extents, count, sizeof size, 0);
    }
}

Extents call_prepare(Call *call, const Buffers *received)
{
    Extents extents = {0};
    for (size_t i = 0; i < COUNT_OF(call->argument); i++)
        add_argument_extents(call, i, &extents);
    if (received) {
        VECTOR_EACH (buffer, *received)
            add_extent(&extents, (uint64_t)buffer->iov_base, buffer->iov_len, 1);
        if (call_find(call, ARG_MESSAGE) >= 0)
            add_message_extents(call, call->argument[1], &extents);
    }
    VECTOR_EACH (extent, extents)
        watch_open_pages(call->space, extent->range);
    return extents;
}

static void record_range(const Call *call, Range range)
{
    static uint8_t bytes[RECORD_MAX_DATA];
    uint64_t end = regions_allow_until(call->space, range, PROT_WRITE);
    for (uint64_t at = range.start; at < end; at += sizeof bytes) {
        size_t size = tracee_read(call->tracee, at, bytes, smaller(sizeof bytes, end - at));
        if (size)
            journal(call->kernel, &(Record){.kind = RECORD_WRITE,
                                            .thread = (uint64_t)call->task->id,
                                            .value = at,
                                            .data = bytes,
                                            .size = size});
    }
}

/* Other errors can leave part of an answer, or the size that it needs. */
static bool wrote_nothing(long result)
{
    return result == -ENOENT || result == -EAGAIN || result == -ENOTDIR || result == -ENOTTY ||
           result == -EBADF || result == -ENOMSG;
}

void call_record_extents(const Call *call, Extents *extents, long result)
{
    uint64_t left = result > 0 ? (uint64_t)result : 0;
    for (size_t i = 0; i < extents->count && !wrote_nothing(result); i++) {
        Extent extent = extents->items[i];
        /* A call that meets a bad address may have written more than it admits. */
        bool is_whole =
            regions_allow_until(call->space, extent.range, PROT_WRITE) == extent.range.end;
        if (extent.unit && is_whole && result != -EFAULT) {
            uint64_t units = smaller(left, (extent.range.end - extent.range.start) / extent.unit);
            extent.range.end = extent.range.start + units * extent.unit;
            left -= units;
        }
        record_range(call, extent.range);
    }
    VECTOR_FREE(*extents);
}

long pass(Call *call)
{
    call_translate(call);
    Extents extents = call_prepare(call, NULL);
    long result = tracee_call(call->tracee, call_as_given(call));
    call_record_extents(call, &extents, result);
    return result;
}

long pass_with_output(Call *call, size_t index, uint64_t size)
{
    call->entry.arguments[index] = (Argument){ARG_OUT, 0, (uint32_t)smaller(size, UINT32_MAX)};
    return pass(call);
}
