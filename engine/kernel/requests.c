/* Which call a thread is making. POWER and Z keep old forms that pack several calls, or all their
 * arguments, behind one number. These are unpacked here, so that the model sees only direct calls.
 */
#include "engine/kernel/call.h"

#include <linux/net.h>

typedef struct {
    const char *name;
    uint8_t argument_count;
} SocketCall;

static const SocketCall socket_calls[] = {[SYS_SOCKET] = {"socket", 3},
                                          [SYS_BIND] = {"bind", 3},
                                          [SYS_CONNECT] = {"connect", 3},
                                          [SYS_LISTEN] = {"listen", 2},
                                          [SYS_ACCEPT] = {"accept4", 3},
                                          [SYS_GETSOCKNAME] = {"getsockname", 3},
                                          [SYS_GETPEERNAME] = {"getpeername", 3},
                                          [SYS_SOCKETPAIR] = {"socketpair", 4},
                                          [SYS_SEND] = {"sendto", 4},
                                          [SYS_RECV] = {"recvfrom", 4},
                                          [SYS_SENDTO] = {"sendto", 6},
                                          [SYS_RECVFROM] = {"recvfrom", 6},
                                          [SYS_SHUTDOWN] = {"shutdown", 2},
                                          [SYS_SETSOCKOPT] = {"setsockopt", 5},
                                          [SYS_GETSOCKOPT] = {"getsockopt", 5},
                                          [SYS_SENDMSG] = {"sendmsg", 3},
                                          [SYS_RECVMSG] = {"recvmsg", 3},
                                          [SYS_ACCEPT4] = {"accept4", 4},
                                          [SYS_RECVMMSG] = {"recvmmsg", 5},
                                          [SYS_SENDMMSG] = {"sendmmsg", 4}};

/* ipc(call, first, second, third, pointer, fifth): which of them each direct argument is. */
enum { NONE, ARG1, ARG2, ARG3, POINTER, ARG5 };
enum { SEMTIMEDOP = 4, SEMCTL = 3, MSGRCV = 12, SHMAT = 21 };

typedef struct {
    const char *name;
    uint8_t sources[5];
    uint8_t command; /* the source that may carry IPC_64, which the direct calls imply */
} IpcCall;

static const IpcCall ipc_calls[] = {
    [1] = {"semtimedop", {ARG1, POINTER, ARG2}, NONE},
    [2] = {"semget", {ARG1, ARG2, ARG3}, NONE},
    [SEMCTL] = {"semctl", {ARG1, ARG2, ARG3}, ARG3},
    [SEMTIMEDOP] = {"semtimedop", {ARG1, POINTER, ARG2, ARG5}, NONE},
    [11] = {"msgsnd", {ARG1, POINTER, ARG2, ARG3}, NONE},
    [MSGRCV] = {"msgrcv", {ARG1, POINTER, ARG2, ARG5, ARG3}, NONE},
    [13] = {"msgget", {ARG1, ARG2}, NONE},
    [14] = {"msgctl", {ARG1, ARG2, POINTER}, ARG2},
    [SHMAT] = {"shmat", {ARG1, POINTER, ARG2}, NONE},
    [22] = {"shmdt", {POINTER}, NONE},
    [23] = {"shmget", {ARG1, ARG2, ARG3}, NONE},
    [24] = {"shmctl", {ARG1, ARG2, POINTER}, ARG2}};

static void read_arguments(const Space *space, Request *request, uint64_t address, size_t count)
{
    memset(request->arguments, 0, sizeof request->arguments);
    if (!space_read(space, address, request->arguments, count * sizeof(uint64_t)))
        request->error = -EFAULT;
}

static void unpack_mmap(const Space *space, Request *request)
{
    if (ARCH_MMAP_TAKES_BLOCK)
        read_arguments(space, request, request->arguments[0], COUNT_OF(request->arguments));
}

static void unpack_socketcall(const Space *space, Request *request)
{
    uint32_t code = (uint32_t)request->arguments[0];
    if (code >= COUNT_OF(socket_calls) || !socket_calls[code].name) {
        request->error = -EINVAL;
        return;
    }
    request->number = syscall_number(socket_calls[code].name);
    read_arguments(space, request, request->arguments[1], socket_calls[code].argument_count);
}

static void unpack_ipc(const Space *space, Request *request)
{
    enum { IPC_64 = 0x100 };
    uint64_t given[COUNT_OF(request->arguments)];
    memcpy(given, request->arguments, sizeof given);
    uint16_t code = (uint16_t)given[0];
    bool is_first_version = (uint32_t)given[0] == code;
    if (code >= COUNT_OF(ipc_calls) || !ipc_calls[code].name) {
        request->error = -ENOSYS;
        return;
    }
    const IpcCall *call = &ipc_calls[code];
    given[call->command] &= ~(uint64_t)IPC_64;
    given[NONE] = 0;
    if (code == SEMTIMEDOP && ARCH_MMAP_TAKES_BLOCK) /* such an ISA has no room for a fifth */
        given[ARG5] = given[ARG3];
    uint64_t wrapped[2] = {0};
    size_t wrapped_count = code == SEMCTL ? 1 : code == MSGRCV && is_first_version ? 2 : 0;
    if (wrapped_count &&
        !space_read(space, given[POINTER], wrapped, wrapped_count * sizeof *wrapped))
        request->error = -EFAULT;
    if (wrapped_count == 2) {
        given[POINTER] = wrapped[0];
        given[ARG5] = wrapped[1];
    }
    request->number = syscall_number(call->name);
    for (size_t i = 0; i < COUNT_OF(call->sources); i++)
        request->arguments[i] = given[call->sources[i]];
    if (code == SEMCTL)
        request->arguments[3] = wrapped[0];
    if (code == SHMAT)
        request->result_at = given[ARG3];
}

/* _llseek(fd, high, low, result, whence) */
static void unpack_llseek(const Space *space, Request *request)
{
    (void)space;
    const uint64_t *given = request->arguments;
    *request = (Request){.number = SYS_lseek,
                         .arguments = {given[0], given[1] << 32 | given[2], given[4]},
                         .result_at = given[3]};
}

typedef void Unpacker(const Space *space, Request *request);

static Unpacker *unpacker_of(long number)
{
    static struct {
        const char *name;
        Unpacker *unpack;
        long number;
    } forms[] = {{"mmap", unpack_mmap, 0},
                 {"socketcall", unpack_socketcall, 0},
                 {"ipc", unpack_ipc, 0},
                 {"_llseek", unpack_llseek, 0}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!forms[i].number)
            forms[i].number = syscall_number(forms[i].name);
        if (number >= 0 && forms[i].number == number)
            return forms[i].unpack;
    }
    return NULL;
}

Request thread_request(const Thread *thread)
{
    Request request = {.number = arch_syscall_number(&thread->registers)};
    for (unsigned i = 0; i < COUNT_OF(request.arguments); i++)
        request.arguments[i] = arch_syscall_argument(&thread->registers, i);
    Unpacker *unpack = unpacker_of(request.number);
    if (unpack)
        unpack(thread->process->space, &request);
    return request;
}
