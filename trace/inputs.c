/* The digest of an `input` record. */
#include "trace/inputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { END_SIZE = 128 << 10 };

bool input_digest(const char *path, uint64_t *size, uint64_t *digest)
{
    static uint8_t bytes[END_SIZE];
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    *size = (uint64_t)status.st_size;
    ssize_t count = pread(fd, bytes, END_SIZE, 0);
    *digest = XXH3_64bits(bytes, count < 0 ? 0 : (size_t)count);
    if (*size > END_SIZE && (count = pread(fd, bytes, END_SIZE, status.st_size - END_SIZE)) > 0)
        *digest = XXH3_64bits_withSeed(bytes, (size_t)count, *digest);
    close(fd);
    return count >= 0;
}
