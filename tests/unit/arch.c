/* What every ISA must do, through arch/arch.h alone. */
#include "tests/unit/unit.h"

#include "arch/debug.h"

#include <sys/auxv.h>

#define STACK_TOP (4 * GIB)

static bool read_frame(void *context, uint64_t address, void *bytes, size_t size)
{
    const SignalFrame *frame = context;
    if (address < frame->address || address + size > frame->address + frame->size)
        return false;
    memcpy(bytes, frame->bytes + (address - frame->address), size);
    return true;
}

static bool read_nothing(void *context, uint64_t address, void *bytes, size_t size)
{
    (void)context, (void)address, (void)bytes, (void)size;
    return false;
}

TEST(this_machine_can_replay_its_own_traces)
{
    CpuModel cpu, again;
    arch_cpu_probe(&cpu);
    arch_cpu_probe(&again);
    assert_memory_equal(&cpu, &again, sizeof cpu);
    assert_null(arch_cpu_missing_feature(&cpu));
    assert_true(arch_cpu_same_vendor(&cpu));
    memset(&cpu, 0xff, sizeof cpu);
    assert_non_null(arch_cpu_missing_feature(&cpu));
}

TEST(a_signal_frame_gives_back_what_it_took)
{
    CpuModel cpu;
    arch_cpu_probe(&cpu);
    uint64_t random = 1;
    for (int round = 0; round < 200; round++) {
        Registers before;
        arch_registers_at_exec(&before, random_below(&random, ARCH_USER_LIMIT), STACK_TOP);
        arch_finish_syscall(&before, (long)random_next(&random));
        SignalEntry entry = {.info.si_signo = SIGUSR1,
                             .handler = 0x1000,
                             .stack = STACK_TOP - random_below(&random, 999),
                             .mask = random_next(&random)};
        Registers registers = before;
        SignalFrame frame;
        arch_enter_handler(&registers, &cpu, &entry, &frame);
        assert_int_equal(registers.pc, entry.handler);
        assert_true(frame.address + frame.size <= entry.stack);
        assert_true(frame.size <= larger(getauxval(AT_MINSIGSTKSZ), ARCH_MIN_SIGNAL_STACK * 2));

        arch_set_stack_pointer(&registers, arch_stack_pointer(&registers) + ARCH_RETURN_POPS +
                                               ARCH_SIGNAL_RETURN_POPS);
        SignalEntry restored;
        assert_false(arch_leave_handler(&registers, &cpu, read_nothing, NULL, &restored));
        assert_true(arch_leave_handler(&registers, &cpu, read_frame, &frame, &restored));
        assert_int_equal(restored.mask, entry.mask);
        assert_int_equal(arch_registers_digest(&registers), arch_registers_digest(&before));
    }
}

/* Translating ahead meets data, so any bytes must translate, near the cache or far from it. */
TEST(any_bytes_translate_within_bounds)
{
    static Emitter emitter;
    uint64_t random = 2;
    for (int round = 0; round < 400000; round++) {
        uint64_t bytes[4] = {random_next(&random), random_next(&random)};
        uint64_t pc = round % 2 ? ARCH_WINDOW - GIB : 4 * MIB;
        Instruction instruction;
        assert_true(arch_decode((const uint8_t *)bytes, sizeof bytes, pc, &instruction));
        assert_in_range(instruction.length, 1, ARCH_MAX_INSTRUCTION);
        emitter.origin = WINDOW_CODE;
        emitter.size = emitter.link_count = 0;
        emitter.one_off = round % 3 == 0;
        if (instruction.may_access || instruction.flow == FLOW_CALL)
            arch_emit_probe(&emitter, &instruction);
        arch_emit_instruction(&emitter, &instruction, round % 5 < 2);
        assert_in_range(emitter.size, 0, ARCH_MAX_TRANSLATION);
        assert_in_range(emitter.link_count, 0, 1);
    }
}

TEST(any_bytes_take_an_access_check)
{
    static Emitter emitter;
    uint64_t random = 3;
    Registers registers;
    for (int round = 0; round < 400000; round++) {
        uint64_t bytes[4] = {random_next(&random), random_next(&random)};
        Instruction instruction;
        arch_decode((const uint8_t *)bytes, sizeof bytes, round % 2 ? ARCH_WINDOW - GIB : 4 * MIB,
                    &instruction);
        emitter.origin = WINDOW_CODE;
        emitter.size = emitter.link_count = 0;
        arch_emit_access_check(&emitter, &instruction, TOUCH_READ | TOUCH_WRITE);
        bool is_checked = emitter.size > 0;
        arch_emit_instruction(&emitter, &instruction, true);
        assert_in_range(emitter.size, 0, ARCH_MAX_TRANSLATION);

        arch_registers_at_exec(&registers, instruction.pc, random_next(&random));
        DataAccess accesses[MAX_DATA_ACCESSES];
        size_t count = arch_accesses(&instruction, &registers, accesses);
        for (size_t i = 0; i < count; i++)
            assert_true(accesses[i].start <= accesses[i].end &&
                        (is_checked || !accesses[i].touches));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(this_machine_can_replay_its_own_traces),
                                       cmocka_unit_test(a_signal_frame_gives_back_what_it_took),
                                       cmocka_unit_test(any_bytes_translate_within_bounds),
                                       cmocka_unit_test(any_bytes_take_an_access_check)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
