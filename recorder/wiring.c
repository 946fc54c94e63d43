/* A name matches a function or method whose own name ends with it, from a dot or a colon on. */
#include "recorder/wiring.h"

#include "recorder/platform.h"

typedef struct {
    int32_t thread;
    uint64_t *visits;
} Counts;

typedef VECTOR(uint16_t) SpotList;

struct Wiring {
    Engine *engine;
    Symbols *symbols;
    const Spots *spots;
    SpotList fingerprinted;
    bool may_name_native;
    bool may_name_java;
    VECTOR(Counts) counts;  /* sorted by thread */
    const Process *process; /* the running one; no other has code translated */
    bool has_run;
    uint64_t total;
    Stretch stretch;     /* the latest that was looked up */
    SpotList in_stretch; /* the spots that have one of its names */
};

Wiring *wiring_create(Engine *engine, Symbols *symbols, const Spots *spots)
{
    Wiring *wiring = allocate_zeroed(sizeof *wiring);
    *wiring = (Wiring){.engine = engine, .symbols = symbols, .spots = spots};
    VECTOR_EACH (spot, *spots) {
        if (spot->kind == SPOT_CODE)
            VECTOR_PUSH(wiring->fingerprinted, (uint16_t)(spot - spots->items));
        wiring->may_name_native |= *spot->name && spot->kind != SPOT_BYTECODE;
        wiring->may_name_java |= *spot->name && spot->kind != SPOT_OFFSET;
    }
    return wiring;
}

void wiring_destroy(Wiring *wiring)
{
    VECTOR_EACH (counts, wiring->counts)
        free(counts->visits);
    VECTOR_FREE(wiring->counts);
    VECTOR_FREE(wiring->fingerprinted);
    VECTOR_FREE(wiring->stretch.places);
    VECTOR_FREE(wiring->in_stretch);
    free(wiring);
}

static Wires *wires_of(const Process *process)
{
    return (Wires *)(process->space->window->base + WINDOW_WIRES);
}

uint64_t *wiring_visits(Wiring *wiring, int32_t thread)
{
    size_t index;
    VECTOR_SEARCH(index, wiring->counts, counts, counts->thread < thread);
    if (index == wiring->counts.count || wiring->counts.items[index].thread != thread)
        VECTOR_INSERT(
            wiring->counts, index,
            (Counts){thread, allocate_zeroed((wiring->spots->count + 1) * sizeof(uint64_t))});
    return wiring->counts.items[index].visits;
}

void steady_name(char *name)
{
    char *lambda = strstr(name, "$$Lambda");
    char *varying = lambda ? lambda + strlen("$$Lambda") : strstr(name, "+0x");
    varying = varying ? varying : strstr(name, ".0x");
    const char *method = varying ? strrchr(varying, '.') : NULL;
    if (method)
        memmove(varying, method, strlen(method) + 1);
}

static bool has_name(const Place *place, const Spot *spot)
{
    if (!*place->name)
        return spot->kind == SPOT_OFFSET && strcmp(place->module, spot->name) == 0;
    size_t length = strlen(place->name), wanted = strlen(spot->name);
    if (!wanted || wanted > length ||
        spot->kind == (place_is_java(place) ? SPOT_OFFSET : SPOT_BYTECODE))
        return false;
    const char *end = place->name + length - wanted;
    return strcmp(end, spot->name) == 0 && (end == place->name || strchr(".:$", end[-1]));
}

static SpotList spots_named_in(const Wiring *wiring, Place *places, size_t count)
{
    SpotList list = {0};
    for (size_t i = 0; i < count; i++)
        steady_name(places[i].name);
    VECTOR_EACH (spot, *wiring->spots) {
        bool is_named = false;
        for (size_t i = 0; i < count; i++)
            is_named |= has_name(&places[i], spot);
        if (is_named)
            VECTOR_PUSH(list, (uint16_t)(spot - wiring->spots->items));
    }
    return list;
}

