/* The registers as other tools lay them out: gdb's target description ("i386 Features" in its
 * manual), and the notes of a core file. */
#include "arch/common/banks.h"
#include "arch/debug.h"
#include "vector_state.h"

#include <elf.h>

/* Components of the XSAVE image. The first two have no offset of their own. */
enum { AVX = 2, OPMASK = 5, ZMM_UPPER = 6, ZMM_HIGH = 7 };

/* Where values come from, beyond those. */
enum { FROM_GENERAL = COMPONENT_LIMIT, FROM_DERIVED };

/* What gdb wants that the register file does not hold in that form. */
typedef struct {
    uint32_t selectors[6];
    uint32_t x87[8];
    uint64_t no_system_call;
    uint64_t zero;
} Derived;

#define GENERAL(number) FROM_GENERAL, offsetof(Registers, general[number]), 8
#define DERIVED(field) FROM_DERIVED, offsetof(Derived, field), 4

static const Bank core[] = {
    {"rax", "int64", 8, GENERAL(RAX), 0, 0},
    {"rbx", "int64", 8, GENERAL(RBX), 0, 0},
    {"rcx rdx", "int64", 8, GENERAL(RCX), 0, 0},
    {"rsi rdi", "int64", 8, GENERAL(RSI), 0, 0},
    {"rbp", "data_ptr", 8, GENERAL(RBP), 0, 0},
    {"rsp", "data_ptr", 8, GENERAL(RSP), 0, 0},
    {"r*", "int64", 8, GENERAL(R8), 8, 8},
    {"rip", "code_ptr", 8, FROM_GENERAL, offsetof(Registers, pc), 0, 0, 0},
    {"eflags", "status", 4, FROM_GENERAL, offsetof(Registers, flags), 0, 0, 0},
    {"cs ss ds es fs gs", "int32", 4, DERIVED(selectors), 0, 0},
    {"st*", "i387_ext", 10, 0, STATE_X87_REGISTERS, 16, 0, 8},
    {"fctrl fstat ftag fiseg fioff foseg fooff fop", "int", 4, DERIVED(x87), 0, 0},
    {0}};
static const Bank sse[] = {{"xmm*", "lanes", 16, 0, STATE_XMM, 16, 0, 16},
                           {"mxcsr", "int", 4, 0, STATE_MXCSR, 0, 0, 0},
                           {0}};
static const Bank kernel[] = {{"orig_rax", "int", 8, DERIVED(no_system_call), 0, 0}, {0}};
static const Bank segments[] = {
    {"fs_base", "int", 8, FROM_GENERAL, offsetof(Registers, tls), 0, 0, 0},
    {"gs_base", "int", 8, DERIVED(zero), 0, 0},
    {0}};
static const Bank avx[] = {{"ymm*h", "uint128", 16, AVX, 0, 16, 0, 16}, {0}};
static const Bank avx512[] = {{"xmm*", "lanes", 16, ZMM_HIGH, 0, 64, 16, 16},
                              {"ymm*h", "uint128", 16, ZMM_HIGH, 16, 64, 16, 16},
                              {"k*", "uint64", 8, OPMASK, 0, 8, 0, 8},
                              {"zmm*h", "v2_int128", 32, ZMM_UPPER, 0, 32, 0, 16},
                              {"zmm*h", "v2_int128", 32, ZMM_HIGH, 32, 64, 16, 16},
                              {0}};

static void define_status(FILE *xml)
{
    static const char *const flags[] = {
        [0] = "CF", [2] = "PF",  [4] = "AF",  [6] = "ZF",  [7] = "SF",
        [9] = "IF", [10] = "DF", [11] = "OF", [18] = "AC", [21] = "ID"};
    fputs("<flags id='status' size='4'>", xml);
    for (size_t bit = 0; bit < COUNT_OF(flags); bit++)
        if (flags[bit])
            fprintf(xml, "<field name='%s' start='%zu' end='%zu'/>", flags[bit], bit, bit);
    fputs("</flags>", xml);
}

static const Feature features[] = {
    {"core", core, define_status}, {"sse", sse, define_lanes}, {"linux", kernel, NULL},
    {"segments", segments, NULL},  {"avx", avx, NULL},         {"avx512", avx512, define_lanes}};

static size_t feature_count(const CpuModel *cpu)
{
    return COUNT_OF(features) - !(cpu->state_mask >> AVX & 1) - !(cpu->state_mask >> ZMM_HIGH & 1);
}

void arch_describe_target(const CpuModel *cpu, FILE *xml)
{
    fputs("<architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi>", xml);
    describe_features("i386", features, feature_count(cpu), xml);
}

/* The image has one bit for each x87 register, and gdb wants two (Intel SDM volume 1, 8.1.7). */
static uint32_t full_tags(const uint8_t *image, unsigned top)
{
    enum { ABRIDGED_TAGS = 4, VALID = 0, ZERO = 1, SPECIAL = 2, EMPTY = 3, MAX_EXPONENT = 0x7fff };
    uint32_t tags = 0;
    for (unsigned i = 0; i < 8; i++) {
        const uint8_t *value = image + STATE_X87_REGISTERS + (i - top) % 8 * 16;
        uint64_t significand;
        memcpy(&significand, value, sizeof significand);
        unsigned exponent = (value[8] | (unsigned)value[9] << 8) & MAX_EXPONENT;
        bool is_normal = exponent && exponent != MAX_EXPONENT && significand >> 63;
        unsigned tag = is_normal ? VALID : exponent || significand ? SPECIAL : ZERO;
        tags |= (image[ABRIDGED_TAGS] >> i & 1 ? tag : EMPTY) << 2 * i;
    }
    return tags;
}

void arch_pack_registers(const Registers *registers, const CpuModel *cpu, Bytes *out)
{
    enum { TOP_SHIFT = 11 };
    const uint8_t *image = registers->vector;
    uint16_t words[2]; /* control and status */
    memcpy(words, image, sizeof words);
    Derived derived = {.selectors = {ARCH_CODE_SELECTOR, ARCH_STACK_SELECTOR},
                       .x87 = {words[0], words[1], full_tags(image, words[1] >> TOP_SHIFT & 7)},
                       .no_system_call = UINT64_MAX};
    const uint8_t *sources[FROM_DERIVED + 1] = {image, [FROM_GENERAL] = (const uint8_t *)registers,
                                                [FROM_DERIVED] = (const uint8_t *)&derived};
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++)
        sources[i] = image + cpu->components[i].offset;
    pack_features(features, feature_count(cpu), sources, out);
}

/* Readers find the components by the mask in the software area, at the offsets that Intel uses. */
void arch_core_notes(const Registers *registers, const CpuModel *cpu, NoteWriter *add,
                     void *context)
{
    static const uint32_t offsets[COMPONENT_LIMIT] = {
        [AVX] = 576, [OPMASK] = 1088, [ZMM_UPPER] = 1152, [ZMM_HIGH] = 1664};
    Registers normal = *registers;
    normalise_vector_state(normal.vector, cpu);
    add(context, "CORE", NT_FPREGSET, normal.vector, STATE_HEADER);

    uint8_t image[ARCH_VECTOR_STATE_SIZE] = {0};
    size_t size = STATE_HEADER_END;
    memcpy(image, normal.vector, size);
    image[STATE_SOFTWARE] = (uint8_t)cpu->state_mask;
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++)
        if (cpu->state_mask >> i & 1) {
            memcpy(image + offsets[i], normal.vector + cpu->components[i].offset,
                   cpu->components[i].size);
            size = offsets[i] + cpu->components[i].size;
        }
    add(context, "LINUX", NT_X86_XSTATE, image, size);
}
