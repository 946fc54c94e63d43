/* The program's cpuid is a table, taken once from the host. It shows only features that are listed
 * here, so a new one stays hidden until it is known to be deterministic, and it names no core. */
#include "arch/arch.h"
#include "vector_state.h"

#include <cpuid.h>
#include <elf.h>

enum { EAX, EBX, ECX, EDX };
enum { LEAF_STATE = 0xd, SUPPORTED_STATE = 0xe7 /* x87, SSE, AVX and AVX-512 */ };
#define EXTENDED 0x80000000
#define ALL UINT32_MAX
#define ANY CPUID_ANY_SUBLEAF

typedef struct {
    uint32_t leaf;
    uint32_t subleaves; /* ANY if the leaf takes none */
    uint32_t kept[4];   /* what is shown besides the features below */
} LeafRule;

static const LeafRule leaf_rules[] = {
    {0, ANY, {ALL, ALL, ALL, ALL}},
    {1, ANY, {ALL, 0xffff, 0, 0x078bfbff}}, /* model, cache line; what every x86-64 has */
    {2, ANY, {ALL, ALL, ALL, ALL}},
    {4, 6, {ALL, ALL, ALL, ALL}},
    {7, 2, {0, 1 << 9, 0, 1 << 4}}, /* the fast-string hints */
    {LEAF_STATE, COMPONENT_LIMIT, {0}},
    {EXTENDED, ANY, {ALL, ALL, ALL, ALL}},
    {EXTENDED + 1, ANY, {ALL, 0, 1 << 0 | 1 << 8 | 1 << 22, 0x2d93fbff}},
    {EXTENDED + 2, ANY, {ALL, ALL, ALL, ALL}},
    {EXTENDED + 3, ANY, {ALL, ALL, ALL, ALL}},
    {EXTENDED + 4, ANY, {ALL, ALL, ALL, ALL}},
    {EXTENDED + 5, ANY, {ALL, ALL, ALL, ALL}},
    {EXTENDED + 6, ANY, {ALL, ALL, ALL, ALL}},
    {EXTENDED + 7, ANY, {0, 0, 0, 1 << 8}}, /* our time-stamp counter is invariant too */
    {EXTENDED + 8, ANY, {ALL, 0, 0, 0}},
    {EXTENDED + 0x1d, 6, {ALL, ALL, ALL, ALL}},
};

typedef struct {
    const char *name;
    uint32_t leaf;
    uint32_t subleaf;
    uint8_t word;
    uint8_t bit;
} Feature;

static const Feature features[] = {
    {"sse3", 1, 0, ECX, 0},
    {"pclmulqdq", 1, 0, ECX, 1},
    {"ssse3", 1, 0, ECX, 9},
    {"fma", 1, 0, ECX, 12},
    {"cx16", 1, 0, ECX, 13},
    {"sse4_1", 1, 0, ECX, 19},
    {"sse4_2", 1, 0, ECX, 20},
    {"movbe", 1, 0, ECX, 22},
    {"popcnt", 1, 0, ECX, 23},
    {"aes", 1, 0, ECX, 25},
    {"xsave", 1, 0, ECX, 26},
    {"osxsave", 1, 0, ECX, 27},
    {"avx", 1, 0, ECX, 28},
    {"f16c", 1, 0, ECX, 29},
    {"bmi1", 7, 0, EBX, 3},
    {"avx2", 7, 0, EBX, 5},
    {"bmi2", 7, 0, EBX, 8},
    {"avx512f", 7, 0, EBX, 16},
    {"avx512dq", 7, 0, EBX, 17},
    {"adx", 7, 0, EBX, 19},
    {"avx512ifma", 7, 0, EBX, 21},
    {"clflushopt", 7, 0, EBX, 23},
    {"clwb", 7, 0, EBX, 24},
    {"avx512cd", 7, 0, EBX, 28},
    {"sha_ni", 7, 0, EBX, 29},
    {"avx512bw", 7, 0, EBX, 30},
    {"avx512vl", 7, 0, EBX, 31},
    {"avx512vbmi", 7, 0, ECX, 1},
    {"avx512_vbmi2", 7, 0, ECX, 6},
    {"gfni", 7, 0, ECX, 8},
    {"vaes", 7, 0, ECX, 9},
    {"vpclmulqdq", 7, 0, ECX, 10},
    {"avx512_vnni", 7, 0, ECX, 11},
    {"avx512_bitalg", 7, 0, ECX, 12},
    {"avx512_vpopcntdq", 7, 0, ECX, 14},
    {"avx512_fp16", 7, 0, EDX, 23},
    {"avx_vnni", 7, 1, EAX, 4},
    {"avx512_bf16", 7, 1, EAX, 5},
    {"abm", EXTENDED + 1, 0, ECX, 5},
    {"sse4a", EXTENDED + 1, 0, ECX, 6},
};

static CpuidLeaf host_leaf(uint32_t leaf, uint32_t subleaf)
{
    CpuidLeaf found = {leaf, subleaf, {0}};
    __get_cpuid_count(leaf, subleaf == ANY ? 0 : subleaf, &found.value[EAX], &found.value[EBX],
                      &found.value[ECX], &found.value[EDX]);
    return found;
}

