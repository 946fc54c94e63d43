/* Correct alone, but not beside another run of itself, nor after one whose traces are left. The
 * argument says what it takes, before it starts a thread. */
#include "check.h"

#include <netinet/in.h>
#include <sys/socket.h>

static void *nothing(void *unused)
{
    return unused;
}

/* The listener's end closes first, so it lingers. */
static void take_port(int port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_OK(bind(listener, (struct sockaddr *)&address, sizeof address));
    CHECK_OK(listen(listener, 1));
    CHECK_OK(connect(client, (struct sockaddr *)&address, sizeof address));
    CHECK_OK(close(accept(listener, NULL, NULL)));
}

/* As OpenJ9 does to its cache. */
static void fill_cache(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    CHECK_OK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}));
    char *cache = map(PAGE, PROT_RW, MAP_SHARED, fd);
    join_thread(start_thread(nothing, NULL));
    CHECK_EQ(cache[0], 'a');
    cache[0] = 'b';
    CHECK_OK(msync(cache, PAGE, MS_SYNC));
}

int main(int count, char **arguments)
{
    CHECK_EQ(count, 3);
    char *name = arguments[2];
    bool has_file = true;
    if (strcmp(arguments[1], "file") == 0) {
        CHECK(open(name, O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0);
    } else if (strcmp(arguments[1], "temporary") == 0) {
        CHECK(mkstemp(name) >= 0);
    } else if (strcmp(arguments[1], "leftover") == 0) {
        unlink(name);
        join_thread(start_thread(nothing, NULL));
        CHECK(open(name, O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0);
        has_file = false;
    } else {
        has_file = false;
        strcmp(arguments[1], "port") == 0 ? take_port(atoi(name)) : fill_cache(name);
    }
    join_thread(start_thread(nothing, NULL));
    if (has_file)
        CHECK_OK(unlink(name));
    return passed("nothing was in the way");
}
