/* OpenJ9 patches running code in three stores: a jump-to-self over the head, then the tail, then
 * the head. A thread caught in the jump must be preempted there, and go on with the new code. */
#include "../code.h"

enum { JUMP_TO_SELF = 0xfeeb, ROUNDS = 5, STEP = 0x01010101 };

static uint8_t *code;
static atomic_int result;
static atomic_bool seen_spinning;

static void sample_pc(int number, siginfo_t *info, void *context)
{
    if (registers_of(context)[REG_RIP] == (greg_t)code)
        seen_spinning = true;
    count_signal(number, info, context);
}

static void *keep_calling(void *unused)
{
    while (result != ROUNDS * STEP) {
        uint32_t value = call(code);
        CHECK_EQ(value % STEP, 0); /* A mix of old and new bytes is no multiple. */
        result = (int)value;
    }
    return unused;
}

static void wait_until_spinning(pthread_t thread)
{
    for (seen_spinning = false; !seen_spinning;) {
        int samples = *signal_count(SIGUSR1);
        CHECK_OK(pthread_kill(thread, SIGUSR1));
        wait_for_value(signal_count(SIGUSR1), samples + 1);
        sleep_for(MILLISECOND); /* Lets the thread leave the handler. */
    }
}

int main(void)
{
    code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    emit_function(code, 0);
    on_signal(SIGUSR1, sample_pc, 0);
    pthread_t thread = start_thread(keep_calling, NULL);
    for (int round = 1; round <= ROUNDS; round++) {
        uint64_t word = function_word(round * STEP);
        *(_Atomic uint16_t *)code = JUMP_TO_SELF;
        wait_until_spinning(thread);
        memcpy(code + 2, (uint8_t *)&word + 2, FUNCTION_SIZE - 2);
        *(_Atomic uint16_t *)code = (uint16_t)word;
        wait_for_value(&result, round * STEP);
    }
    join_thread(thread);
    return passed("code is patched under a thread that spins in it");
}
