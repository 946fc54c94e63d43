/* read, write and their relatives. A blocking call that must move all its data is made in parts,
 * with waits between. Output to Reprise's own streams is recorded by address, not by content:
 * replay finds it in the replayed program's memory. */
#include "engine/kernel/handlers.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <xxhash.h>

static uint64_t total_size(const Buffers *buffers)
{
    uint64_t size = 0;
    VECTOR_EACH (buffer, *buffers)
        size = saturating_add(size, buffer->iov_len);
    return size;
}

/* Leaves at most `size` bytes, from `skip` bytes in. */
static void trim(Buffers *buffers, uint64_t skip, uint64_t size)
{
    VECTOR_EACH (buffer, *buffers) {
        uint64_t skipped = smaller(skip, buffer->iov_len);
        *buffer = (struct iovec){(char *)buffer->iov_base + skipped,
                                 smaller(buffer->iov_len - skipped, size)};
        skip -= skipped;
        size -= buffer->iov_len;
    }
}

/* A call that moves just these buffers. */
static MailboxCall call_for_part(const Call *call, const Buffers *buffers, short direction)
{
    uint64_t vector =
        call_scratch(call, buffers->items, buffers->count * sizeof *buffers->items).remote;
    int flags_at = call_find(call, ARG_SOCKET_FLAGS);
    if (flags_at < 0)
        return CALL(SYS_writev, call->argument[0], vector, buffers->count);
    struct msghdr message = {.msg_iov = (struct iovec *)vector, .msg_iovlen = buffers->count};
    return CALL(direction == POLLIN ? SYS_recvmsg : SYS_sendmsg, call->argument[0],
                call_scratch(call, &message, sizeof message).remote, call->argument[flags_at]);
}

static uint8_t stream_of(const Call *call)
{
    return descriptor(call->kernel, call->group, (int)call->argument[0])->stream;
}

void journal_output(const Call *call, uint64_t address, const void *bytes, size_t size)
{
    Record output = {
        .kind = RECORD_OUTPUT,
        .thread = (uint64_t)call->task->id,
        .output = {address, size, stream_of(call), (uint32_t)XXH3_64bits(bytes, size)}};
    journal(call->kernel, &output);
    excerpts_note(call->kernel, output.thread, bytes, size);
}

void record_output(const Call *call, const Buffers *buffers)
{
    static uint8_t bytes[RECORD_MAX_DATA];
    VECTOR_EACH (buffer, *buffers)
        for (size_t done = 0; stream_of(call) && done < buffer->iov_len; done += sizeof bytes) {
            uint64_t address = (uint64_t)buffer->iov_base + done;
            journal_output(call, address, bytes,
                           tracee_read(call->tracee, address, bytes,
                                       smaller(sizeof bytes, buffer->iov_len - done)));
        }
}

static long move_part(Call *call, short direction, uint64_t most)
{
    int fd = (int)call->argument[0];
    Buffers buffers = call_buffers(call);
    bool is_whole = !call->progress->done && total_size(&buffers) <= most;
    trim(&buffers, call->progress->done, most);
    Extents extents = call_prepare(call, direction == POLLIN ? &buffers : NULL);
    MailboxCall real = is_whole ? call_as_given(call) : call_for_part(call, &buffers, direction);
    if (is_whole && direction == POLLOUT)
        translate_sent_credentials(call, &real);
    long result = call_without_blocking(call, real, fd, direction);
    call_record_extents(call, &extents, result);
    if (is_whole && direction == POLLIN && result >= 0)
        translate_received_credentials(call);
    if (direction == POLLOUT && result > 0) {
        trim(&buffers, 0, (uint64_t)result);
        record_output(call, &buffers);
    }
    VECTOR_FREE(buffers);
    return result;
}

/* Goes on until `wanted` bytes have moved, or until the call would return natively. */
static long move_data(Call *call, short direction, uint64_t wanted, uint64_t most_at_once)
{
    int fd = (int)call->argument[0];
    Progress *progress = call->progress;
    relay_note_use(call);
    long result;
    do {
        result = move_part(call, direction, most_at_once);
        progress->done += result > 0 ? (uint64_t)result : 0;
    } while (result > 0 && progress->done < wanted && call_may_block(call, fd));
    if (result == -EAGAIN && call_may_block(call, fd))
        result = call_block_on(call, fd, direction);
    return result != CALL_BLOCKED && progress->done ? (long)progress->done : result;
}

uint64_t file_position(Call *call, int fd)
{
    return (uint64_t)tracee_call(call->tracee, CALL(SYS_lseek, fd, 0, SEEK_CUR));
}