static bool is_within_reach(const Spot *spot, uint64_t number)
{
    return number - spot->number + spot->reach <= 2 * spot->reach;
}

/* Returns whether the table had room. */
static bool lay_wire(Wires *wires, uint64_t key, uint16_t spot, bool is_first)
{
    uint32_t index = wires->count + 1;
    if (!index || index >= MAX_WIRES)
        return false;
    wires->count = index;
    wires->wires[index] = (Wire){key, wires->chains[wire_chain(key)], spot, is_first};
    wires->chains[wire_chain(key)] = index;
    return true;
}

static void look_up_stretch(Wiring *wiring, uint64_t pc)
{
    Stretch *stretch = &wiring->stretch;
    if (!wiring->has_run && pc >= stretch->start && pc < stretch->end)
        return;
    VECTOR_FREE(stretch->places);
    VECTOR_FREE(wiring->in_stretch);
    *stretch = symbols_stretch(wiring->symbols, wiring->process, pc, wiring->has_run);
    wiring->has_run = false;
    if (stretch->places.count)
        wiring->in_stretch = spots_named_in(wiring, stretch->places.items, stretch->places.count);
}

static bool begins_line(const Wiring *wiring, uint64_t pc, uint64_t line)
{
    return symbols_address(wiring->symbols, wiring->process, pc).line == line &&
           (pc == wiring->stretch.entry ||
            symbols_address(wiring->symbols, wiring->process, pc - 1).line != line);
}

/* The JIT describes only some instructions, mostly calls. Each ends a stretch. */
static bool is_at_spot(const Wiring *wiring, const Spot *spot, const Instruction *instruction)
{
    const Stretch *stretch = &wiring->stretch;
    const Place *place = &stretch->places.items[0];
    uint64_t pc = instruction->pc;
    if (spot->kind == SPOT_WITHIN)
        return true;
    if (spot->kind == SPOT_ENTRY)
        return pc == stretch->entry && has_name(&VECTOR_LAST(stretch->places), spot);
    if (!place_is_java(place))
        return spot->kind == SPOT_LINE ? begins_line(wiring, pc, spot->number)
                                       : is_within_reach(spot, pc - stretch->entry);
    return has_name(place, spot) && place->offset != NO_BYTECODE &&
           (spot->reach || pc + instruction->length == stretch->end) &&
           is_within_reach(spot, spot->kind == SPOT_LINE ? place->line : place->offset);
}

static bool is_dispatch(const Space *space, const Instruction *instruction)
{
    static const char dispatch[] = ARCH_INTERPRETER_DISPATCH;
    char bytes[sizeof dispatch - 1];
    return space_read(space, instruction->pc, bytes, sizeof bytes) &&
           memcmp(bytes, dispatch, sizeof bytes) == 0;
}

static bool wants_probe(void *context, const Instruction *instruction, uint64_t fingerprint)
{
    Wiring *wiring = context;
    const Space *space = wiring->process->space;
    Wires *wires = wires_of(wiring->process);
    uint64_t pc = instruction->pc;
    if (pc - wires->interpreter_start < wires->interpreter_size)
        return wiring->may_name_java && is_dispatch(space, instruction);
    const Region *region = region_at(space, pc);
    bool is_generated = region && !region->file;
    bool has_wire = false;
    if (is_generated ? wiring->may_name_java && wires->interpreter_size : wiring->may_name_native) {
        look_up_stretch(wiring, pc);
        VECTOR_EACH (spot, wiring->in_stretch)
            if (is_at_spot(wiring, &wiring->spots->items[*spot], instruction))
                has_wire |= lay_wire(wires, pc, *spot, !has_wire);
    }
    VECTOR_EACH (spot, wiring->fingerprinted)
        if (wiring->spots->items[*spot].number == fingerprint)
            has_wire |= lay_wire(wires, pc, *spot, !has_wire);
    return has_wire;
}

