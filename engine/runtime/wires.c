/* Counting visits to wires, inside the traced process. Classes load with no event, so a method gets
 * its wires when the interpreter first comes to one of the right name. Freestanding. */
#include "arch/wires.h"

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define WIRES RUNTIME_VIEW(Wires, WINDOW_WIRES)

static const Wire *next_wire(uint32_t index, uint64_t key)
{
    while (index && WIRES->wires[index % MAX_WIRES].key != key)
        index = WIRES->wires[index % MAX_WIRES].next;
    return index ? &WIRES->wires[index % MAX_WIRES] : 0;
}

static const Wire *first_wire(uint64_t key)
{
    return next_wire(WIRES->chains[wire_chain(key)], key);
}

static uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)address;
}

static bool needs_wires(uint64_t method)
{
    const MethodLayout *layout = &WIRES->layout;
    uint64_t constant = word_at(method + layout->constant_part);
    uint64_t entries = word_at(constant + layout->pool) + layout->pool_entries;
    uint16_t index = *(const uint16_t *)(constant + layout->name_index);
    uint64_t symbol = word_at(entries + index * sizeof(uint64_t));
    uint32_t bit = method_name_bit((const uint8_t *)(symbol + layout->symbol_body),
                                   *(const uint16_t *)(symbol + layout->symbol_length));
    return WIRES->method_names[bit / 8] >> bit % 8 & 1 && !first_wire(method);
}

bool runtime_cross_wires(void)
{
    const Registers *registers = &MAILBOX->registers;
    uint64_t key = registers->pc;
    if (key - WIRES->interpreter_start < WIRES->interpreter_size) {
        uint64_t method = arch_interpreted_method(registers);
        bool is_new = method != WIRES->last_method && needs_wires(method);
        WIRES->last_method = method;
        if (is_new) {
            WIRES->new_method = method;
            return false;
        }
        key = arch_bytecode_pointer(registers);
    }
    bool stops = false;
    for (const Wire *wire = first_wire(key); wire && wire->spot < NO_SPOT;
         wire = wire->is_last ? 0 : next_wire(wire->next, key))
        stops |= ++WIRES->visits[wire->spot] == WIRES->stop_at[wire->spot];
    return !stops;
}
