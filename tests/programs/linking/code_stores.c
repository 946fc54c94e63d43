/* Every kind of store can change code. Each one here writes, in turn, to code, to code at the start
 * of a page, and to plain data, since one instruction may do all three. */
#include "../code.h"

typedef uint64_t Pair __attribute__((vector_size(16), aligned(8), may_alias));

static void by_word(uint64_t *to, uint64_t function)
{
    *(volatile uint64_t *)to = function;
}

static void by_bytes(uint64_t *to, uint64_t function)
{
    for (size_t i = 0; i < sizeof function; i++)
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)&function)[i];
}

static void by_memcpy(uint64_t *to, uint64_t function)
{
    const uint64_t words[9] = {[4] = function};
    volatile size_t size = sizeof words; /* Forces a call into the C library. */
    memcpy(to - 4, words, size);
}

static void by_vector(uint64_t *to, uint64_t function)
{
    *(volatile Pair *)(to - 1) = (Pair){0, function};
}

static void by_compare_and_swap(uint64_t *to, uint64_t function)
{
    uint64_t old = *to;
    CHECK(!__sync_bool_compare_and_swap(to, old + 1, 0));
    CHECK(__sync_bool_compare_and_swap(to, old, function));
}

static void by_addition(uint64_t *to, uint64_t function)
{
    uint64_t old = *to;
    CHECK_EQ(__sync_fetch_and_add(to, function - old), old);
}

int main(void)
{
    static void (*const stores[])(uint64_t *, uint64_t) = {
        by_word, by_bytes, by_memcpy, by_vector, by_compare_and_swap, by_addition};
    uint8_t *code = map(2 * PAGE, PROT_RWX, MAP_PRIVATE, -1);
    uint64_t *targets[] = {(uint64_t *)(code + 64), (uint64_t *)(code + PAGE)};
    uint64_t data[9] = {0};
    for (uint32_t value = 0; value < 3 * COUNT(stores); value++) {
        for (size_t t = 0; t < COUNT(targets); t++) {
            stores[value % COUNT(stores)](targets[t], function_word(value));
            CHECK_EQ(call((uint8_t *)targets[t]), value);
        }
        stores[value % COUNT(stores)](data + 4, function_word(value));
        CHECK_EQ(data[4], function_word(value));
    }
    return passed("plain, atomic and vector stores change code");
}