typedef struct {
    Wiring *wiring;
    SpotList spots;
    uint32_t last_line;
} MethodWalk;

static bool wire_bytecode(void *context, const Place *place)
{
    MethodWalk *walk = context;
    if (!place->offset)
        walk->spots = spots_named_in(walk->wiring, (Place[]){*place}, 1);
    bool has_wire = false;
    VECTOR_EACH (index, walk->spots) {
        const Spot *spot = &walk->wiring->spots->items[*index];
        if (spot->kind == SPOT_LINE
                ? place->line == spot->number && place->line != walk->last_line
                : spot->kind == SPOT_WITHIN || is_within_reach(spot, place->offset))
            has_wire |= lay_wire(wires_of(walk->wiring->process), place->pc, *index, !has_wire);
    }
    walk->last_line = place->line;
    return walk->spots.count;
}

/* A JVM starts a thread between making its interpreter and running it. */
static void look_for_interpreter(Wiring *wiring, const Process *process)
{
    Wires *wires = wires_of(process);
    if (wires->interpreter_size || !platform_is_jvm(process->space))
        return;
    Range interpreter = symbols_interpreter(wiring->symbols, process, &wires->layout);
    wires->interpreter_start = interpreter.start;
    wires->interpreter_size = interpreter.end - interpreter.start;
    VECTOR_EACH (spot, *wiring->spots) {
        const char *dot = strrchr(spot->name, '.');
        const char *method = dot ? dot + 1 : spot->name;
        uint32_t bit = method_name_bit((const uint8_t *)method, strlen(method));
        wires->method_names[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
}

void wiring_observe(Wiring *wiring, const Record *record)
{
    const Thread *thread =
        record->kind == RECORD_CLONE ? engine_thread(wiring->engine, record->thread) : NULL;
    if (thread)
        look_for_interpreter(wiring, thread->process);
    if (record->kind == RECORD_THREAD_EXIT)
        VECTOR_EACH (counts, wiring->counts)
            if ((uint64_t)counts->thread == record->thread) {
                free(counts->visits);
                size_t index = (size_t)(counts - wiring->counts.items);
                VECTOR_REMOVE(wiring->counts, index);
                break;
            }
}

void wiring_before_run(Wiring *wiring, const Thread *thread, const uint64_t *stop_at)
{
    Space *space = thread->process->space;
    Wires *wires = wires_of(thread->process);
    size_t size = wiring->spots->count * sizeof(uint64_t);
    wiring->process = thread->process;
    wiring->has_run = true;
    wiring->engine->probed_roles = stop_at ? ~0U : 0;
    space->window->mailbox->probing.has_wires = true;
    cache_choose_probes(space->cache, (ProbeChooser){wants_probe, wiring, true});
    memcpy(wires->visits, wiring_visits(wiring, thread->id), size);
    if (stop_at)
        memcpy(wires->stop_at, stop_at, size);
}

bool wiring_after_run(Wiring *wiring, Thread *thread)
{
    Wires *wires = wires_of(thread->process);
    uint64_t *visits = wiring_visits(wiring, thread->id);
    for (size_t spot = 0; spot < wiring->spots->count; spot++) {
        wiring->total += wires->visits[spot] - visits[spot];
        visits[spot] = wires->visits[spot];
    }
    uint64_t method = wires->new_method;
    wires->new_method = 0;
    wiring->has_run = true;
    if (!method)
        return false;
    MethodWalk walk = {.wiring = wiring};
    lay_wire(wires, method, NO_SPOT, true);
    symbols_bytecodes(wiring->symbols, thread->process, method, wire_bytecode, &walk);
    VECTOR_FREE(walk.spots);
    thread->probe_pc = 0; /* the visit has yet to be counted */
    return true;
}

uint64_t wiring_total(const Wiring *wiring)
{
    return wiring->total;
}
