/* Connections. The virtual clock may skip idle time only while nobody waits on the outside, so we
 * note which connections have a recorded process at the other end. */
#include "engine/kernel/handlers.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/un.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    struct sockaddr_storage largest;
} Address;

void socket_option(const Call *call, int fd, int option, void *value, socklen_t size)
{
    Scratch answer = call_scratch(call, value, size);
    tracee_call(call->tracee, CALL(SYS_getsockopt, fd, SOL_SOCKET, option, answer.remote,
                                   call_scratch(call, &size, sizeof size).remote));
    memcpy(value, answer.local, size);
}

static Address address_of(const Call *call, int fd, long getter)
{
    socklen_t size = sizeof(Address);
    Scratch answer = call_scratch(call, NULL, size);
    tracee_call(call->tracee,
                CALL(getter, fd, answer.remote, call_scratch(call, &size, sizeof size).remote));
    return *(const Address *)answer.local;
}

static bool is_internet(const Address *address)
{
    return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

static bool is_this_host(const Address *peer, const Address *local)
{
    if (peer->any.sa_family == AF_INET)
        return ntohl(peer->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET ||
               peer->v4.sin_addr.s_addr == local->v4.sin_addr.s_addr;
    const struct in6_addr *host = &peer->v6.sin6_addr;
    return IN6_ARE_ADDR_EQUAL(host, &local->v6.sin6_addr) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

/* The port is in the same place for both internet families. */
static void note_ends(Call *call, int fd, bool is_connected)
{
    Kernel *kernel = call->kernel;
    if (!kernel->virtual_clock)
        return;
    Address local = address_of(call, fd, SYS_getsockname);
    if (is_internet(&local))
        kernel->ports[local.v4.sin_port / 8] |= (uint8_t)(1 << local.v4.sin_port % 8);
    if (!is_connected)
        return;
    Address peer = address_of(call, fd, SYS_getpeername);
    struct ucred credentials = {0};
    socket_option(call, fd, SO_PEERCRED, &credentials, sizeof credentials);
    bool is_ours = is_internet(&peer)
                       ? is_this_host(&peer, &local) &&
                             kernel->ports[peer.v4.sin_port / 8] >> peer.v4.sin_port % 8 & 1
                       : virtual_pid(kernel, credentials.pid) >= kernel->first_id;
    descriptor(kernel, call->group, fd)->leads_outside = !is_ours;
}

/* Null for an address that the kernel is to choose. */
static char *name_of_address(const Address *address)
{
    const char *path = address->local.sun_path;
    if (is_internet(address) && address->v4.sin_port)
        return format_text("port %d", ntohs(address->v4.sin_port));
    if (address->any.sa_family == AF_UNIX && (path[0] || path[1]))
        return format_text("the socket %s", path[0] ? path : path + 1);
    return NULL;
}

static void prepare_bind_for_search(Call *call)
{
    Address address = {0};
    call_read(call, call->argument[1], &address,
              smaller((uint32_t)call->argument[2], sizeof address.local));
    char *name = name_of_address(&address);
    int fd = (int)call->argument[0], type = 0, yes = 1;
    if (!name)
        return;
    claim(call->kernel, name);
    socket_option(call, fd, SO_TYPE, &type, sizeof type);
    if (is_internet(&address) && type == SOCK_STREAM) /* the last run's connections linger */
        tracee_call(call->tracee, CALL(SYS_setsockopt, fd, SOL_SOCKET, SO_REUSEADDR,
                                       call_scratch(call, &yes, sizeof yes).remote, sizeof yes));
}

long do_bind(Call *call)
{
    if (call->kernel->hooks.claim)
        prepare_bind_for_search(call);
    long result = pass(call);
    if (result == 0)
        note_ends(call, (int)call->argument[0], false);
    return result;
}

/* Asking again says how an attempt in progress has gone. */
long do_connect(Call *call)
{
    int fd = (int)call->argument[0];
    long result = call_without_blocking(call, call_as_given(call), fd, POLLOUT);
    bool in_progress = result == -EINPROGRESS || result == -EALREADY;
    if (result == -EISCONN && call->progress->resumed)
        result = 0;
    if (result == 0 || in_progress)
        note_ends(call, fd, true);
    if (!call_may_block(call, fd))
        return result;
    if (result == -EAGAIN) /* a local listener's backlog is full, which cannot be polled for */
        return call_block(call, (Wait){.kind = WAIT_PEER, .object = (uint64_t)fd});
    if (!in_progress)
        return result;
    return call->progress->timed_out ? -EINPROGRESS : call_block_on(call, fd, POLLOUT);
}

long do_accept(Call *call)
{
    int fd = (int)call->argument[0];
    Extents extents = call_prepare(call, NULL);
    long result = call_without_blocking(call, call_as_given(call), fd, POLLIN);
    call_record_extents(call, &extents, result);
    if (result >= 0) {
        note_ends(call, (int)result, true);
        retry_later(call->kernel, WAIT_PEER);
    }
    return result == -EAGAIN && call_may_block(call, fd) ? call_block_on(call, fd, POLLIN) : result;
}

/* Where the pid of the message's SCM_CREDENTIALS is within its control data, or 0. */
static size_t find_credentials(const Call *call, struct msghdr *message)
{
    enum { LONGEST_CONTROL = 4 << 10 };
    struct cmsghdr part;
    if (call_find(call, ARG_MESSAGE) < 0 || !READ_VALUE(call, call->argument[1], *message) ||
        message->msg_controllen > LONGEST_CONTROL)
        return 0;
    for (size_t at = 0; at + CMSG_LEN(sizeof(pid_t)) <= message->msg_controllen &&
                        READ_VALUE(call, (uint64_t)message->msg_control + at, part) &&
                        part.cmsg_len >= sizeof part && part.cmsg_len <= LONGEST_CONTROL;
         at += CMSG_ALIGN(part.cmsg_len))
        if (part.cmsg_level == SOL_SOCKET && part.cmsg_type == SCM_CREDENTIALS)
            return at + CMSG_LEN(0);
    return 0;
}

void translate_sent_credentials(const Call *call, MailboxCall *real)
{
    struct msghdr message;
    size_t offset = find_credentials(call, &message);
    if (!offset)
        return;
    Scratch control = call_scratch(call, NULL, message.msg_controllen);
    if (!call_read(call, (uint64_t)message.msg_control, control.local, message.msg_controllen))
        return;
    pid_t *pid = (pid_t *)((char *)control.local + offset);
    *pid = real_pid(call->kernel, *pid);
    message.msg_control = (void *)control.remote;
    real->arguments[1] = call_scratch(call, &message, sizeof message).remote;
}

void translate_received_credentials(const Call *call)
{
    struct msghdr message;
    size_t offset = find_credentials(call, &message);
    if (offset)
        translate_pid_at(call, (uint64_t)message.msg_control + offset);
}

long do_getsockopt(Call *call)
{
    long result = pass(call);
    if (result == 0 && (int)call->argument[1] == SOL_SOCKET &&
        (int)call->argument[2] == SO_PEERCRED)
        translate_pid_at(call, call->argument[3] + offsetof(struct ucred, pid));
    return result;
}
