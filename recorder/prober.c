/* Sites in files and in the interpreter are named by address, which repeats from run to run.
 * Generated code lands wherever the order of compilations puts it, so its sites are named by their
 * bytes, and get their probes when code with those bytes is translated. */
#include "recorder/prober.h"

#include "recorder/platform.h"
#include "recorder/starts.h"

enum {
    SURVEYED_ACCESSES = 20000000,
    MAX_STOPS = 1000,
    TICKS_TO_EARN_A_STOP = 50000,
    /* A long run arms other sites this often: a flush then costs it about a tenth. */
    EPOCH_TICKS = 400000000,
    FIRST_UNPLANNED_SURVEY = 2 * EPOCH_TICKS,
    HOTTEST_STANDING_PROBE = 10,
    SPACING_SPREAD = 5,
    NAME_BITS = 1 << 18,
    NAMELESS_JVM_THREADS = 4
};

typedef struct {
    Prober *prober;
    int32_t process;
    Space *space;
    uint32_t bare_extent; /* of the translations, when the program started its own first thread */
    uint32_t prepared;    /* how many of the book's sites have been given their standing probes */
    bool surveys;
    int32_t last_thread;
    uint8_t wanted[NAME_BITS / 8]; /* names to probe; a collision only costs a probe */
} Probed;

struct Prober {
    Engine *engine;
    SiteBook *book;
    Symbols *symbols;
    VECTOR(Probed *) probed;
    bool has_begun;
    uint64_t random;
    uint64_t site_bits;
    Arming arming;
    uint32_t count_when_armed;
    Survey survey;
    uint64_t ticks;
    uint64_t epoch_ends;
};

Prober *prober_create(Engine *engine, SiteBook *book)
{
    Prober *prober = allocate_zeroed(sizeof *prober);
    prober->engine = engine;
    engine->shuns_forecasts = true; /* what is translated tells what a bare start has run */
    prober->book = book;
    prober->symbols = symbols_create();
    return prober;
}

void prober_destroy(Prober *prober)
{
    VECTOR_EACH (probed, prober->probed)
        free(*probed);
    VECTOR_FREE(prober->probed);
    symbols_destroy(prober->symbols);
    free(prober);
}

static Probed *probed_process(const Prober *prober, int32_t id)
{
    VECTOR_EACH (probed, prober->probed)
        if ((*probed)->process == id)
            return *probed;
    return NULL;
}

static Probing *probing_of(const Probed *probed)
{
    return &probed->space->window->mailbox->probing;
}

static SharingSite *table_of(const Probed *probed)
{
    return (SharingSite *)(probed->space->window->base + WINDOW_SITES);
}

static bool is_interpreter(const Space *space, uint64_t pc)
{
    const Facts *facts = space->window->facts;
    return pc - facts->interpreter_start < facts->interpreter_size;
}

static bool is_generated(const Space *space, uint64_t pc)
{
    const Region *region = region_at(space, pc);
    return region && !region->file && !is_interpreter(space, pc);
}

static KnownSite site_at(const Space *space, CodePlace place)
{
    uint64_t name =
        is_generated(space, place.pc) ? cache_fingerprint(space->cache, place.pc) : place.pc;
    return (KnownSite){.name = name, .bytecode = place.bytecode, .pc = place.pc};
}

/* So that a held thread's partner is seen wherever it comes. */
static bool has_standing_probe(const KnownSite *site)
{
    return site->findings & SITE_FETCHES ||
           (site->tier == TIER_OWN && site->findings != SITE_MEETS_JVM &&
            site->heat <= HOTTEST_STANDING_PROBE);
}

static void want(Probed *probed, uint64_t name)
{
    uint64_t bit = site_hash(name, 0) % NAME_BITS;
    probed->wanted[bit / 8] |= (uint8_t)(1 << bit % 8);
}

static bool is_wanted(const Probed *probed, uint64_t name)
{
    uint64_t bit = site_hash(name, 0) % NAME_BITS;
    return probed->wanted[bit / 8] >> bit % 8 & 1;
}

