/* Each synchronous signal reports the program's own PC and address, and the registers as they were
 * before the instruction. That holds too for calls and returns, which translate to several steps.
 */
#include "../code.h"

enum { RAX_MARK = 0x1111, RCX_MARK = 0x2222 };

static struct {
    int number;
    uintptr_t address, pc, sp;
} seen;
static uintptr_t site, resume_pc, resume_sp;

static void note_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_of(context);
    seen.number = number;
    seen.address = (uintptr_t)info->si_addr;
    seen.pc = registers[REG_RIP];
    seen.sp = registers[REG_RSP];
    CHECK_EQ(registers[REG_RAX], RAX_MARK);
    CHECK_EQ(registers[REG_RCX], RCX_MARK);
    registers[REG_RIP] = (greg_t)resume_pc;
    registers[REG_RSP] = (greg_t)resume_sp;
}

/* Runs `setup`, then `instruction` at `site`, with `operand` in rdi. */
#define PROVOKE(setup, instruction, operand)                                               \
    __asm__ volatile("lea 1f(%%rip), %%rdx; mov %%rdx, %0\n"                               \
                     "lea 2f(%%rip), %%rdx; mov %%rdx, %1\n"                               \
                     "mov %%rsp, %2\n" setup "\n1: " instruction "\n2:"                    \
                     : "=m"(site), "=m"(resume_pc), "=m"(resume_sp)                        \
                     : "D"((uintptr_t)(operand)), "a"((long)RAX_MARK), "c"((long)RCX_MARK) \
                     : "rdx", "cc", "memory")

static void expect(const char *what, int number, uintptr_t pc, uintptr_t address, uintptr_t sp)
{
    SAY("%s", what);
    CHECK_EQ(seen.number, number);
    CHECK_EQ(seen.pc, pc);
    CHECK_EQ(seen.address, address);
    CHECK_EQ(seen.sp, sp);
    seen.number = 0;
}

static void check_plain_instructions(uintptr_t closed)
{
    uintptr_t past_end = (uintptr_t)map(PAGE, PROT_READ, MAP_SHARED, create_file("empty", 0));
    uintptr_t code = (uintptr_t)map(PAGE, PROT_RX, MAP_PRIVATE, -1);
    PROVOKE("", "mov 8(%%rdi), %%rax", closed);
    expect("load", SIGSEGV, site, closed + 8, resume_sp);
    PROVOKE("", "mov %%eax, (%%rdi)", code);
    expect("store into read-only code", SIGSEGV, site, code, resume_sp);
    PROVOKE("", "mov %%eax, 1b(%%rip)", 0);
    expect("PC-relative store", SIGSEGV, site, site, resume_sp);
    PROVOKE("", "div %%rdi", 0);
    expect("division by zero", SIGFPE, site, site, resume_sp);
    PROVOKE("", "ud2", 0);
    expect("ud2", SIGILL, site, site, resume_sp);
    PROVOKE("", ".byte 0x06", 0);
    expect("no instruction", SIGILL, site, site, resume_sp);
    PROVOKE("", "int3", 0);
    expect("int3", SIGTRAP, site + 1, 0, resume_sp);
    PROVOKE("", "hlt", 0);
    expect("hlt", SIGSEGV, site, 0, resume_sp);
    PROVOKE("", "mov (%%rdi), %%rax", past_end);
    expect("load past the end of a file", SIGBUS, site, past_end, resume_sp);
}

static void check_transfers(uintptr_t closed)
{
    uintptr_t data = (uintptr_t)map(PAGE, PROT_RW, MAP_PRIVATE, -1);
    PROVOKE("", "call *(%%rdi)", closed);
    expect("call through a bad pointer", SIGSEGV, site, closed, resume_sp);
    PROVOKE("", "jmp *(%%rdi)", closed);
    expect("jump through a bad pointer", SIGSEGV, site, closed, resume_sp);
    PROVOKE("mov %%rdi, %%rsp", "call 2f", closed + 64);
    expect("call on a bad stack", SIGSEGV, site, closed + 56, closed + 64);
    PROVOKE("mov %%rdi, %%rsp", "call *%%rdx", closed + 64);
    expect("indirect call on a bad stack", SIGSEGV, site, closed + 56, closed + 64);
    PROVOKE("mov %%rdi, %%rsp", "ret", closed + 64);
    expect("return on a bad stack", SIGSEGV, site, closed + 64, closed + 64);
    PROVOKE("", "call *%%rdi", 0);
    expect("call to null", SIGSEGV, 0, 0, resume_sp - 8);
    PROVOKE("push %%rdi", "ret", data);
    expect("return into data", SIGSEGV, data, data, resume_sp);
}

int main(void)
{
    static const int numbers[] = {SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGBUS};
    static uint8_t handler_stack[1 << 16];
    CHECK_OK(
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL));
    for (size_t i = 0; i < COUNT(numbers); i++)
        on_signal(numbers[i], note_fault, SA_ONSTACK);
    uintptr_t closed = (uintptr_t)map(PAGE, PROT_NONE, MAP_PRIVATE, -1);
    check_plain_instructions(closed);
    check_transfers(closed);
    return passed("faults report the program's PC, address and registers");
}
