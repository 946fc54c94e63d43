/* Probes, inside the traced process. A learning run probes every access, and notes the sites at
 * which two threads touch one word and at least one of them writes. Other runs probe only those
 * sites, and stop at a few of them, picked by the seed. Freestanding. */
#include "arch/window.h"

#define MAILBOX RUNTIME_VIEW(Mailbox, WINDOW_MAILBOX)
#define FACTS RUNTIME_VIEW(const Facts, WINDOW_FACTS)
#define SITES RUNTIME_VIEW(SharingSite, WINDOW_SITES)

typedef struct {
    uint64_t pc;
    uint64_t bytecode;
    int32_t thread;
} Toucher;

/* The table has one way, so a word that loses its slot is forgotten. */
typedef struct {
    uint64_t word;
    uint64_t is_shared;
    Toucher writer;
    Toucher reader;
    Toucher opener; /* the first access of the thread that made the latest */
} History;

enum { HISTORIES = (WINDOW_FACTS - WINDOW_ACCESSES) / sizeof(History) };

static void note_site(const Toucher *toucher, uint32_t finding)
{
    SharingSite *site = site_slot(SITES, toucher->pc, toucher->bytecode);
    if (!site || (!site->pc && MAILBOX->probing.site_count >= MAX_SITES))
        return;
    MAILBOX->probing.site_count += !site->pc;
    *site = (SharingSite){toucher->pc, toucher->bytecode, site->weight | finding, 0};
}

static void learn(Toucher now, uint64_t word, bool writes)
{
    History *history =
        RUNTIME_VIEW(History, WINDOW_ACCESSES) + (word + (word >> 19) * 0x9e3779b1) % HISTORIES;
    if (history->word != word)
        *history = (History){.word = word};
    bool after_write = history->writer.thread && history->writer.thread != now.thread;
    bool after_read = writes && history->reader.thread && history->reader.thread != now.thread;
    history->is_shared |= after_write || after_read;
    uint32_t finding = writes ? SITE_CONTENDS : SITE_HANDS_ON;
    if (after_write)
        note_site(&history->writer, finding);
    if (after_read)
        note_site(&history->reader, finding);
    if (after_write || after_read)
        note_site(&history->opener, finding);
    if (history->opener.thread != now.thread)
        history->opener = now;
    if (history->is_shared) {
        note_site(&now, finding);
        /* The read before this write: between the two is the commonest window of all. */
        if (writes && history->reader.thread == now.thread)
            note_site(&history->reader, finding);
    }
    *(writes ? &history->writer : &history->reader) = now;
}

typedef enum { STOP_NOT, STOP_BEFORE, STOP_AFTER } Decision;

/* An armed site stops its first visits nearly always, and later ones ever more rarely. Half the
 * stops come at the next tick instead, because many a window opens just after an unlock. */
static Decision decide(const Toucher *now)
{
    Probing *probing = &MAILBOX->probing;
    SharingSite *site = site_slot(SITES, now->pc, now->bytecode);
    uint64_t lot = site_hash(site_hash(now->pc, now->bytecode), probing->seed);
    if (!site || !probing->stops_left || lot >> 32 >= probing->chance * site->weight)
        return STOP_NOT;
    lot = site_hash(lot, ++site->visits) >> 32;
    if ((lot >> 1) % (site->visits + 2) >= 2)
        return STOP_NOT;
    probing->stops_left--;
    return lot & 1 ? STOP_AFTER : STOP_BEFORE;
}

bool runtime_probe(void)
{
    const Registers *registers = &MAILBOX->registers;
    if (registers->pc == MAILBOX->probe_passed) {
        MAILBOX->probe_passed = 0;
        return true;
    }
    bool interprets = registers->pc - FACTS->interpreter_start < FACTS->interpreter_size;
    Toucher now = {registers->pc, interprets ? arch_bytecode_pointer(registers) : 0,
                   (int32_t)MAILBOX->probed_as};
    if (!MAILBOX->probing.accesses_left) {
        Decision decision = decide(&now);
        if (decision == STOP_AFTER) {
            MAILBOX->ended_at_site = true;
            runtime_end_turn();
        }
        return decision != STOP_BEFORE;
    }
    MAILBOX->probing.accesses_left--;
    uint64_t word = MAILBOX->operand / sizeof(uint32_t);
    learn(now, word, MAILBOX->operand_size % 2);
    if (MAILBOX->operand_size / 2 >
        sizeof(uint32_t)) /* the rest of a vector is seldom shared alone */
        learn(now, word + 1, MAILBOX->operand_size % 2);
    return true;
}