static void arm(const Probed *probed, const KnownSite *site, uint64_t pc)
{
    SharingSite *slot = site_slot(table_of(probed), pc, site->bytecode);
    if (!slot || slot->arming || (!slot->pc && probing_of(probed)->site_count++ >= MAX_SITES))
        return;
    uint64_t spread = random_below(&probed->prober->random, SPACING_SPREAD);
    slot->pc = pc;
    slot->bytecode = site->bytecode;
    uint64_t lot = random_next(&probed->prober->random);
    slot->arming = ARMED | (lot % 6 ? 0 : ARMED_AFTER) | (lot / 6 % 2 ? 0 : ARMED_FOR_EVERY);
    slot->spacing = (uint8_t)(larger(site->heat, SPACING_SPREAD) + 1 - spread);
}

static bool wants_probe(void *context, const Instruction *instruction, uint64_t fingerprint)
{
    const Probed *probed = context;
    Prober *prober = probed->prober;
    uint64_t pc = instruction->pc;
    if (!probed->surveys && !is_wanted(probed, pc) && !is_wanted(probed, fingerprint))
        return false;
    if (!is_generated(probed->space, pc))
        return probed->surveys || is_wanted(probed, pc);
    if (instruction->flow == FLOW_CALL) /* the JIT re-aims these, which changes their bytes */
        return false;
    const KnownSite *site = sites_find(prober->book, site_hash(fingerprint, 0));
    if (site && prober->has_begun && sites_is_armed(&prober->arming, site))
        arm(probed, site, pc);
    return probed->surveys || site;
}

/* Returns whether the site's code is where it was last seen. */
static bool is_in_place(const Probed *probed, const KnownSite *site)
{
    return site->name == site->pc ||
           (is_generated(probed->space, site->pc) &&
            cache_fingerprint(probed->space->cache, site->pc) == site->name);
}

static void give_probe(Probed *probed, const KnownSite *site)
{
    bool has_one = site->name == site->pc && is_wanted(probed, site->name);
    want(probed, site->name);
    if (!has_one && !probed->surveys)
        cache_invalidate(probed->space->cache, (Range){site->pc, site->pc + 1}, CHANGE_PATCH);
}

static bool give_standing_probes(Probed *probed)
{
    SiteBook *book = probed->prober->book;
    bool changed = false;
    for (; probed->prepared < book->count; probed->prepared++) {
        KnownSite *site = &book->sites[probed->prepared];
        uint32_t host = site->tier == TIER_PLATFORM && !site->bytecode && site->name == site->pc
                            ? cache_find(probed->space->cache, site->pc)
                            : 0;
        if (host && host < probed->bare_extent)
            site->tier = TIER_BARE_START;
        if (has_standing_probe(site))
            give_probe(probed, site);
        changed |= has_standing_probe(site);
    }
    return changed;
}

static Probed *attach(Prober *prober, Process *process)
{
    Probed *probed = probed_process(prober, process->id);
    if (!process->space->window->facts->interpreter_size && (!probed || prober->has_begun))
        platform_find_interpreter(prober->symbols, process);
    if (probed)
        return probed;
    probed = allocate_zeroed(sizeof *probed);
    *probed = (Probed){.prober = prober,
                       .process = process->id,
                       .space = process->space,
                       .bare_extent = cache_extent(process->space->cache)};
    VECTOR_PUSH(prober->probed, probed);
    cache_choose_probes(probed->space->cache, (ProbeChooser){wants_probe, probed, false});
    return probed;
}

bool prober_prepare(Prober *prober, Process *process)
{
    return give_standing_probes(attach(prober, process));
}

static void arm_sites(Probed *probed)
{
    Prober *prober = probed->prober;
    SiteBook *book = prober->book;
    give_standing_probes(probed);
    for (KnownSite *site = book->sites; site < book->sites + book->count; site++) {
        if (!sites_is_armed(&prober->arming, site))
            continue;
        site->fruitless += site->fruitless < UINT16_MAX;
        if (!has_standing_probe(site) || !is_wanted(probed, site->name))
            give_probe(probed, site);
        if (is_in_place(probed, site))
            arm(probed, site, site->pc);
    }
    probing_of(probed)->random = random_next(&prober->random);
    probing_of(probed)->stops_left = MAX_STOPS;
}

static void choose_roles(const Prober *prober)
{
    unsigned roles = prober->arming.chance[TIER_PLATFORM] ? ~0U : 1 << ROLE_NONE;
    VECTOR_EACH (probed, prober->probed)
        roles = (*probed)->surveys ? prober->survey.roles : roles;
    prober->engine->probed_roles = prober->has_begun ? roles : 0;
}

