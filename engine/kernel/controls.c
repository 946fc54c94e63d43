/* fcntl, flock and ioctl: many calls under one number. What is not listed is refused, because we
 * could not say what it writes. */
#include "engine/kernel/handlers.h"

#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/random.h>
#include <net/if.h>
#include <sys/file.h>
#include <sys/ioctl.h>

typedef struct {
    uint32_t code;
    uint32_t written; /* through the third argument */
} Command;

static const Command *find_command(const Command *commands, size_t count, uint64_t code)
{
    for (size_t i = 0; i < count; i++)
        if (commands[i].code == (uint32_t)code)
            return &commands[i];
    return NULL;
}

/* The process that holds a lock in the way of this request, or 0. */
static int32_t lock_holder(Call *call)
{
    Scratch query = call_scratch(call, NULL, sizeof(struct flock));
    const struct flock *lock = query.local;
    bool found =
        call_read(call, call->argument[2], query.local, sizeof *lock) &&
        tracee_call(call->tracee, CALL(SYS_fcntl, call->argument[0], F_GETLK, query.remote)) == 0;
    return found && lock->l_type != F_UNLCK && lock->l_pid > 0
               ? virtual_pid(call->kernel, lock->l_pid)
               : 0;
}

static bool would_deadlock(const Call *call, int32_t holder)
{
    enum { LONGEST_CHAIN = 10 }; /* the kernel looks no further either */
    for (int i = 0; i < LONGEST_CHAIN && holder != call->group->id; i++) {
        const Group *group = group_by_id(call->kernel, holder);
        holder = 0;
        for (size_t j = 0; group && j < group->tasks.count; j++)
            if (group->tasks.items[j]->wait.kind == WAIT_FILE_LOCK)
                holder = (int32_t)group->tasks.items[j]->wait.object;
    }
    return holder == call->group->id;
}

/* Whoever takes a lock next, outside too, should find what was written under it. */
static long change_lock(Call *call)
{
    if (!call->progress->resumed && descriptor_origin(call, (int)call->argument[0]))
        origins_push(call->kernel, true);
    long result = pass(call);
    if (result == 0)
        retry_later(call->kernel, WAIT_FILE_LOCK);
    return result;
}

/* The kernel does not say who holds a lock that belongs to an open file. */
static bool is_held_outside(const Call *call, int32_t holder)
{
    return holder ? !group_by_id(call->kernel, holder) : call->kernel->groups.count == 1;
}

static long wait_for_lock(Call *call, int without_waiting)
{
    call->argument[1] = (uint64_t)without_waiting;
    long result = change_lock(call);
    if (result != -EAGAIN && result != -EACCES)
        return result;
    int32_t holder = without_waiting == F_SETLK ? lock_holder(call) : 0;
    if (would_deadlock(call, holder))
        return -EDEADLK;
    return call_block(call, (Wait){.kind = WAIT_FILE_LOCK,
                                   .object = (uint64_t)holder,
                                   .on_outside = is_held_outside(call, holder)});
}

long do_flock(Call *call)
{
    bool may_wait = !(call->argument[1] & LOCK_NB);
    call->argument[1] |= LOCK_NB;
    long result = change_lock(call);
    return result == -EAGAIN && may_wait
               ? call_block(call,
                            (Wait){.kind = WAIT_FILE_LOCK, .on_outside = is_held_outside(call, 0)})
               : result;
}

/* The third argument points at `size` bytes, with a pid at `offset`. */
static long pass_with_pid_in(Call *call, size_t size, size_t offset)
{
    Scratch copy = call_scratch(call, NULL, size);
    if (!call_read(call, call->argument[2], copy.local, size))
        return -EFAULT;
    pid_t *pid = (pid_t *)((char *)copy.local + offset);
    *pid = real_pid(call->kernel, *pid);
    call->argument[2] = copy.remote;
    return pass(call);
}

static long pass_with_pid_out(Call *call, size_t size, size_t offset)
{
    long result = pass_with_output(call, 2, size);
    if (result == 0)
        translate_pid_at(call, call->argument[2] + offset);
    return result;
}

static bool is_mapped_for_writing(const Kernel *kernel, const Origin *origin)
{
    VECTOR_EACH (process, kernel->engine->processes)
        VECTOR_EACH (region, (*process)->space->regions)
            if (region->file == origin->copy &&
                (region->flags & (MAPPING_SHARED | MAPPING_NEVER_WRITABLE)) == MAPPING_SHARED)
                return true;
    return false;
}

/* The kernel cannot see the mappings, which are of our copy, and a seal would shut our writes out.
 */
static long add_seals(Call *call)
{
    Origin *origin = descriptor_origin(call, (int)call->argument[0]);
    int seals = origin ? fcntl(origin->fd, F_GET_SEALS) : -1;
    if (seals < 0 || seals & F_SEAL_SEAL)
        return pass(call);
    if (call->argument[2] & F_SEAL_WRITE && is_mapped_for_writing(call->kernel, origin))
        return -EBUSY;
    origin_push(call->kernel, origin, WHOLE_FILE);
    return pass(call);
}

