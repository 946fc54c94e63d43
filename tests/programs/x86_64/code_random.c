/* Random code, randomly patched and entered at random places, must do what an interpreter of the
 * same bytes does. This tries the cache's splitting, linking, unlinking and rewriting of blocks. */
#include "../check.h"

enum { SLOTS = 1200, SLOT_SIZE = 8, REACH = 24, ROUNDS = 30000, MAX_STEPS = 20000, FUEL = 6 };

typedef enum { SCALE, ADD, NOTHING, JUMP, BRANCH, LOOP, CALL, RETURN, OPERATIONS } Operation;

typedef struct {
    Operation operation;
    int value;
    int target;
} Slot;

typedef struct {
    uint64_t sum;
    int fuel;
    int steps;
} State;

static Slot slots[SLOTS];

static int pick(int bound)
{
    return (int)(random() % bound);
}

static Slot random_slot(int index)
{
    Slot slot = {pick(2) ? (Operation)pick(NOTHING) : (Operation)pick(OPERATIONS), pick(128),
                 index + 1 + pick(REACH)};
    if (slot.operation == LOOP)
        slot.target = index - pick(index < REACH ? index + 1 : REACH);
    if (index == SLOTS - 1 || slot.target >= SLOTS)
        slot.operation = RETURN;
    return slot;
}

static void encode(int index, uint8_t bytes[SLOT_SIZE])
{
    const Slot *slot = &slots[index];
    uint8_t value = (uint8_t)slot->value;
    const uint8_t forms[OPERATIONS][SLOT_SIZE] = {
        [SCALE] = {0x48, 0x8d, 0x84, 0x40, value},                 /* lea rax, [rax * 3 + value] */
        [ADD] = {0x48, 0x83, 0xc0, value, 0x48, 0xff, 0xc0, 0x90}, /* add rax, value; inc rax */
        [NOTHING] = {0x0f, 0x1f, 0x84},
        [JUMP] = {0x0f, 0x1f, 0x00, 0xe9},
        [BRANCH] = {0xa8, value, 0x0f, 0x84}, /* test al, value; jz */
        [LOOP] = {0xff, 0xcf, 0x0f, 0x8f},    /* dec edi; jg */
        [CALL] = {0x0f, 0x1f, 0x00, 0xe8},
        [RETURN] = {0xc3}};
    memcpy(bytes, forms[slot->operation], SLOT_SIZE);
    int32_t displacement = (slot->target - index - 1) * SLOT_SIZE;
    if (slot->operation >= JUMP && slot->operation <= CALL)
        memcpy(bytes + 4, &displacement, sizeof displacement);
}

static void interpret(int index, State *state)
{
    while (state->steps++ < MAX_STEPS && slots[index].operation != RETURN) {
        const Slot *slot = &slots[index++];
        if (slot->operation == SCALE)
            state->sum = state->sum * 3 + (uint64_t)slot->value;
        else if (slot->operation == ADD)
            state->sum += (uint64_t)slot->value + 1;
        else if (slot->operation == CALL)
            interpret(slot->target, state);
        else if (slot->operation == JUMP || (slot->operation == LOOP && --state->fuel > 0) ||
                 (slot->operation == BRANCH && !(state->sum & (uint64_t)slot->value)))
            index = slot->target;
    }
}

static uint64_t execute(const uint8_t *code)
{
    uint64_t sum = 0;
    int fuel = FUEL;
    __asm__ volatile("lea -128(%%rsp), %%rsp; call *%2; lea 128(%%rsp), %%rsp"
                     : "+a"(sum), "+D"(fuel)
                     : "r"(code)
                     : "memory", "cc");
    return sum;
}

/* Bytewise, as a word, or by a string instruction, which no guard can cover. */
static void store(uint8_t *to, const uint8_t *from)
{
    int way = pick(8);
    size_t size = SLOT_SIZE;
    if (way == 0)
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    for (size_t i = 0; way == 1 && i < SLOT_SIZE; i++)
        ((volatile uint8_t *)to)[i] = from[i];
    if (way > 1)
        memcpy(to, from, SLOT_SIZE);
}

static void rewrite(uint8_t *code, int index)
{
    uint8_t bytes[SLOT_SIZE];
    Slot fresh = random_slot(index);
    if (pick(2) && slots[index].operation != LOOP && fresh.operation < LOOP)
        fresh.operation = slots[index].operation; /* the same shape, as when a JIT patches */
    slots[index] = fresh;
    encode(index, bytes);
    store(code + index * SLOT_SIZE, bytes);
}

int main(void)
{
    srandom(1);
    uint8_t *code = (uint8_t *)map(4 * PAGE, PROT_RW | PROT_EXEC, MAP_PRIVATE, -1) + 3;
    for (int index = 0; index < SLOTS; index++)
        rewrite(code, index);
    int compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int entry = pick(SLOTS);
        State state = {0, FUEL, 0};
        interpret(entry, &state);
        if (state.steps < MAX_STEPS) {
            CHECK_EQ(execute(code + entry * SLOT_SIZE), state.sum);
            compared++;
        }
        if (pick(2))
            rewrite(code, (entry + pick(REACH)) % SLOTS);
    }
    CHECK(compared > ROUNDS / 2);
    return passed("random code under random patches");
}
