/* Probes, inside the traced process. A survey probes every access, and notes the sites at which two
 * threads touch one word and at least one of them writes. Otherwise only known sites have probes.
 * Either way, a thread stops at some visits to the sites that the tracer has armed. Freestanding.
 */
#include "arch/wires.h"

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define PROBING (&MAILBOX->probing)
#define FACTS RUNTIME_VIEW(const Facts, WINDOW_FACTS)
#define SITES RUNTIME_VIEW(SharingSite, WINDOW_SITES)

enum {
    EAGER_VISITS = 3,  /* a thread's first visits to a site nearly all stop, */
    EAGER_CHANGES = 8, /* as long as the site has not changed hands much more often than this */
    STACK_REACH = 1 << 18,
    THREAD_RECORD_SIZE = 1 << 12,
    METADATA_REACH = 1 << 26
};

typedef struct {
    CodePlace place;
    CodePlace caller;
    int32_t thread;
    bool is_local; /* the word is on its own stack */
    bool is_chore; /* the JVM's own, such as linking or counting, on behalf of a bytecode */
} Toucher;

/* The table has one way, so a word that loses its slot is forgotten. */
typedef struct {
    uint64_t word;
    uint32_t variable; /* 0 until it is shared */
    Toucher writer;
    Toucher reader;
    Toucher opener; /* the first access of the thread that made the latest */
} History;

enum { HISTORIES = (WINDOW_RELAY - WINDOW_ACCESSES) / sizeof(History) };

static void report(const SharingSite *site)
{
    if (PROBING->finding_count < MAX_FINDINGS)
        RUNTIME_VIEW(uint16_t, WINDOW_FINDINGS)[PROBING->finding_count++] = site - SITES;
}

static void note_place(CodePlace place, uint32_t variable, uint8_t finding)
{
    SharingSite *site = place.pc ? site_slot(SITES, place.pc, place.bytecode) : 0;
    if (!site || site->findings & finding || (!site->pc && PROBING->site_count >= MAX_SITES))
        return;
    if (!site->pc) {
        PROBING->site_count++;
        *site = (SharingSite){.pc = place.pc, .bytecode = place.bytecode, .variable = variable};
    }
    site->findings |= finding;
    report(site);
}

/* Sharing inside a lock or a collection makes a site of the program's call to it too. */
static void note_site(const Toucher *toucher, uint32_t variable, uint8_t finding)
{
    note_place(toucher->place, variable, finding);
    note_place(toucher->caller, variable,
               toucher->is_chore || finding == SITE_HANDS_ON ? SITE_CAUSES_CHORE : SITE_CALLS);
}

/* A stack that passes from a dead thread to a new one is not shared. */
static bool is_other(const Toucher *earlier, const Toucher *now)
{
    return earlier->thread && earlier->thread != now->thread &&
           !(earlier->is_local && now->is_local);
}

static uint32_t variable_of(CodePlace place)
{
    const SharingSite *site = site_slot(SITES, place.pc, place.bytecode);
    return site && site->variable ? site->variable : site_hash(place.pc, place.bytecode) >> 32 | 1;
}

static void learn(const Toucher *now, uint64_t word, bool writes)
{
    History *history =
        RUNTIME_VIEW(History, WINDOW_ACCESSES) + (word + (word >> 19) * 0x9e3779b1) % HISTORIES;
    if (history->word != word) {
        history->word = word;
        history->variable = 0;
        history->writer.thread = history->reader.thread = history->opener.thread = 0;
    }
    bool after_write = is_other(&history->writer, now);
    bool after_read = writes && is_other(&history->reader, now);
    if ((after_write || after_read) && !history->variable)
        history->variable = variable_of(history->opener.place);
    uint32_t variable = history->variable;
    uint8_t finding = writes ? SITE_CONTENDS : SITE_HANDS_ON;
    if (after_write)
        note_site(&history->writer, variable, finding);
    /* Also this thread's read before its write: between the two is the commonest window of all. */
    if (variable && writes && history->reader.thread)
        note_site(&history->reader, variable, finding);
    if (after_write || after_read)
        note_site(&history->opener, variable, SITE_HANDS_ON);
    if (variable)
        note_site(now, variable, finding);
    if (history->opener.thread != now->thread)
        history->opener = *now;
    *(writes ? &history->writer : &history->reader) = *now;
}

static bool is_in_platform(uint64_t address)
{
    uint32_t below = 0;
    for (uint32_t step = MAX_PLATFORM_BOUNDS / 2; step; step /= 2)
        below += PROBING->platform[below + step - 1] <= address ? step : 0;
    return below % 2;
}

static bool is_near(uint64_t address, uint64_t centre, uint64_t reach)
{
    return address - centre + reach < 2 * reach;
}

/* In Java code: a frame, HotSpot's record of the thread, or the counters and constant pools that
 * lie beside the bytecodes. The first two pass from dead threads to new ones. */