static bool is_leaf(const CpuidLeaf *leaf, uint32_t number, uint32_t subleaf)
{
    return leaf->leaf == number && (leaf->subleaf == ANY || leaf->subleaf == subleaf);
}

static uint32_t model_word(const CpuModel *cpu, uint32_t leaf, uint32_t subleaf, unsigned word)
{
    for (uint32_t i = 0; i < cpu->leaf_count; i++)
        if (is_leaf(&cpu->leaves[i], leaf, subleaf))
            return cpu->leaves[i].value[word];
    return 0;
}

static void probe_state_layout(CpuModel *cpu)
{
    uint32_t needed = bit_OSXSAVE | bit_SSE4_2;
    if ((host_leaf(1, ANY).value[ECX] & needed) != needed)
        fail("this processor lacks XSAVE or SSE 4.2, which Reprise needs");
    __asm__("xgetbv" : "=a"(cpu->state_mask) : "c"(0) : "edx");
    cpu->state_mask &= SUPPORTED_STATE;
    cpu->state_size = STATE_HEADER_END;
    for (uint32_t i = FIRST_EXTENDED_COMPONENT; i < COMPONENT_LIMIT; i++)
        if (cpu->state_mask >> i & 1) {
            CpuidLeaf component = host_leaf(LEAF_STATE, i);
            cpu->components[i].size = component.value[EAX];
            cpu->components[i].offset = component.value[EBX];
            cpu->state_size =
                (uint32_t)larger(cpu->state_size, component.value[EAX] + component.value[EBX]);
        }
}

static CpuidLeaf shown_leaf(const CpuModel *cpu, const LeafRule *rule, uint32_t subleaf)
{
    CpuidLeaf leaf = host_leaf(rule->leaf, subleaf);
    uint32_t kept[4];
    memcpy(kept, rule->kept, sizeof kept);
    for (const Feature *feature = features; feature < features + COUNT_OF(features); feature++)
        if (is_leaf(&leaf, feature->leaf, feature->subleaf))
            kept[feature->word] |= 1U << feature->bit;
    for (size_t word = 0; word < COUNT_OF(kept); word++)
        leaf.value[word] &= kept[word];

    if (leaf.leaf == 0)
        leaf.value[EAX] = (uint32_t)smaller(leaf.value[EAX], LEAF_STATE);
    if (leaf.leaf == EXTENDED)
        leaf.value[EAX] = (uint32_t)smaller(leaf.value[EAX], EXTENDED + 0x1e);
    if (is_leaf(&leaf, 7, 0))
        leaf.value[EAX] = 1;
    if (is_leaf(&leaf, LEAF_STATE, 0)) {
        leaf.value[EAX] = cpu->state_mask;
        leaf.value[EBX] = leaf.value[ECX] = cpu->state_size;
    } else if (leaf.leaf == LEAF_STATE) {
        leaf.value[EAX] = cpu->components[subleaf].size;
        leaf.value[EBX] = cpu->components[subleaf].offset;
    }
    return leaf;
}

void arch_cpu_probe(CpuModel *cpu)
{
    *cpu = (CpuModel){0};
    probe_state_layout(cpu);
    for (const LeafRule *rule = leaf_rules; rule < leaf_rules + COUNT_OF(leaf_rules); rule++) {
        if (rule->subleaves == ANY)
            cpu->leaves[cpu->leaf_count++] = shown_leaf(cpu, rule, ANY);
        else
            for (uint32_t subleaf = 0; subleaf < rule->subleaves; subleaf++)
                cpu->leaves[cpu->leaf_count++] = shown_leaf(cpu, rule, subleaf);
    }
}

const char *arch_cpu_missing_feature(const CpuModel *cpu)
{
    if (cpu->leaf_count > ARCH_MAX_CPUID_LEAVES)
        return "a cpuid table of that size";
    CpuModel host;
    arch_cpu_probe(&host);
    for (const Feature *feature = features; feature < features + COUNT_OF(features); feature++) {
        uint32_t wanted = model_word(cpu, feature->leaf, feature->subleaf, feature->word);
        uint32_t present = model_word(&host, feature->leaf, feature->subleaf, feature->word);
        if ((wanted & ~present) >> feature->bit & 1)
            return feature->name;
    }
    bool same_layout = !(cpu->state_mask & ~host.state_mask) &&
                       cpu->state_size >= STATE_HEADER_END && cpu->state_size <= host.state_size;
    for (size_t i = 0; i < COMPONENT_LIMIT; i++)
        if (cpu->components[i].size || cpu->components[i].offset)
            same_layout &= cpu->components[i].size == host.components[i].size &&
                           cpu->components[i].offset == host.components[i].offset;
    return same_layout ? NULL : "the same layout of vector registers";
}

bool arch_cpu_same_vendor(const CpuModel *cpu)
{
    return model_word(cpu, 0, 0, EBX) == host_leaf(0, ANY).value[EBX];
}

uint64_t arch_auxv_value(const CpuModel *cpu, uint64_t type, uint64_t value)
{
    if (type == AT_HWCAP)
        return model_word(cpu, 1, 0, EDX);
    if (type == AT_MINSIGSTKSZ)
        return ARCH_MAX_SIGNAL_FRAME;
    return type == AT_HWCAP2 ? 0 : value;
}
