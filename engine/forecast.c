/* A forecast is an array of words: an offset in the file, then three bits for the kind of stop. */
#include "engine/forecast.h"

#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

enum {
    KIND_BITS = 3,
    MAX_OFFSET = 1 << (31 - KIND_BITS),
    MAX_PLACES = 1 << 16,
    FEWEST_AHEAD = 4,
    MOST_AHEAD = 32,
    WORTH_SAVING = 32
};

_Static_assert(MISSED_GUARD < 1 << KIND_BITS, "a kind fits its bits");

typedef struct Forecast {
    StoreKey key;
    VECTOR(wchar_t) places; /* which wmemchr searches a vector register at a time */
    size_t inherited;
    size_t ahead; /* how many places were last prepared */
    size_t reached;
} Forecast;

/* The same for every engine, so no snapshot or checkpoint copies them. */
static VECTOR(Forecast *) forecasts;

static Forecast *load(StoreKey key)
{
    Forecast *forecast = allocate_zeroed(sizeof *forecast);
    forecast->key = key;
    int fd = store_open(key, STORED_FORECAST);
    if (fd >= 0) {
        VECTOR_SPLICE(forecast->places, 0, 0, MAX_PLACES);
        ssize_t size = read(fd, forecast->places.items, VECTOR_BYTES(forecast->places));
        forecast->inherited = forecast->places.count =
            size > 0 ? (size_t)size / sizeof(wchar_t) : 0;
        close(fd);
    }
    VECTOR_PUSH(forecasts, forecast);
    return forecast;
}

/* An ELF file's first page has its build id, and the place and size of each segment. */
static Forecast *forecast_of(const MappedFile *file)
{
    uint8_t head[CODE_PIECE];
    ssize_t size = pread(file->fd, head, sizeof head, 0);
    StoreKey key = store_key(head, size > 0 ? (size_t)size : 0);
    VECTOR_EACH (known, forecasts)
        if (memcmp(&(*known)->key, &key, sizeof key) == 0)
            return *known;
    return load(key);
}

static void prepare(CodeCache *cache, const Region *region, wchar_t place, bool only_guards)
{
    uint64_t pc = region->start + (((uint32_t)place >> KIND_BITS) - region->offset);
    unsigned kind = (uint32_t)place % (1 << KIND_BITS);
    if (pc < region->start || pc >= region->end || (kind == MISSED_GUARD) != only_guards)
        return;
    if (only_guards)
        cache_guard(cache, pc);
    else
        cache_enter(cache, pc, (EntryKind)kind);
}

/* Goes further while the program keeps to the order. Returns where to stop. */
static size_t read_ahead(Forecast *forecast, size_t start)
{
    bool keeps_order = start - forecast->reached < FEWEST_AHEAD;
    forecast->ahead =
        larger(keeps_order ? smaller(forecast->ahead * 2, MOST_AHEAD) : 0, FEWEST_AHEAD);
    return forecast->reached = start + forecast->ahead;
}

void forecast_follow(Space *space, uint64_t pc, unsigned kind)
{
    const Region *region = region_at(space, pc);
    if (!region || !region->file || region->protection != (PROT_READ | PROT_EXEC) ||
        region->file->has_writable_view || region_offset_of(region, pc) >= MAX_OFFSET ||
        !cache_is_plain(space->cache))
        return;
    if (!region->file->forecast)
        region->file->forecast = forecast_of(region->file);
    Forecast *forecast = region->file->forecast;
    wchar_t place = (wchar_t)(region_offset_of(region, pc) << KIND_BITS | kind);
    const wchar_t *first = forecast->places.items;
    const wchar_t *found = first ? wmemchr(first, place, forecast->places.count) : NULL;
    if (!found) {
        if (forecast->places.count < MAX_PLACES)
            VECTOR_PUSH(forecast->places, place);
        return;
    }
    /* A guard is best known before its code is translated, so the first brings them all. */
    bool guards = kind == MISSED_GUARD;
    size_t start = guards ? 0 : (size_t)(found - first);
    size_t end = smaller(forecast->places.count, guards ? MAX_PLACES : read_ahead(forecast, start));
    for (size_t i = start; i < end; i++)
        prepare(space->cache, region, first[i], guards);
}

void forecasts_save(void)
{
    VECTOR_EACH (each, forecasts) {
        Forecast *forecast = *each;
        int fd = forecast->places.count >= forecast->inherited + WORTH_SAVING ? store_begin() : -1;
        if (fd < 0)
            continue;
        if (write_fully(fd, forecast->places.items, VECTOR_BYTES(forecast->places)))
            store_publish(fd, forecast->key, STORED_FORECAST);
        forecast->inherited = forecast->places.count;
        close(fd);
    }
}
