/* Every kind of store can change code. Each one here writes, in turn, to code, to code that
 * straddles two pages, and to plain data, since one instruction may do all three. */
#include "../code.h"

/* What is stored: 32 bytes, with the function in the middle so that wide stores begin before it. */
struct patch {
    uint64_t before, function, after[2];
};

static void by_memcpy(struct patch *to, const struct patch *from)
{
    volatile size_t size = sizeof *to; /* Forces a call into the C library. */
    memcpy(to, from, size);
}

static void by_rep_movs(struct patch *to, const struct patch *from)
{
    size_t size = sizeof *to;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    CHECK_EQ(size, 0);
}

static void by_rep_stos(struct patch *to, const struct patch *from)
{
    size_t words = sizeof *to / sizeof to->function;
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(from->function) : "memory");
}

/* The atomic stores change one byte, the constant's lowest, so as never to split a cache line. */
static uint8_t *constant_of(const struct patch *patch)
{
    return (uint8_t *)&patch->function + 1;
}

static void by_cmpxchg(struct patch *to, const struct patch *from)
{
    uint8_t old = *constant_of(to);
    CHECK(!__sync_bool_compare_and_swap(constant_of(to), old + 1, 0));
    CHECK(__sync_bool_compare_and_swap(constant_of(to), old, *constant_of(from)));
}

static void by_xchg(struct patch *to, const struct patch *from)
{
    uint8_t old = *constant_of(to);
    CHECK_EQ(__atomic_exchange_n(constant_of(to), *constant_of(from), __ATOMIC_SEQ_CST), old);
}

static void by_xadd(struct patch *to, const struct patch *from)
{
    uint8_t old = *constant_of(to);
    CHECK_EQ(__sync_fetch_and_add(constant_of(to), *constant_of(from) - old), old);
}

static void by_sse(struct patch *to, const struct patch *from)
{
    __asm__ volatile("movdqu %1, %%xmm0; movdqu %%xmm0, %0" : "+m"(*to) : "m"(*from) : "xmm0");
}

static void by_avx(struct patch *to, const struct patch *from)
{
    __asm__ volatile("vmovdqu %1, %%ymm0; vmovdqu %%ymm0, %0" : "=m"(*to) : "m"(*from) : "xmm0");
}

int main(void)
{
    static void (*const stores[])(struct patch *, const struct patch *) = {
        by_memcpy, by_rep_movs, by_rep_stos, by_cmpxchg, by_xchg, by_xadd, by_sse, by_avx};
    uint8_t *code = map(2 * PAGE, PROT_RWX, MAP_PRIVATE, -1);
    struct patch data = {.function = function_word(0)};
    struct patch *targets[] = {(struct patch *)code, (struct patch *)(code + PAGE - 16)};
    uint32_t value = 0;
    CHECK(__builtin_cpu_supports("avx"));
    *targets[0] = *targets[1] = data;
    for (size_t i = 0; i < 3 * COUNT(stores); i++) {
        struct patch patch = {.function = function_word(++value)};
        for (size_t t = 0; t < COUNT(targets); t++) {
            stores[i % COUNT(stores)](targets[t], &patch);
            CHECK_EQ(call((uint8_t *)&targets[t]->function), value);
        }
        stores[i % COUNT(stores)](&data, &patch);
        CHECK_EQ(data.function, patch.function);
    }
    return passed("string, atomic and vector stores change code");
}