long do_fcntl(Call *call)
{
    static const Command plain[] = {{F_GETFD, 0},
                                    {F_SETFD, 0},
                                    {F_GETFL, 0},
                                    {F_GETSIG, 0},
                                    {F_SETSIG, 0},
                                    {F_GETLEASE, 0},
                                    {F_NOTIFY, 0},
                                    {F_GETPIPE_SZ, 0},
                                    {F_SETPIPE_SZ, 0},
                                    {F_GET_SEALS, 0},
                                    {F_GETOWN, 0},
                                    {F_SET_RW_HINT, 0},
                                    {F_GET_RW_HINT, sizeof(uint64_t)}};
    int command = (int)call->argument[1];
    const Command *known;
    call->kernel->has_io_signals |=
        command == F_SETOWN || command == F_SETOWN_EX || command == F_NOTIFY;
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return do_dup(call);
    case F_SETFL:
        call->kernel->flags_epoch++;
        return pass(call);
    case F_ADD_SEALS:
        return add_seals(call);
    case F_GETLK:
    case F_OFD_GETLK:
        return pass_with_pid_out(call, sizeof(struct flock), offsetof(struct flock, l_pid));
    case F_SETLK:
    case F_OFD_SETLK:
        return change_lock(call);
    case F_SETLKW:
    case F_OFD_SETLKW:
        return wait_for_lock(call, command == F_SETLKW ? F_SETLK : F_OFD_SETLK);
    case F_SETOWN:
        call->entry.arguments[2].kind = ARG_PID;
        return pass(call);
    case F_SETOWN_EX:
        return pass_with_pid_in(call, sizeof(struct f_owner_ex), offsetof(struct f_owner_ex, pid));
    case F_GETOWN_EX:
        return pass_with_pid_out(call, sizeof(struct f_owner_ex), offsetof(struct f_owner_ex, pid));
    default:
        known = find_command(plain, COUNT_OF(plain), (uint64_t)command);
        return known ? pass_with_output(call, 2, known->written)
                     : call_unsupported(call, "command", (uint32_t)command, -EINVAL);
    }
}

static long list_interfaces(Call *call)
{
    struct ifconf list;
    if (!READ_VALUE(call, call->argument[2], list))
        return -EFAULT;
    call->argument[3] = (uint64_t)list.ifc_buf; /* ioctl ignores it; it names the second output */
    call->entry.arguments[3] = (Argument){ARG_OUT, 0, (uint32_t)list.ifc_len};
    return pass_with_output(call, 2, sizeof list);
}

#define TERMIOS sizeof(struct termios)
#define INTERFACE sizeof(struct ifreq)

/* clang-format off */
static const Command requests[] = {
    {TCGETS, TERMIOS}, {TCSETS, 0}, {TCSETSW, 0}, {TCSETSF, 0}, {TCFLSH, 0}, {TCXONC, 0},
#ifdef TCGETS2
    {TCGETS2, sizeof(struct termios2)}, {TCSETS2, 0}, {TCSETSW2, 0}, {TCSETSF2, 0},
#endif
    {TCSBRK, 0},
    {TIOCGWINSZ, sizeof(struct winsize)}, {TIOCSWINSZ, 0}, {TIOCSCTTY, 0}, {TIOCNOTTY, 0},
    {TIOCGPTN, sizeof(int)}, {TIOCSPTLCK, 0}, {TIOCGPTPEER, 0}, {TIOCPKT, 0}, {TIOCEXCL, 0},
    {TIOCNXCL, 0}, {TIOCGETD, sizeof(int)}, {TIOCOUTQ, sizeof(int)},
    {TCGETA, sizeof(struct termio)}, {TCSETA, 0}, {TCSETAW, 0}, {TCSETAF, 0}, {TIOCSETD, 0},
    {TIOCGLCKTRMIOS, TERMIOS}, {TIOCGPKT, sizeof(int)}, {TIOCGPTLCK, sizeof(int)},
    {TIOCGEXCL, sizeof(int)}, {FIOQSIZE, sizeof(int64_t)}, {RNDGETENTCNT, sizeof(int)},
    {FIONREAD, sizeof(int)}, {FIONBIO, 0}, {FIOASYNC, 0}, {FIOCLEX, 0}, {FIONCLEX, 0},
    {FS_IOC_GETFLAGS, sizeof(int)}, {FS_IOC_SETFLAGS, 0}, {FIGETBSZ, sizeof(int)},
    {BLKGETSIZE64, sizeof(uint64_t)}, {BLKSSZGET, sizeof(int)}, {SIOCATMARK, sizeof(int)},
    {SIOCGIFNAME, INTERFACE}, {SIOCGIFINDEX, INTERFACE}, {SIOCGIFFLAGS, INTERFACE},
    {SIOCGIFADDR, INTERFACE}, {SIOCGIFDSTADDR, INTERFACE}, {SIOCGIFBRDADDR, INTERFACE},
    {SIOCGIFNETMASK, INTERFACE}, {SIOCGIFHWADDR, INTERFACE}, {SIOCGIFMTU, INTERFACE},
    {SIOCGIFMETRIC, INTERFACE}, {SIOCGIFTXQLEN, INTERFACE}, {SIOCGIFMAP, INTERFACE},
    {SIOCSIFFLAGS, 0}};
/* clang-format on */

long do_ioctl(Call *call)
{
    uint32_t request = (uint32_t)call->argument[1];
    DescriptorKind kind = descriptor(call->kernel, call->group, (int)call->argument[0])->kind;
    if (kind == FD_TERMINAL)
        show_job_control_signals(call);
    if (request == FIONBIO || request == FIOASYNC)
        call->kernel->flags_epoch++;
    if (request == TIOCGPGRP || request == TIOCGSID)
        return pass_with_pid_out(call, sizeof(pid_t), 0);
    if (request == TIOCSPGRP)
        return pass_with_pid_in(call, sizeof(pid_t), 0);
    if (request == SIOCGIFCONF)
        return list_interfaces(call);
    if (request == FICLONE || request == FICLONERANGE) {
        origins_push(call->kernel, false);
        return change_file(call, WHOLE_FILE);
    }
    const Command *known = find_command(requests, COUNT_OF(requests), request);
    if (known)
        return pass_with_output(call, 2, known->written);
    return kind == FD_UNKNOWN ? -EBADF : call_unsupported(call, "request", request, -ENOTTY);
}
