/* A missing stack map, in a model of a JIT: the compiler publishes a method's new body before it
 * registers the body's map, and the collector needs a map for the frame that it finds.
 *
 * Depth 4: the publication comes before a call, the call before the collector's walk, and the walk
 * before both the return and the registration. The collector aborts. */
#include "race.h"

#include <stdatomic.h>
#include <stdio.h>

enum body { NO_FRAME, INTERPRETED, COMPILED, BODIES };

static atomic_int entry_point = INTERPRETED;
static atomic_int top_frame = NO_FRAME;
static pthread_mutex_t maps_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_map[BODIES] = {[NO_FRAME] = true, [INTERPRETED] = true};

static void *compile(void *unused)
{
    race_work(50000);
    entry_point = COMPILED;
    race_window(300);
    pthread_mutex_lock(&maps_lock);
    has_map[COMPILED] = true;
    pthread_mutex_unlock(&maps_lock);
    return unused;
}

static void *mutate(void *unused)
{
    race_window(50);
    for (int call = 0; call < 2; call++) {
        top_frame = entry_point;
        race_work(50000);
        race_window(200);
        top_frame = NO_FRAME;
    }
    return unused;
}

static void *collect(void *unused)
{
    race_work(200000);
    race_window(150);
    pthread_mutex_lock(&maps_lock);
    if (!has_map[top_frame]) {
        fputs("no stack map for a compiled frame\n", stderr);
        abort();
    }
    pthread_mutex_unlock(&maps_lock);
    return unused;
}

int main(void)
{
    pthread_t compiler = race_start(compile, NULL);
    pthread_t mutator = race_start(mutate, NULL);
    pthread_t collector = race_start(collect, NULL);
    pthread_join(compiler, NULL);
    pthread_join(mutator, NULL);
    pthread_join(collector, NULL);
    return 0;
}
