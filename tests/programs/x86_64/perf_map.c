/* Lists generated code in a perf map, uses its place again for other code, and crashes there. */
#include "../code.h"

int main(void)
{
    static const uint8_t nop_ud2[] = {0x90, 0x0f, 0x0b};
    uint8_t *code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    SAY("%s", path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(fd >= 0);
    dprintf(fd, "%p 100 Old.method()V_cold\nno entry\n", (void *)code);
    dprintf(fd, "%" PRIXPTR " 3 New.method(I)V warm\n", (uintptr_t)code);
    dprintf(fd, "%p 100 cut short", (void *)code);
    memcpy(code, nop_ud2, sizeof nop_ud2);
    return (int)call(code) + 1;
}
