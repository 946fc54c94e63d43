/* Which mapped files are kept in the store, and under what key. Only code is: it is the same from
 * run to run, it is nobody's data, and it is not written through mappings, which a file's times
 * would not show. */
#include "engine/kernel/model.h"

#include <elf.h>
#include <unistd.h>

#define SMALLEST_KEPT (128 * KIB)
#define LARGEST_KEPT (400 * MIB)

static bool holds_code(int fd)
{
    enum { JDK_MODULES = (int)0xcafedada, HOTSPOT_CLASS_ARCHIVE = (int)0xf00baba2 };
    int32_t magic = 0;
    return pread(fd, &magic, sizeof magic, 0) == sizeof magic &&
           (memcmp(&magic, ELFMAG, SELFMAG) == 0 || magic == JDK_MODULES ||
            magic == HOTSPOT_CLASS_ARCHIVE);
}

/* Device numbers last only for one boot, and so does a file that has not been synced. */
static bool key_of(int fd, StoreKey *key)
{
    struct stat status;
    char *boot = read_text_file("/proc/sys/kernel/random/boot_id");
    bool known = boot && fstat(fd, &status) == 0;
    if (known) {
        char *identity = format_text("%s %lu %lu %ld %ld.%ld", boot, status.st_dev, status.st_ino,
                                     status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
        *key = store_key(identity, strlen(identity));
        free(identity);
    }
    free(boot);
    return known;
}

static void keep(int original, uint64_t size, StoreKey key)
{
    int fd = store_begin();
    if (fd < 0)
        return;
    StoreKey afterwards;
    if (ftruncate(fd, (off_t)size) == 0 && copy_file_data(fd, original, size) == 0 &&
        key_of(original, &afterwards) && memcmp(&key, &afterwards, sizeof key) == 0)
        store_publish(fd, key, STORED_COPY);
    close(fd);
}

bool origin_borrow_copy(Kernel *kernel, Origin *origin, int fd)
{
    MappedFile *copy = origin->copy;
    Memory *memory = &kernel->engine->memory;
    StoreKey key;
    if (!origin->stamp_is_settled || !(origin->stamp.st_mode & S_IROTH) ||
        copy->size < SMALLEST_KEPT || copy->size > LARGEST_KEPT || !holds_code(fd) ||
        !key_of(fd, &key))
        return false;
    if (!file_borrow(memory, copy, key))
        keep(fd, copy->size, key);
    if (!copy->borrowed && !file_borrow(memory, copy, key))
        return false;
    journal(kernel, &(Record){.kind = RECORD_FILE_KEY, .key = {copy->id, key.high, key.low}});
    writer_append_file(kernel->trace, (FileSpan){copy->id, copy->fd, 0, copy->size, &key});
    return true;
}
