/* From a Method to its name, source file and line. */
#include "engine/symbols/hotspot.h"

void java_symbol_text(const HotSpot *vm, uint64_t symbol, char *text, size_t size)
{
    peek_text(vm->peek, symbol + vm_fact(vm, VM_SYMBOL_BODY), text,
              smaller(size, (uint16_t)vm_field(vm, symbol, VM_SYMBOL_LENGTH) + 1));
}

uint64_t java_pool_symbol(const HotSpot *vm, uint64_t pool, uint64_t index)
{
    uint64_t entries = pool + vm_fact(vm, VM_POOL_SIZEOF);
    return index ? peek_word(vm->peek, entries + index * sizeof(uint64_t)) : 0;
}

void java_class_name(const HotSpot *vm, uint64_t class, char *text, size_t size)
{
    java_symbol_text(vm, vm_field(vm, class, VM_CLASS_NAME), text, size);
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '.';
}

static uint64_t pool_of(const HotSpot *vm, uint64_t method)
{
    return vm_field(vm, vm_field(vm, method, VM_METHOD_CONSTANT_PART), VM_METHOD_POOL);
}

/* A class and its pool point at each other, which garbage does not. */
bool java_is_class(const HotSpot *vm, uint64_t class)
{
    return class && vm_field(vm, vm_field(vm, class, VM_CLASS_POOL), VM_POOL_CLASS) == class;
}

bool java_is_method(const HotSpot *vm, uint64_t method)
{
    return java_is_class(vm, vm_field(vm, pool_of(vm, method), VM_POOL_CLASS));
}

uint64_t java_bytecode_index(const HotSpot *vm, uint64_t method, uint64_t pointer)
{
    uint64_t constant = vm_field(vm, method, VM_METHOD_CONSTANT_PART);
    uint64_t index = pointer - constant - vm_fact(vm, VM_METHOD_SIZEOF);
    return index < vm_field(vm, constant, VM_METHOD_CODE_SIZE) ? index : NO_BYTECODE;
}

static uint32_t next_signed(const HotSpot *vm, uint64_t *cursor)
{
    uint32_t zigzag = vm_stream_next(vm, cursor);
    return (zigzag >> 1) ^ (0 - (zigzag & 1));
}

/* The table follows the bytecodes. Each entry is a step in index and line: one byte that holds
 * both, or an escape and two numbers. The entries are in no order. */
static uint32_t line_of(const HotSpot *vm, uint64_t constant, uint64_t wanted)
{
    enum { ESCAPE = 0xff, LINE_BITS = 3, MOST_ENTRIES = 1 << 16 };
    if (!(vm_field(vm, constant, VM_METHOD_FLAGS) & vm_fact(vm, VM_METHOD_HAS_LINES)))
        return 0;
    uint64_t cursor =
        constant + vm_fact(vm, VM_METHOD_SIZEOF) + vm_field(vm, constant, VM_METHOD_CODE_SIZE);
    uint32_t index = 0, line = 0, best_index = 0, best_line = 0;
    for (uint32_t i = 0, byte; i < MOST_ENTRIES && (byte = peek_number(vm->peek, cursor++, 1));
         i++) {
        index += byte == ESCAPE ? next_signed(vm, &cursor) : byte >> LINE_BITS;
        line += byte == ESCAPE ? next_signed(vm, &cursor) : byte % (1 << LINE_BITS);
        if (index <= wanted && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return best_line;
}

Place java_place(const HotSpot *vm, PlaceKind kind, uint64_t pc, uint64_t method, uint64_t index)
{
    uint64_t constant = vm_field(vm, method, VM_METHOD_CONSTANT_PART);
    uint64_t pool = pool_of(vm, method);
    uint64_t class = vm_field(vm, pool, VM_POOL_CLASS);
    uint64_t code_size = vm_field(vm, constant, VM_METHOD_CODE_SIZE);
    Place place = {.kind = code_size ? kind : PLACE_JNI,
                   .pc = pc,
                   .offset = index < code_size ? index : NO_BYTECODE};
    java_class_name(vm, class, place.name, sizeof place.name - 1);
    size_t length = strlen(place.name);
    place.name[length++] = '.';
    java_symbol_text(vm, java_pool_symbol(vm, pool, vm_field(vm, constant, VM_METHOD_NAME_INDEX)),
                     place.name + length, sizeof place.name - length);
    uint64_t source =
        vm_field(vm, pool, VM_POOL_SOURCE_INDEX) | vm_field(vm, class, VM_CLASS_SOURCE_INDEX);
    java_symbol_text(vm, java_pool_symbol(vm, pool, source), place.source, sizeof place.source);
    place.line = place.offset == NO_BYTECODE ? 0 : line_of(vm, constant, index);
    return place;
}
