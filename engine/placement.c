/* Tracer and tracees take turns, so they belong on one core. Pinning hides them from the kernel's
 * load balancer, so we do its job: if another core is idle while ours is shared, we move. */
#include "engine/engine.h"

#include <sched.h>
#include <unistd.h>

#define REVIEW_INTERVAL (100 * MILLISECOND)

static struct {
    cpu_set_t allowed;
    int core;
    uint64_t reviewed_at;
    uint64_t idle_before[CPU_SETSIZE];
    uint64_t delay_before;
    uint64_t random;
} placement;

static void move_to(const Engine *engine, int core)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    placement.core = core;
    sched_setaffinity(0, sizeof only, &only);
    VECTOR_EACH (process, engine->processes)
        if ((*process)->tracee.pid)
            sched_setaffinity((*process)->tracee.pid, sizeof only, &only);
}

void placement_pin(const Engine *engine)
{
    if (!CPU_COUNT(&placement.allowed))
        sched_getaffinity(0, sizeof placement.allowed, &placement.allowed);
    placement.random = placement.reviewed_at = wall_now();
    int core = sched_getcpu();
    if (core >= 0 && core < CPU_SETSIZE)
        move_to(engine, core);
}

/* The second number in schedstat: nanoseconds spent runnable but not running. */
static uint64_t run_delay(pid_t pid)
{
    char *path = format_text("/proc/%d/schedstat", pid);
    char *text = read_text_file(path);
    const char *second = text ? strchr(text, ' ') : NULL;
    uint64_t delay = second ? strtoull(second, NULL, 10) : 0;
    free(text);
    free(path);
    return delay;
}

/* The allowed core that was idle longest since the last call, if that was most of the time. */
static int idlest_core(uint64_t elapsed)
{
    char *text = read_text_file("/proc/stat");
    int best = -1;
    uint64_t best_idle = elapsed * 2 / 3;
    for (char *line = text; line && (line = strstr(line, "\ncpu"));) {
        unsigned long core = strtoul(line + 4, &line, 10);
        uint64_t idle = 0;
        for (int column = 0; column < 4; column++) /* user, nice, system, idle */
            idle = strtoull(line, &line, 10) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
        if (core >= CPU_SETSIZE || !CPU_ISSET(core, &placement.allowed))
            continue;
        if (placement.idle_before[core] && idle - placement.idle_before[core] > best_idle) {
            best = (int)core;
            best_idle = idle - placement.idle_before[core];
        }
        placement.idle_before[core] = idle;
    }
    free(text);
    return best;
}

void placement_review(const Engine *engine)
{
    uint64_t elapsed = wall_now() - placement.reviewed_at;
    if (elapsed < REVIEW_INTERVAL * (1 + engine->processes.count / 16) ||
        CPU_COUNT(&placement.allowed) < 2)
        return;
    placement.reviewed_at += elapsed;
    uint64_t delay = run_delay(getpid());
    VECTOR_EACH (process, engine->processes)
        delay += run_delay((*process)->tracee.pid);
    bool crowded = delay > placement.delay_before + elapsed / 3;
    placement.delay_before = delay;
    int core = idlest_core(elapsed);
    /* The coin keeps two recorders on one core from moving together for ever. */
    if (crowded && core >= 0 && core != placement.core && random_below(&placement.random, 2))
        move_to(engine, core);
}
