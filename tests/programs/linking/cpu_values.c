/* The processor's counter reads our clock, and what cannot be repeated is neither advertised nor
 * executable. */
#include "../code.h"

#include <setjmp.h>
#include <sys/auxv.h>

static sigjmp_buf escape;
static uint8_t *code;

static void refused(int number, siginfo_t *info, void *context)
{
    CHECK_EQ(info->si_addr, code);
    CHECK_EQ(*pc_in(context), code + (TRAPS_PASS_INSTRUCTION ? sizeof *hidden_instructions : 0));
    count_signal(number, info, context);
    siglongjmp(escape, 1);
}

static void try_instruction(uint32_t instruction)
{
    memcpy(code, &instruction, sizeof instruction);
    emit_function(code + sizeof instruction, 0);
    if (sigsetjmp(escape, 1) == 0)
        call(code);
}

int main(void)
{
    int64_t outer = now(CLOCK_MONOTONIC);
    uint64_t first = read_counter();
    sleep_for(20 * MILLISECOND);
    int64_t counted = (int64_t)((double)(read_counter() - first) / COUNTER_RATE * SECOND);
    CHECK(counted >= 20 * MILLISECOND && counted <= now(CLOCK_MONOTONIC) - outer + 10);
    SAY("the counter was at %" PRIu64, first);

    CHECK_EQ(getauxval(AT_HWCAP) & HIDDEN_HWCAP, 0);
    CHECK_EQ(getauxval(AT_HWCAP2) & HIDDEN_HWCAP2, 0);
    code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    on_signal(SIGILL, refused, 0);
    for (size_t i = 0; i < COUNT(hidden_instructions); i++) {
        try_instruction(hidden_instructions[i]);
        CHECK_EQ(*signal_count(SIGILL), i + 1);
    }
    check_rewritten_instructions();
    return passed("the processor gives nothing away");
}
