/* `reprise doctor`: tries each thing that Reprise needs, in a child process, and then a whole
 * recording and replay. */
#include "arch/arch.h"
#include "cli/cli.h"
#include "recorder/recorder.h"
#include "replayer/replayer.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static bool try_processor(void)
{
    CpuModel cpu;
    arch_cpu_probe(&cpu);
    return true;
}

static bool try_proc(void)
{
    char *path = format_text("/proc/%d/exe", getpid());
    struct stat by_id, by_name;
    bool agrees = stat(path, &by_id) == 0 && stat("/proc/self/exe", &by_name) == 0 &&
                  by_id.st_ino == by_name.st_ino;
    free(path);
    return agrees;
}

static bool try_ptrace(void)
{
    return ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0;
}

static bool try_memory_access(void)
{
    char from = 1, to = 0;
    return process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1,
                            0) == 1;
}

static bool try_seccomp(void)
{
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    errno = rules ? -seccomp_load(rules) : ENOMEM;
    return !errno;
}

static bool try_shared_code(void)
{
    int fd = memfd_create("doctor", 0);
    return fd >= 0 && ftruncate(fd, WINDOW_SIZE) == 0 &&
           mmap(NULL, WINDOW_SIZE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0) != MAP_FAILED;
}

static bool try_address_space(void)
{
    return mmap((void *)ARCH_WINDOW, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) != MAP_FAILED;
}

static int sample_trace;

static int open_sample_trace(void *context, const char **path)
{
    (void)context;
    *path = "of the self-test";
    return sample_trace;
}

/* The program is Reprise itself, asked for its version; stdout must then hold the line. */
static bool printed_version(int status)
{
    char line[64] = "";
    errno = 0;
    return status == 0 && pread(STDOUT_FILENO, line, sizeof line - 1, 0) > 0 &&
           strcmp(line, "reprise " REPRISE_VERSION "\n") == 0;
}

static bool try_recording(void)
{
    dup2(memfd_create("output", MFD_CLOEXEC), STDOUT_FILENO);
    RecordResult result =
        record_command(&(RecordOptions){.command = (char *[]){"/proc/self/exe", "--version", NULL},
                                        .policy = &policy_random,
                                        .cpus = 1,
                                        .open_trace = open_sample_trace});
    return !result.error && printed_version(result.exit_status);
}

static bool try_replaying(void)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", sample_trace);
    dup2(memfd_create("output", MFD_CLOEXEC), STDOUT_FILENO);
    return printed_version(replay_trace(path));
}

typedef struct {
    const char *name;
    bool (*attempt)(void);
    const char *remedy; /* null for a self-test, which runs only if all before it passed */
} Check;

static const Check checks[] = {
    {"processor (" ARCH_NAME ")", try_processor,
     "Use a newer processor, or let the hypervisor show all its features."},
    {"/proc", try_proc, "Mount /proc for this pid namespace: mount -t proc proc /proc"},
    {"ptrace", try_ptrace,
     "Run Reprise outside any debugger or tracer. Set `sysctl kernel.yama.ptrace_scope=1` (or 0), "
     "and with\n"
     "    SELinux `setsebool deny_ptrace off`. In a container, allow ptrace in its seccomp "
     "profile, or add\n"
     "    --cap-add=SYS_PTRACE."},
    {"process_vm_readv", try_memory_access,
     "Allow process_vm_readv and process_vm_writev in the container's seccomp profile."},
    {"seccomp filters", try_seccomp,
     "Use a kernel with CONFIG_SECCOMP_FILTER, and allow the seccomp and prctl calls."},
    {"executable shared memory", try_shared_code,
     "Lift `ulimit -v` and `ulimit -f`, and set `sysctl vm.memfd_noexec=0`."},
    {"address space", try_address_space,
     "Use a kernel with at least 47 bits of address for each process."},
    {"record", try_recording, NULL},
    {"replay", try_replaying, NULL},
};

/* Returns null, or what went wrong. */
static const char *run_check(const Check *check)
{
    enum { UNEXPLAINED = 255 };
    fflush(stdout);
    pid_t child = (pid_t)must(fork(), "start a process");
    if (!child) {
        signal(SIGXFSZ, SIG_IGN);
        _exit(check->attempt() ? 0 : errno ? errno : UNEXPLAINED);
    }
    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, child, NULL, 0);
    if (WIFSIGNALED(status))
        return strsignal(WTERMSIG(status));
    int code = WEXITSTATUS(status);
    return !code                                         ? NULL
           : code == EXIT_REPRISE || code == UNEXPLAINED ? "it did not work"
                                                         : strerror(code);
}

static int run_doctor(int count, char **arguments)
{
    next_option(count, arguments, ":h", (const struct option[]){HELP_OPTION, {0}});
    if (optind < count)
        fail("doctor takes no arguments");
    signal(SIGCHLD, SIG_DFL);
    sample_trace = (int)must(memfd_create("trace", MFD_CLOEXEC), "create shared memory");
    bool usable = true;
    for (const Check *check = checks;
         check < checks + COUNT_OF(checks) && (usable || check->remedy); check++) {
        const char *problem = run_check(check);
        printf("%-26s %s%s\n", check->name, problem ? "FAILED: " : "ok", problem ? problem : "");
        if (problem && check->remedy)
            printf("    %s\n", check->remedy);
        usable &= !problem;
    }
    puts(usable ? "This machine can record and replay. No hardware counter is needed."
                : "Reprise cannot work here yet.");
    return usable ? EXIT_SUCCESS : EXIT_REPRISE;
}

const Command command_doctor = {"doctor", run_doctor, "",
                                "check that this machine can record and replay",
                                "Exits with 0 if it can; otherwise says what to change.\n"};
