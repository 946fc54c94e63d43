/* A trip to the tracer costs as much as translating a hundred instructions, so each trip takes all
 * that direct jumps reach from the wanted pc. The blocks are laid out in the program's own order,
 * which keeps its compiler's hot paths straight. */
#include "engine/cache/blocks.h"

enum {
    UNIT_MAX_INSTRUCTIONS = 1024,
    UNIT_REACH = 32 << 10, /* a jump that goes further has probably left the function */
    TIGHT_LOOP_SIZE = 256,
    UNIT_TABLE_SIZE = 4096
};

typedef struct {
    Instruction instruction;
    bool starts_block;
    bool heads_tight_loop;
} Found;

typedef struct {
    Link link;
    uint32_t block;
} PendingLink;

typedef struct {
    CodeCache *cache;
    Found found[UNIT_MAX_INSTRUCTIONS];
    size_t found_count;
    uint16_t table[UNIT_TABLE_SIZE]; /* by pc: an index into `found`, plus one */
    uint64_t targets[2 * UNIT_MAX_INSTRUCTIONS];
    size_t target_count;
    PendingLink links[4 * UNIT_MAX_INSTRUCTIONS];
    size_t link_count;
    Emitter emitter;
} Unit;

static Unit *unit_begin(CodeCache *cache)
{
    static Unit unit;
    unit.cache = cache;
    unit.found_count = unit.target_count = unit.link_count = 0;
    memset(unit.table, 0, sizeof unit.table);
    return &unit;
}

static uint16_t *table_slot(Unit *unit, uint64_t pc)
{
    size_t slot = pc % UNIT_TABLE_SIZE;
    while (unit->table[slot] && unit->found[unit->table[slot] - 1].instruction.pc != pc)
        slot = (slot + 1) % UNIT_TABLE_SIZE;
    return &unit->table[slot];
}

static Found *found_at(Unit *unit, uint64_t pc)
{
    uint16_t index = *table_slot(unit, pc);
    return index ? &unit->found[index - 1] : NULL;
}

/* Decodes from pc until the path ends or joins one that is known. Only the wanted instruction is
 * sure to be code: some JITs put data after a call, and unused code space is zeros. */
static void follow(Unit *unit, uint64_t pc, uint64_t wanted)
{
    size_t block_length = 0;
    while (unit->found_count < UNIT_MAX_INSTRUCTIONS) {
        uint16_t *slot = table_slot(unit, pc);
        if (*slot) {
            unit->found[*slot - 1].starts_block = true;
            return;
        }
        Found *found = &unit->found[unit->found_count];
        const Instruction *instruction = &found->instruction;
        /* Any of these may come to start a block, and a label can have only one. */
        if (label_host(unit->cache, pc, ENTRY_PLAIN) ||
            !fetch_instruction(unit->cache, pc, &found->instruction) ||
            (instruction->likely_data && pc != wanted))
            return;
        *slot = (uint16_t)++unit->found_count;
        found->heads_tight_loop = false;
        found->starts_block =
            block_length % BLOCK_MAX_INSTRUCTIONS == 0 || instruction->flow == FLOW_CALL;
        block_length = instruction->flow == FLOW_CALL ? 0 : block_length + 1;
        if ((instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) &&
            instruction->target - (wanted - UNIT_REACH) < (uint64_t)2 * UNIT_REACH)
            unit->targets[unit->target_count++] = instruction->target;
        if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_END)
            return;
        pc = next_pc(instruction);
    }
}

static void discover(Unit *unit, uint64_t wanted)
{
    unit->targets[unit->target_count++] = wanted;
    for (size_t i = 0; i < unit->target_count; i++) {
        Found *known = found_at(unit, unit->targets[i]);
        if (known)
            known->starts_block = true;
        else
            follow(unit, unit->targets[i], wanted);
    }
}

/* Puts the emitter's bytes in the cache as a block, and makes it the label's. */
static void add_block(Unit *unit, Block block, EntryKind kind, uint32_t entry)
{
    CodeCache *cache = unit->cache;
    Emitter *emitter = &unit->emitter;
    emitter_install(cache, emitter);
    cache->code_end += emitter->size;
    block.host = emitter->origin;
    block.probes = emitter->probes;
    block.host_size = (uint16_t)emitter->size;
    block.label = label_get(cache, block.pc, kind);
    uint32_t index = (uint32_t)cache->blocks.count;
    VECTOR_PUSH(cache->blocks, block);

    Label *label = &cache->labels.items[block.label];
    cache->blocks.items[label->block].state = BLOCK_RETIRED;
    label->block = index;
    label_point(cache, block.label, entry);
    for (uint32_t i = 0; i < emitter->link_count; i++)
        unit->links[unit->link_count++] = (PendingLink){emitter->links[i], index};
    if (block.program_size) {
        piece_add_block(cache, index);
        watch_if_changeable(cache, block.pc, block.pc + block.program_size);
    }
}

static Ending continue_at(Unit *unit, uint64_t pc, bool comes_next)
{
    if (!comes_next)
        arch_emit_jump(&unit->emitter, pc);
    return comes_next ? ENDS_FALLING : ENDS_CLOSED;
}