Origin *descriptor_origin(Call *call, int fd)
{
    const Descriptor *entry = descriptor(call->kernel, call->group, fd);
    return entry->kind == FD_FILE ? origin_by_inode(call->kernel, entry->device, entry->inode)
                                  : NULL;
}

/* The offset that the call names, or UINT64_MAX if it uses the descriptor's. */
static uint64_t given_offset(const Call *call)
{
    int offset_at = call_find(call, ARG_OFFSET);
    return offset_at < 0 ? UINT64_MAX : call->argument[offset_at];
}

static bool waits_for_all(Call *call, int fd)
{
    int flags_at = call_find(call, ARG_SOCKET_FLAGS);
    int type = 0;
    if (flags_at >= 0 && (call->argument[flags_at] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL)
        socket_option(call, fd, SO_TYPE, &type, sizeof type);
    return type == SOCK_STREAM;
}

long read_seeded(Call *call, uint64_t address, uint64_t size)
{
    static uint8_t bytes[RECORD_MAX_DATA];
    uint64_t done = 0;
    for (size_t part; (part = smaller(size - done, sizeof bytes)); done += part) {
        random_fill(call->kernel, bytes, part);
        if (call_reply(call, address + done, bytes, part, 0) < 0)
            return done ? (long)done : -EFAULT;
    }
    return (long)done;
}

static long read_from(Call *call, int fd, const Buffers *buffers)
{
    const Special *signals = descriptor_special(call->group, fd, SPECIAL_SIGNALS);
    if (signals)
        return read_signal_fd(call, signals, buffers);
    if (call->kernel->virtual_clock &&
        descriptor(call->kernel, call->group, fd)->kind == FD_RANDOM && buffers->count)
        return read_seeded(call, (uint64_t)buffers->items[0].iov_base, buffers->items[0].iov_len);
    uint64_t size = total_size(buffers);
    uint64_t offset = given_offset(call);
    if (!size && call_find(call, ARG_SOCKET_FLAGS) < 0)
        return pass(call);
    if (offset == 0)
        special_rewind(call, fd);
    Origin *origin = descriptor_origin(call, fd);
    if (origin && origin->baseline >= 0) {
        offset = offset == UINT64_MAX ? file_position(call, fd) : offset;
        origin_push(call->kernel, origin, (Range){offset, saturating_add(offset, size)});
    }
    return move_data(call, POLLIN, waits_for_all(call, fd) ? size : 0, UINT64_MAX);
}

long do_read(Call *call)
{
    Buffers buffers = call_buffers(call);
    long result = read_from(call, (int)call->argument[0], &buffers);
    VECTOR_FREE(buffers);
    return result;
}

long do_write(Call *call)
{
    int fd = (int)call->argument[0];
    const Descriptor *entry = descriptor(call->kernel, call->group, fd);
    /* All that a poll promises of a pipe is room for this much. */
    bool in_parts = entry->inherited && (entry->kind == FD_PIPE || entry->kind == FD_TERMINAL) &&
                    call_may_block(call, fd);
    const Special *text = descriptor_special(call->group, fd, SPECIAL_TEXT);
    Buffers buffers = call_buffers(call);
    long result =
        text ? write_special_text(call, text, &buffers)
             : move_data(call, POLLOUT, total_size(&buffers), in_parts ? PIPE_BUF : UINT64_MAX);
    VECTOR_FREE(buffers);
    Origin *origin = result > 0 ? descriptor_origin(call, fd) : NULL;
    if (origin) {
        bool appends = descriptor_status_flags(call->kernel, call->group, fd) & O_APPEND;
        uint64_t offset = given_offset(call);
        offset = offset == UINT64_MAX ? file_position(call, fd) - (uint64_t)result : offset;
        origin_pull(call->kernel, origin,
                    (Range){offset, offset + (appends ? 0 : (uint64_t)result)});
    }
    return result;
}

/* One message after another. Only the first is waited for, which the interface allows. */
long do_mmsg(Call *call)
{
    bool receives = call->entry.variant == MESSAGE_RECEIVE;
    uint32_t count = 0;
    for (; count < smaller((uint32_t)call->argument[2], IOV_MAX); count++) {
        Call one = *call;
        one.number = receives ? SYS_recvmsg : SYS_sendmsg;
        one.entry = *syscall_entry(one.number);
        one.argument[1] = call->argument[1] + count * sizeof(struct mmsghdr);
        one.argument[2] =
            (call->argument[3] & ~(uint64_t)MSG_WAITFORONE) | (count ? MSG_DONTWAIT : 0);
        long result = one.entry.handler(&one);
        if (result < 0)
            return count ? count : result;
        uint32_t length = (uint32_t)result;
        REPLY(call, one.argument[1] + offsetof(struct mmsghdr, msg_len), length, 0);
        call->progress->done = 0;
    }
    return count;
}
