/* One datagram socket joins the tracer to all tracees; only one of them is ever awake. */
#include "engine/tracee/tracee.h"

#include <dirent.h>
#include <errno.h>

static int ends[2] = {-1, -1};

int channel_tracee_end(void)
{
    if (ends[0] < 0)
        must(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends),
             "create a socket pair");
    return ends[1];
}

FdMessage channel_message(uint64_t address, int fd)
{
    FdMessage message = {.header = {.msg_control = (void *)(address + offsetof(FdMessage, control)),
                                    .msg_controllen = sizeof message.control}};
    struct cmsghdr rights = {
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(message.control, &rights, sizeof rights);
    memcpy(message.control + CMSG_LEN(0), &fd, sizeof fd);
    return message;
}

int channel_message_fd(const FdMessage *message)
{
    int fd;
    memcpy(&fd, message->control + CMSG_LEN(0), sizeof fd);
    return fd;
}

void channel_send(int fd)
{
    FdMessage message;
    message = channel_message((uint64_t)&message, fd);
    must(sendmsg(ends[0], &message.header, 0), "pass a descriptor to the program");
}

static int receive(int end)
{
    FdMessage message;
    message = channel_message((uint64_t)&message, -EMFILE);
    if (recvmsg(end, &message.header, MSG_CMSG_CLOEXEC) < 0)
        return -errno;
    return channel_message_fd(&message);
}

static Scratch place_message(Tracee *tracee, int fd)
{
    Scratch message = window_scratch(tracee->window, NULL, sizeof(FdMessage));
    *(FdMessage *)message.local = channel_message(message.remote, fd);
    return message;
}

long tracee_lend_fd(Tracee *tracee, int fd, bool close_on_exec)
{
    channel_send(fd);
    Scratch message = place_message(tracee, -EMFILE); /* stays if the kernel finds no free number */
    long result = tracee_call(tracee, CALL(SYS_recvmsg, tracee->channel, message.remote,
                                           close_on_exec ? MSG_CMSG_CLOEXEC : 0));
    if (result >= 0)
        return channel_message_fd(message.local);
    recv(ends[1], NULL, 0, 0); /* or the next tracee would get it */
    return result;
}

struct rlimit tracee_lift_file_limit(const Tracee *tracee)
{
    struct rlimit limit = {0};
    if (prlimit(tracee->pid, RLIMIT_NOFILE, NULL, &limit) == 0)
        prlimit(tracee->pid, RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}, NULL);
    return limit;
}

void tracee_restore_file_limit(const Tracee *tracee, struct rlimit limit)
{
    if (limit.rlim_cur < limit.rlim_max)
        prlimit(tracee->pid, RLIMIT_NOFILE, &limit, NULL);
}

int tracee_borrow_fd(Tracee *tracee, int fd)
{
    Scratch message = place_message(tracee, fd);
    long result = tracee_call(tracee, CALL(SYS_sendmsg, tracee->channel, message.remote, 0));
    int borrowed = receive(ends[0]);
    if (borrowed == -EMFILE)
        fail("cannot take a descriptor from the program: %s (raise `ulimit -Hn`)",
             strerror(EMFILE));
    return borrowed < 0 && result < 0 ? (int)result : borrowed;
}

Descriptors tracee_descriptors(const Tracee *tracee)
{
    char *path = format_text("/proc/%d/fd", tracee->pid);
    DIR *listing = opendir(path);
    if (!listing)
        fail("cannot read %s: %s; Reprise needs /proc", path, strerror(errno));
    Descriptors open = {0};
    for (const struct dirent *file; (file = readdir(listing));) {
        int fd = (int)strtol(file->d_name, NULL, 10);
        if (file->d_name[0] != '.' && fd != tracee->channel)
            VECTOR_PUSH(open, fd);
    }
    closedir(listing);
    free(path);
    return open;
}