static void draw_arming(Prober *prober)
{
    prober->arming =
        sites_draw_arming(prober->book, random_next(&prober->random), prober->site_bits);
    prober->count_when_armed = prober->book->count;
    choose_roles(prober);
}

static void disarm(const Probed *probed)
{
    for (SharingSite *slot = table_of(probed); slot < table_of(probed) + SITE_SLOTS; slot++)
        slot->arming = 0;
}

static void start_survey(Probed *probed)
{
    probed->surveys = true;
    probing_of(probed)->accesses_left = SURVEYED_ACCESSES;
    platform_publish_bounds(probed->space);
    choose_roles(probed->prober);
    cache_flush(probed->space->cache);
}

static void start_probing(Prober *prober, Process *process)
{
    Probed *probed = attach(prober, process);
    arm_sites(probed);
    if (!prober->survey.after_ticks)
        start_survey(probed);
}

void prober_begin(Prober *prober, Process *process, uint64_t seed, uint64_t site_bits,
                  Survey survey)
{
    prober->has_begun = true;
    prober->random = ~seed;
    prober->site_bits = site_bits;
    prober->survey = survey;
    prober->survey.after_ticks = smaller(survey.after_ticks, FIRST_UNPLANNED_SURVEY);
    prober->epoch_ends = EPOCH_TICKS;
    draw_arming(prober);
    if (process)
        start_probing(prober, process);
}

void prober_end(Prober *prober)
{
    prober->has_begun = false;
    choose_roles(prober);
}

/* A JVM's threads are told from the program's by the names that they take. JDK 8's take none. */
static bool starts_own_work(const Engine *engine, const Thread *thread, const Record *record)
{
    size_t threads = 0, of_jvm = 0;
    VECTOR_EACH (other, engine->threads) {
        threads += (*other)->process == thread->process;
        of_jvm += (*other)->process == thread->process && (*other)->role != ROLE_NONE;
    }
    if (record->kind == RECORD_NAME)
        return of_jvm > 0;
    return !of_jvm && (threads > NAMELESS_JVM_THREADS || !platform_is_jvm(thread->process->space));
}

/* A space is new and empty just after an exec. One that was shared by vfork may live on. */
static void detach_from_the_gone(Prober *prober)
{
    for (size_t i = prober->probed.count; i-- > 0;) {
        Probed *probed = prober->probed.items[i];
        const Process *process = engine_process(prober->engine, (uint64_t)probed->process);
        if (process && process->space->regions.count)
            continue;
        VECTOR_EACH (space, prober->engine->memory.spaces)
            if (*space == probed->space)
                cache_choose_probes((*space)->cache, (ProbeChooser){0});
        VECTOR_REMOVE(prober->probed, i);
        free(probed);
    }
    choose_roles(prober);
}

void prober_observe(Prober *prober, const Record *record)
{
    if (record->kind == RECORD_EXEC || record->kind == RECORD_PROCESS_EXIT)
        detach_from_the_gone(prober);
    if (!prober->has_begun || (record->kind != RECORD_NAME && !record_is_start(record)))
        return;
    const Thread *thread = engine_thread(prober->engine, record->thread);
    if (thread && thread->role == ROLE_NONE && !probed_process(prober, thread->process->id) &&
        starts_own_work(prober->engine, thread, record))
        start_probing(prober, thread->process);
}

void prober_before_run(Prober *prober, const Thread *thread, const Scheduler *scheduler)
{
    Probed *probed = probed_process(prober, thread->process->id);
    if (!probed)
        return;
    Probing *probing = probing_of(probed);
    if (probed->last_thread != thread->id) {
        probing->caller = (CodePlace){0, 0};
        probing->fetched = 0;
    }
    probed->last_thread = thread->id;
    uint32_t count = 0;
    VECTOR_EACH (hold, scheduler->holds)
        if (hold->awaits_partner && count < MAX_AWAITED)
            probing->awaited[count++] =
                hold->candidate.visit.word * 2 + hold->candidate.visit.writes;
    probing->awaited_count = count;
}