static void add_prologue(Unit *unit, uint64_t pc, EntryKind kind, bool body_comes_next)
{
    emitter_begin(&unit->emitter, unit->cache->code_end);
    uint32_t entry = arch_emit_prologue(&unit->emitter, pc, kind);
    Ending ending = continue_at(unit, pc, body_comes_next);
    add_block(unit, (Block){.pc = pc, .ending = (uint8_t)ending}, kind, entry);
}

/* `following` is the pc of the block that will be placed directly after, or 0. */
static void add_code(Unit *unit, const Found *first, uint64_t following)
{
    Emitter *emitter = &unit->emitter;
    emitter_begin(emitter, unit->cache->code_end);
    const Instruction *last;
    const Found *found = first;
    do {
        last = &found->instruction;
        emit_instruction(unit->cache, emitter, last);
        found = falls_through(last) ? found_at(unit, next_pc(last)) : NULL;
    } while (found && !found->starts_block);

    uint64_t end = next_pc(last);
    Ending ending = last->flow == FLOW_CALL ? ENDS_CALLING : ENDS_CLOSED;
    if (falls_through(last))
        ending = continue_at(unit, end, end == following);
    if (emitter->size < ARCH_JUMP_SIZE) /* room for the jump that replaces a dead block */
        arch_emit_padding(emitter, ARCH_JUMP_SIZE - emitter->size);
    uint64_t pc = first->instruction.pc;
    add_block(unit,
              (Block){.pc = pc, .program_size = (uint16_t)(end - pc), .ending = (uint8_t)ending},
              ENTRY_PLAIN, emitter->origin);
    if (ending == ENDS_CALLING)
        add_prologue(unit, end, ENTRY_RETURN, end == following);
}

static void resolve_links(Unit *unit)
{
    for (size_t i = 0; i < unit->link_count; i++)
        label_add_site(unit->cache, &unit->links[i].link, unit->links[i].block, false);
}

static bool jumps_back(const Instruction *instruction)
{
    return (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) &&
           instruction->target <= instruction->pc;
}

/* A backward jump ticks in a prologue. For a tight loop that goes right before the head, and the
 * way in jumps over it. Other backward jumps are mostly cold paths rejoining a hot one, which must
 * not pay for them; their prologues go after the unit. */
static void mark_tight_loops(Unit *unit)
{
    for (size_t i = 0; i < unit->found_count; i++) {
        const Instruction *jump = &unit->found[i].instruction;
        Found *head = jumps_back(jump) && jump->pc - jump->target < TIGHT_LOOP_SIZE
                          ? found_at(unit, jump->target)
                          : NULL;
        if (head && head->starts_block && !label_host(unit->cache, jump->target, ENTRY_LOOP))
            head->heads_tight_loop = true;
    }
}

static void add_other_loop_prologues(Unit *unit)
{
    for (size_t i = 0; i < unit->found_count; i++) {
        const Instruction *jump = &unit->found[i].instruction;
        if (jumps_back(jump) && !label_host(unit->cache, jump->target, ENTRY_LOOP))
            add_prologue(unit, jump->target, ENTRY_LOOP, false);
    }
}

/* In `targets`, sorted by insertion, since they were found nearly in order. Returns how many. */
static size_t list_starts(Unit *unit)
{
    uint64_t *starts = unit->targets;
    size_t count = 0;
    for (const Found *found = unit->found; found < unit->found + unit->found_count; found++) {
        if (!found->starts_block)
            continue;
        size_t place = count++;
        for (; place && starts[place - 1] > found->instruction.pc; place--)
            starts[place] = starts[place - 1];
        starts[place] = found->instruction.pc;
    }
    return count;
}

void translate_unit(CodeCache *cache, uint64_t pc, EntryKind kind)
{
    Unit *unit = unit_begin(cache);
    discover(unit, pc);
    mark_tight_loops(unit);
    const uint64_t *starts = unit->targets;
    size_t count = list_starts(unit);
    uint64_t with_prologue = kind == ENTRY_PLAIN || kind == ENTRY_LOOP ? 0 : pc;
    for (size_t i = 0; i < count; i++) {
        const Found *first = found_at(unit, starts[i]);
        if (starts[i] == with_prologue && !label_host(cache, pc, kind))
            add_prologue(unit, pc, kind, !first->heads_tight_loop);
        if (first->heads_tight_loop)
            add_prologue(unit, starts[i], ENTRY_LOOP, true);
        bool is_followed = i + 1 < count && starts[i + 1] != with_prologue &&
                           !found_at(unit, starts[i + 1])->heads_tight_loop;
        add_code(unit, first, is_followed ? starts[i + 1] : 0);
    }
    add_other_loop_prologues(unit);
    resolve_links(unit);
}

void translate_prologue(CodeCache *cache, uint64_t pc, EntryKind kind)
{
    Unit *unit = unit_begin(cache);
    add_prologue(unit, pc, kind, false);
    resolve_links(unit);
}
