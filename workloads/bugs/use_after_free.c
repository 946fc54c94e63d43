/* A use after free: a reader finds a cache entry under the lock, but takes its reference only after
 * it has unlocked. An entry is large enough for malloc to map it, so free unmaps it.
 *
 * Depth 2: the lookup comes before the eviction, and the free before the reference. SIGSEGV. */
#include "race.h"

#include <stdatomic.h>

struct entry {
    atomic_int references;
    char body[1 << 20];
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *cached;

static void release(struct entry *entry)
{
    if (--entry->references == 0)
        free(entry);
}

static struct entry *look_up(void)
{
    pthread_mutex_lock(&cache_lock);
    struct entry *entry = cached;
    pthread_mutex_unlock(&cache_lock);
    race_window(200);
    if (entry)
        entry->references++;
    return entry;
}

static void *read_entry(void *unused)
{
    struct entry *entry = look_up();
    if (entry) {
        race_work(1000 + entry->body[0]);
        release(entry);
    }
    return unused;
}

static void evict(void)
{
    pthread_mutex_lock(&cache_lock);
    struct entry *entry = cached;
    cached = NULL;
    pthread_mutex_unlock(&cache_lock);
    release(entry);
}

int main(void)
{
    cached = calloc(1, sizeof(*cached));
    cached->references = 1;
    pthread_t reader = race_start(read_entry, NULL);
    race_work(1000000);
    race_window(50);
    evict();
    pthread_join(reader, NULL);
    return 0;
}