static Tier tier_of(const Probed *probed, CodePlace place)
{
    Prober *prober = probed->prober;
    const Region *home = region_at(probed->space, place.bytecode);
    if (is_interpreter(probed->space, place.pc) && (!home || home->protection & PROT_EXEC))
        return TIER_BARE_START;
    const Process *process = engine_process(prober->engine, (uint64_t)probed->process);
    bool is_platform =
        is_generated(probed->space, place.pc)
            ? platform_generated(prober->symbols, process, place.pc)
            : platform_holds(probed->space, place.bytecode ? place.bytecode : place.pc);
    return is_platform ? TIER_PLATFORM : TIER_OWN;
}

static void take_findings(Probed *probed)
{
    Prober *prober = probed->prober;
    Probing *probing = probing_of(probed);
    const uint16_t *slots = (uint16_t *)(probed->space->window->base + WINDOW_FINDINGS);
    for (size_t i = 0; i < smaller(probing->finding_count, MAX_FINDINGS); i++) {
        SharingSite found = table_of(probed)[slots[i] % SITE_SLOTS];
        CodePlace place = {found.pc, found.bytecode};
        KnownSite site = site_at(probed->space, place);
        site.variable = found.variable;
        site.findings = probed->surveys ? found.findings : 0;
        site.heat = (uint8_t)(31 - __builtin_clz(found.visits | 1));
        site.tier = (uint8_t)(site.findings ? tier_of(probed, place) : TIER_PLATFORM);
        /* With a collector among the sharers, any access to the heap can seem contended. */
        if (site.tier == TIER_OWN && prober->survey.roles != 1 << ROLE_NONE)
            site.findings = SITE_MEETS_JVM;
        const KnownSite *known = sites_note(prober->book, &site);
        if (known && site.findings && sites_is_armed(&prober->arming, known))
            arm(probed, known, found.pc);
    }
    probing->finding_count = 0;
    if (prober->book->count > 2 * prober->count_when_armed) {
        draw_arming(prober);
        disarm(probed);
        arm_sites(probed);
    }
}

static void start_epoch(Prober *prober)
{
    prober->epoch_ends = prober->ticks + EPOCH_TICKS;
    draw_arming(prober);
    VECTOR_EACH (each, prober->probed) {
        Probed *probed = *each;
        cache_flush(probed->space->cache);
        memset(table_of(probed), 0, SITE_SLOTS * sizeof(SharingSite));
        probing_of(probed)->site_count = probing_of(probed)->finding_count = 0;
        memset(probed->wanted, 0, sizeof probed->wanted);
        probed->prepared = probed->bare_extent = 0;
        arm_sites(probed);
    }
}

static void keep_to_plan(Probed *probed, uint64_t ticks)
{
    Prober *prober = probed->prober;
    Probing *probing = probing_of(probed);
    uint64_t earned =
        (prober->ticks + ticks) / TICKS_TO_EARN_A_STOP - prober->ticks / TICKS_TO_EARN_A_STOP;
    probing->stops_left = (uint32_t)smaller(probing->stops_left + earned, MAX_STOPS);
    prober->ticks += ticks;
    if (probed->surveys && !probing->accesses_left) {
        prober->survey =
            (Survey){larger(prober->ticks * 3, FIRST_UNPLANNED_SURVEY), 1 << ROLE_NONE};
        probed->surveys = false;
        start_epoch(prober);
    } else if (!probed->surveys && prober->ticks >= prober->survey.after_ticks) {
        start_survey(probed);
    } else if (prober->ticks >= prober->epoch_ends) {
        start_epoch(prober);
    }
}

Visit prober_after_run(Prober *prober, const Thread *thread, const Stop *stop)
{
    Probed *probed = probed_process(prober, thread->process->id);
    if (!probed || !prober->has_begun)
        return (Visit){0};
    const Mailbox *mailbox = probed->space->window->mailbox;
    Visit visit = {0};
    if (stop->before_access && mailbox->operand_size) {
        KnownSite site = site_at(probed->space, mailbox->probing.stopped_at);
        visit = (Visit){sites_key(&site), mailbox->operand / sizeof(uint32_t),
                        mailbox->operand_size % 2};
    }
    if (mailbox->probing.finding_count)
        take_findings(probed);
    keep_to_plan(probed, stop->event.event.ticks);
    return visit;
}
