/* The seccomp filters. Both turn the runtime's marked call into a ptrace stop. While replaying,
 * a process can also do nothing but manage its own memory and copy itself. */
#include "engine/tracee/tracee.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

static const int replay_calls[] = {
    SCMP_SYS(mmap),       SCMP_SYS(munmap),  SCMP_SYS(mprotect), SCMP_SYS(mremap),
    SCMP_SYS(madvise),    SCMP_SYS(recvmsg), SCMP_SYS(close),    SCMP_SYS(clone),
    SCMP_SYS(arch_prctl), SCMP_SYS(getpid),
};

Bytes filter_program(Filter filter)
{
    scmp_filter_ctx rules =
        seccomp_init(filter == FILTER_REPLAY ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_ALLOW);
    int error = rules ? 0 : -ENOMEM;
    if (!error)
        error = seccomp_rule_add(rules, SCMP_ACT_TRACE(0), SCMP_SYS(getppid), 1,
                                 SCMP_A0(SCMP_CMP_EQ, STOP_COOKIE));
    for (size_t i = 0; !error && filter == FILTER_REPLAY && i < COUNT_OF(replay_calls); i++)
        error = seccomp_rule_add(rules, SCMP_ACT_ALLOW, replay_calls[i], 0);
    int fd = (int)must(memfd_create("filter", MFD_CLOEXEC), "create shared memory");
    if (!error)
        error = seccomp_export_bpf(rules, fd);
    if (error)
        fail("cannot build the seccomp filter: %s", strerror(-error));
    seccomp_release(rules);

    Bytes program = {0};
    size_t size = (size_t)lseek(fd, 0, SEEK_CUR);
    VECTOR_SPLICE(program, 0, 0, size);
    must(pread(fd, program.items, size, 0), "read the seccomp filter");
    close(fd);
    return program;
}
