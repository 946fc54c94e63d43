/* An entry is written with no name, so a killed run leaves nothing behind. */
#include "base/store.h"

#include "base/vector.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define STORE_LIMIT GIB /* four JDKs */

enum { NAME_SIZE = 56, KEY_DIGITS = 32 };

StoreKey store_key(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (StoreKey){hash.high64, hash.low64};
}

/* Null if there is to be no store. */
static char *store_path(void)
{
    const char *chosen = getenv("REPRISE_CACHE_DIR");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen)
        return *chosen ? format_text("%s", chosen) : NULL;
    if (caches && *caches == '/')
        return format_text("%s/reprise", caches);
    return home && *home == '/' ? format_text("%s/.cache/reprise", home) : NULL;
}

/* Programs run from what is here, so nobody else may be able to put anything in. */
static int open_directory(bool creates)
{
    char *path = store_path();
    if (!path)
        return -1;
    char *last_slash = strrchr(path, '/');
    if (creates && last_slash) {
        *last_slash = 0;
        mkdir(path, S_IRWXU);
        *last_slash = '/';
    }
    if (creates)
        mkdir(path, S_IRWXU);
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    struct stat status;
    if (directory < 0 || (fstat(directory, &status) == 0 && status.st_uid == geteuid() &&
                          !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return directory;
    close(directory);
    return -1;
}

static void name_entry(StoreKey key, StoreKind kind, char name[NAME_SIZE])
{
    static const char *const endings[] = {
        [STORED_COPY] = "copy", [STORED_FRAMES] = "frames", [STORED_FORECAST] = "forecast"};
    snprintf(name, NAME_SIZE, "%016" PRIx64 "%016" PRIx64 ".reprise-%s", key.high, key.low,
             endings[kind]);
}

static int open_inside(bool creates, const char *name, int flags)
{
    int directory = open_directory(creates);
    if (directory < 0)
        return -1;
    int fd = openat(directory, name, flags | O_CLOEXEC, S_IRUSR);
    close(directory);
    return fd;
}

int store_open(StoreKey key, StoreKind kind)
{
    char name[NAME_SIZE];
    name_entry(key, kind, name);
    int fd = open_inside(false, name, O_RDONLY | O_NOFOLLOW);
    if (fd >= 0) /* most file systems would note it only once a day */
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return fd;
}

int store_begin(void)
{
    return open_inside(true, ".", O_RDWR | O_TMPFILE);
}

typedef struct {
    char name[NAME_SIZE];
    time_t used_at;
    uint64_t size;
} Entry;

static int compare_recency(const void *left, const void *right)
{
    time_t a = ((const Entry *)left)->used_at;
    time_t b = ((const Entry *)right)->used_at;
    return (a < b) - (a > b);
}

/* The directory may be one that the user keeps other files in. */
static bool is_entry(const char *name)
{
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && strlen(name) < NAME_SIZE &&
           strstr(name, ".reprise-") == name + KEY_DIGITS;
}

static void evict(DIR *listing)
{
    VECTOR(Entry) entries = {0};
    struct stat status;
    for (const struct dirent *file; (file = readdir(listing));)
        if (is_entry(file->d_name) && fstatat(dirfd(listing), file->d_name, &status, 0) == 0) {
            Entry entry = {.used_at = status.st_atime, .size = (uint64_t)status.st_size};
            memcpy(entry.name, file->d_name, strlen(file->d_name));
            VECTOR_PUSH(entries, entry);
        }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Entry), compare_recency);
    uint64_t total = 0;
    VECTOR_EACH (entry, entries)
        if (total + entry->size > STORE_LIMIT)
            unlinkat(dirfd(listing), entry->name, 0);
        else
            total += entry->size;
    VECTOR_FREE(entries);
}

void store_publish(int fd, StoreKey key, StoreKind kind)
{
    int directory = open_directory(false);
    DIR *listing = directory < 0 ? NULL : fdopendir(directory);
    if (!listing)
        return;
    char name[NAME_SIZE];
    name_entry(key, kind, name);
    char *unnamed = format_text("/proc/self/fd/%d", fd);
    unlinkat(directory, name, 0);
    linkat(AT_FDCWD, unnamed, directory, name, AT_SYMLINK_FOLLOW);
    free(unnamed);
    evict(listing);
    closedir(listing);
}
