/* A `rep movs` that faults part way shows its progress in the registers, and goes on from there
 * once the handler has opened the page. */
#include "../code.h"

enum { PAGES = 4 };

extern const uint8_t copy_instruction[];
void copy_bytes(void *to, const void *from, uint64_t unused, size_t size);
__asm__(".text\n"
        "copy_bytes:\n"
        "copy_instruction: rep movsb; ret");

static uint8_t *source, *target;

static void open_page(int number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_of(context);
    size_t done = PAGES * PAGE - registers[REG_RCX];
    CHECK_EQ(registers[REG_RIP], copy_instruction);
    CHECK_EQ(registers[REG_RSI], source + done);
    CHECK_EQ(registers[REG_RDI], target + done);
    CHECK_OK(memcmp(target, source, done));
    CHECK_OK(mprotect((void *)((uintptr_t)info->si_addr & -PAGE), PAGE, PROT_RW));
    count_signal(number, info, context);
}

int main(void)
{
    source = map(PAGES * PAGE, PROT_RW, MAP_PRIVATE, -1);
    target = map(PAGES * PAGE, PROT_RW, MAP_PRIVATE, -1);
    for (size_t i = 0; i < PAGES * PAGE; i++)
        source[i] = i % 251;
    CHECK_OK(mprotect(target + PAGE, (PAGES - 1) * PAGE, PROT_READ));
    on_signal(SIGSEGV, open_page, 0);
    copy_bytes(target, source, 0, PAGES * PAGE);
    CHECK_EQ(*signal_count(SIGSEGV), PAGES - 1);
    CHECK_OK(memcmp(target, source, PAGES * PAGE));
    return passed("rep movs resumes after a fault");
}