static bool is_bookkeeping(const Toucher *now, bool is_own)
{
    uint64_t address = MAILBOX->operand;
    bool is_hotspot = FACTS->interpreter_size && !FACTS->interpreter_is_compiled;
    if ((is_own || now->place.bytecode) && is_hotspot &&
        address - arch_jvm_thread_pointer(&MAILBOX->registers) < THREAD_RECORD_SIZE)
        return true;
    return now->place.bytecode &&
           (now->is_local || is_near(address, now->place.bytecode, METADATA_REACH));
}

static void survey(CodePlace place, bool is_between_bytecodes)
{
    PROBING->accesses_left--;
    bool is_own =
        !is_between_bytecodes && !is_in_platform(place.bytecode ? place.bytecode : place.pc);
    /* Compiled code may be the class library's, so in a JVM only a bytecode counts as a caller. */
    bool is_caller = is_own && (place.bytecode || !FACTS->interpreter_size);
    if (is_caller)
        PROBING->caller = place;
    if (is_own || place.bytecode)
        PROBING->is_in_class_library = !is_caller;
    Toucher now = {place, is_caller ? (CodePlace){0, 0} : PROBING->caller,
                   (int32_t)MAILBOX->probed_as,
                   is_near(MAILBOX->operand, arch_stack_pointer(&MAILBOX->registers), STACK_REACH),
                   PROBING->caller.bytecode && !PROBING->is_in_class_library};
    if (is_bookkeeping(&now, is_own))
        return;
    uint64_t word = MAILBOX->operand / sizeof(uint32_t);
    uint32_t size = MAILBOX->operand_size / 2;
    if (size)
        learn(&now, word, MAILBOX->operand_size % 2);
    if (size > sizeof(uint32_t)) /* the rest of a vector is seldom shared alone */
        learn(&now, word + 1, MAILBOX->operand_size % 2);
}

static uint64_t draw(uint64_t bound)
{
    PROBING->random = PROBING->random * 6364136223846793005 + 1442695040888963407;
    return (PROBING->random >> 32) % bound;
}

static bool is_awaited(void)
{
    uint64_t access = MAILBOX->operand / sizeof(uint32_t) * 2 + MAILBOX->operand_size % 2;
    for (uint32_t i = 0; i < PROBING->awaited_count && i < MAX_AWAITED; i++)
        if (PROBING->awaited[i] / 2 == access / 2 && (PROBING->awaited[i] | access) % 2)
            return MAILBOX->operand_size != 0;
    return false;
}

static bool stops_at(SharingSite *site)
{
    site->visits++;
    if (site->visits >= 16 && !(site->visits & (site->visits - 1)))
        report(site);
    if (!site->arming)
        return false;
    if (site->last_visitor != (uint16_t)MAILBOX->probed_as) {
        site->last_visitor = (uint16_t)MAILBOX->probed_as;
        site->changes += site->changes < UINT8_MAX;
        site->streak = 0;
    }
    site->streak += site->streak < UINT8_MAX;
    if (site->streak < UINT8_MAX && site->changes < UINT8_MAX &&
        draw(site->streak) < EAGER_VISITS &&
        (site->arming & ARMED_FOR_EVERY || draw(site->changes) < EAGER_CHANGES))
        return true;
    return draw((uint64_t)1 << site->spacing % 32) == 0;
}

/* 0 between bytecodes. */
static uint64_t current_bytecode(const Registers *registers)
{
    uint64_t pointer = arch_bytecode_pointer(registers);
    /* On the way into or out of a method, the register points into the stack or at code. */
    if (!FACTS->interpreter_is_compiled)
        return is_near(pointer, arch_stack_pointer(registers), STACK_REACH) ||
                       is_near(pointer, registers->pc, STACK_REACH)
                   ? 0
                   : pointer;
    if (MAILBOX->operand_size != 2 * sizeof(uint16_t))
        return PROBING->fetched;
    if (PROBING->accesses_left)
        note_place((CodePlace){registers->pc, 0}, 0, SITE_FETCHES);
    PROBING->fetched = MAILBOX->operand;
    return 0;
}

bool runtime_probe(void)
{
    const Registers *registers = &MAILBOX->registers;
    if (registers->pc == MAILBOX->probe_passed) {
        MAILBOX->probe_passed = 0;
        return true;
    }
    if (PROBING->has_wires)
        return runtime_cross_wires();
    CodePlace place = {registers->pc, 0};
    bool interprets = place.pc - FACTS->interpreter_start < FACTS->interpreter_size;
    if (interprets)
        place.bytecode = current_bytecode(registers);
    if (PROBING->accesses_left)
        survey(place, interprets && !place.bytecode);

    SharingSite *site = site_slot(SITES, place.pc, place.bytecode);
    bool meets = is_awaited();
    if (!((site && site->pc && stops_at(site)) || meets) || !PROBING->stops_left)
        return true;
    PROBING->stops_left--;
    PROBING->stopped_at = place;
    if (meets || !(site->arming & ARMED_AFTER))
        return false;
    MAILBOX->ended_at_site = true;
    runtime_end_turn();
    return true;
}
