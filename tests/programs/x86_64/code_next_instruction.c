/* x86 needs no flush or branch between a store and the instruction that it changes. */
#include "../code.h"

int main(void)
{
    static const uint8_t function[] = {
        0x89,    0x3d, 1, 0, 0, 0, /* mov %edi, 1(%rip): the constant of the next instruction */
        MOV_EAX, 0,    0, 0, 0,    /* mov $0, %eax */
        RET,
    };
    uint8_t *code = map(PAGE, PROT_RWX, MAP_PRIVATE, -1);
    memcpy(code, function, sizeof function);
    for (uint32_t i = 1; i <= 100; i++)
        CHECK_EQ(((uint32_t(*)(uint32_t))(uintptr_t)code)(i), i);
    return passed("a store patches the next instruction");
}
