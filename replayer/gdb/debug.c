/* Getting gdb and the replay together. The replay is brought to its opening moment first, because
 * gdb does not wait long for an answer. */
#include "replayer/gdb/debug.h"

#include "replayer/gdb/session.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static Travel *open_replay(const DebugOptions *options)
{
    const Focus *focus = &options->focus;
    Travel *travel = travel_open(options->path, focus, options->checkpoint_memory);
    Moment opening = focus->is_chosen ? focus->chosen : focus->begin;
    if (opening.effort > 2 * SECOND)
        notice("replaying up to event %lu", opening.event);
    travel_seek(travel, opening);
    uint64_t event = replay_now(&travel->replay).event;
    int signal = travel_signal(travel).si_signo;
    const char *name = sigabbrev_np(signal);
    if (signal)
        notice("process %lu is at event %lu, where it fails with SIG%s", focus->process, event,
               name ? name : "?");
    else
        notice("process %lu is %s event %lu", focus->process,
               focus->is_chosen ? "at" : "at its start, before", event);
    return travel;
}

static int accept_debugger(int listener)
{
    return (int)must(TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC)),
                     "accept the debugger's connection");
}

void debug_on_port(const DebugOptions *options, uint16_t port)
{
    static const int on = 1;
    int listener = (int)must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "create a socket");
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 1) < 0)
        fail("cannot listen on 127.0.0.1:%d: %s", port, strerror(errno));
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    Travel *travel = open_replay(options);
    notice("waiting for `target remote 127.0.0.1:%d`", ntohs(address.sin_port));
    int connection = accept_debugger(listener);
    close(listener);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    gdb_serve(options, travel, connection);
    travel_close(travel);
}

/* A trace is private, and a port is open to every user. This socket has no name left: it can be
 * reached only through `*handle`, as /proc/self/fd/N. */
static int listen_privately(int *handle)
{
    char directory[] = "/tmp/reprise-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = (int)must(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "create a socket");
    must(mkdtemp(directory) ? 0 : -1, "make a directory in /tmp");
    snprintf(address.sun_path, sizeof address.sun_path, "%s/gdb", directory);
    bool listens = bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(listener, 1) == 0;
    *handle = listens ? open(address.sun_path, O_PATH | O_CLOEXEC) : -1;
    int error = errno;
    unlink(address.sun_path);
    rmdir(directory);
    if (*handle < 0)
        fail("cannot make a socket for gdb: %s", strerror(error));
    return listener;
}

/* gdb starts only when it reads a byte from `go`, so a replay that fails leaves the terminal alone.
 * It is forked early, to have none of the engine's descriptors, limits or processor affinity. */
static _Noreturn void become_gdb(char *const arguments[], int handle, int go)
{
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    char byte;
    if (read(go, &byte, 1) != 1)
        _exit(EXIT_REPRISE);
    fcntl(handle, F_SETFD, 0);
    Strings command = {0};
    /* gdb announces each place where it looks for symbols, which for a JVM fills screens. */
    char *connect =
        format_text("pipe target remote /proc/self/fd/%d | grep -v ' from remote target'", handle);
    char *ours[] = {"gdb", "-q", "-ex", connect};
    VECTOR_APPEND(command, ours, COUNT_OF(ours));
    do
        VECTOR_PUSH(command, *arguments);
    while (*arguments++);
    execvp(command.items[0], command.items);
    notice("cannot run gdb: %s", strerror(errno));
    _exit(EXIT_REPRISE);
}

int debug_with_gdb(const DebugOptions *options, char *const arguments[])
{
    int handle;
    int listener = listen_privately(&handle);
    int go[2];
    must(pipe2(go, O_CLOEXEC), "create a pipe");
    pid_t gdb = (pid_t)must(fork(), "start gdb");
    if (!gdb) {
        close(go[1]);
        become_gdb(arguments, handle, go[0]);
    }
    close(handle);
    int gdb_ends = (int)must(pidfd_open(gdb, 0), "watch for gdb's end");
    Travel *travel = open_replay(options);
    signal(SIGINT, SIG_IGN); /* the terminal's keys are for gdb, which passes an interrupt on */
    signal(SIGQUIT, SIG_IGN);
    must(write(go[1], "", 1), "start gdb");

    struct pollfd waits[] = {{listener, POLLIN, 0}, {gdb_ends, POLLIN, 0}};
    must(TEMP_FAILURE_RETRY(poll(waits, COUNT_OF(waits), -1)), "wait for gdb");
    int connection = waits[0].revents ? accept_debugger(listener) : -1;
    close(listener);
    if (connection >= 0)
        gdb_serve(options, travel, connection);
    travel_close(travel);
    int status;
    must(TEMP_FAILURE_RETRY(waitpid(gdb, &status, 0)), "wait for gdb");
    close(gdb_ends);
    close(go[0]);
    close(go[1]);
    return exit_status_of(status);
}
