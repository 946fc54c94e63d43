/* Entering the cache, and finding the program's state from a place in it. No table maps one to
 * the other: a block is translated again, which gives the same bytes while it is live. */
#include "engine/cache/blocks.h"

#include <xxhash.h>

enum { UNIT_MARGIN_BYTES = 1 << 20, FINGERPRINT_BYTES = 12 };

void cache_flush(CodeCache *cache)
{
    cache->blocks.count = cache->pieces.count = 0;
    VECTOR_PUSH(cache->blocks, (Block){.state = BLOCK_RETIRED});
    cache->code_end = WINDOW_CODE;
    cache->retired_size = 0;
    memset(cache->huge_until, 0, sizeof cache->huge_until);
    memset(cache->patched, 0, sizeof cache->patched);
    labels_reset(cache);
}

CodeCache *cache_create(Window *window, CodeSource source)
{
    CodeCache *cache = allocate_zeroed(sizeof *cache);
    cache->window = window;
    cache->source = source;
    cache_flush(cache);
    return cache;
}

void cache_destroy(CodeCache *cache)
{
    VECTOR_FREE(cache->labels);
    VECTOR_FREE(cache->blocks);
    VECTOR_FREE(cache->sites);
    VECTOR_FREE(cache->pieces);
    VECTOR_FREE(cache->guarded);
    VECTOR_FREE(cache->breakpoints);
    VECTOR_FREE(cache->watched);
    free(cache);
}

CodeCache *cache_copy(const CodeCache *cache, void *context)
{
    CodeCache *copy = duplicate(cache, sizeof *cache);
    copy->source.context = context;
    VECTOR_DETACH(copy->labels);
    VECTOR_DETACH(copy->blocks);
    VECTOR_DETACH(copy->sites);
    VECTOR_DETACH(copy->pieces);
    VECTOR_DETACH(copy->guarded);
    VECTOR_DETACH(copy->breakpoints);
    VECTOR_DETACH(copy->watched);
    return copy;
}

uint64_t cache_model_size(const CodeCache *cache)
{
    return sizeof *cache + VECTOR_BYTES(cache->labels) + VECTOR_BYTES(cache->blocks) +
           VECTOR_BYTES(cache->sites) + VECTOR_BYTES(cache->pieces);
}

void forget_fetched(CodeCache *cache)
{
    for (size_t i = 0; i < COUNT_OF(cache->fetched); i++)
        cache->fetched[i].valid = false;
}

static const FetchedPiece *fetch_piece(CodeCache *cache, uint64_t address)
{
    address = align_down(address, CODE_PIECE);
    FetchedPiece *piece = &cache->fetched[address / CODE_PIECE % COUNT_OF(cache->fetched)];
    if (!piece->valid || piece->address != address) {
        piece->valid = true;
        piece->address = address;
        piece->can_change = false;
        piece->bytes =
            cache->source.read(cache->source.context, address, piece->buffer, &piece->can_change);
    }
    return piece;
}

bool fetch_instruction(CodeCache *cache, uint64_t pc, Instruction *instruction)
{
    const FetchedPiece *piece = fetch_piece(cache, pc);
    if (!piece->bytes)
        return false;
    size_t available = piece->address + CODE_PIECE - pc;
    const uint8_t *bytes = piece->bytes + (pc - piece->address);
    if (arch_decode(bytes, available, pc, instruction))
        return true;
    const FetchedPiece *following = fetch_piece(cache, pc + available);
    if (!following->bytes)
        return false;
    uint8_t joined[2 * ARCH_MAX_INSTRUCTION];
    memcpy(joined, bytes, available);
    memcpy(joined + available, following->bytes, ARCH_MAX_INSTRUCTION);
    return arch_decode(joined, available + ARCH_MAX_INSTRUCTION, pc, instruction);
}

void watch_if_changeable(CodeCache *cache, uint64_t start, uint64_t end)
{
    if (fetch_piece(cache, start)->can_change || fetch_piece(cache, end - 1)->can_change)
        cache->source.watch(cache->source.context, start, end);
}

void emitter_begin(Emitter *emitter, uint32_t origin)
{
    memset(emitter, 0, offsetof(Emitter, links));
    emitter->origin = origin;
}

size_t pc_set_place(const PcSet *set, uint64_t pc)
{
    size_t index;
    VECTOR_SEARCH(index, *set, member, *member < pc);
    return index;
}

bool pc_set_has(const PcSet *set, uint64_t pc)
{
    size_t index = pc_set_place(set, pc);
    return index < set->count && set->items[index] == pc;
}

static uint64_t fingerprint(CodeCache *cache, uint64_t pc)
{
    const FetchedPiece *piece = fetch_piece(cache, pc);
    size_t offset = pc - piece->address;
    return piece->bytes
               ? XXH3_64bits(piece->bytes + offset, smaller(FINGERPRINT_BYTES, CODE_PIECE - offset))
               : 0;
}

uint64_t cache_fingerprint(CodeCache *cache, uint64_t pc)
{
    forget_fetched(cache);
    return fingerprint(cache, pc);
}

bool cache_is_inspected(const CodeCache *cache)
{
    return cache->breakpoints.count || cache->checked;
}

static uint64_t *guard_word(CodeCache *cache, uint64_t pc)
{
    return &cache->guard_filter[pc / 64 % COUNT_OF(cache->guard_filter)];
}

static bool is_guarded(CodeCache *cache, uint64_t pc)
{
    return *guard_word(cache, pc) >> pc % 64 & 1 && pc_set_has(&cache->guarded, pc);
}

void emit_instruction(CodeCache *cache, Emitter *emitter, const Instruction *instruction)
{
    uint64_t pc = instruction->pc;
    uint64_t bit = (uint64_t)1 << emitter->instruction_count++;
    const ProbeChooser *chooser = &cache->chooser;
    if (cache_is_inspected(cache) && !(emitter->one_off && cache->one_off_is_step))
        emit_inspection(cache, emitter, instruction);
    /* An emitter that looks for a place repeats a translation, with the probes that it had. */
    if (chooser->wants && !emitter->probe &&
        (instruction->may_access || instruction->flow == FLOW_CALL || chooser->ignores_accesses) &&
        chooser->wants(chooser->context, instruction, fingerprint(cache, pc)))
        emitter->probes |= bit;
    if (emitter->probes & bit) {
        Instruction probed = *instruction;
        probed.flow = chooser->ignores_accesses ? FLOW_CALL : probed.flow;
        arch_emit_probe(emitter, &probed);
    }
    arch_emit_instruction(emitter, instruction, is_guarded(cache, pc) && instruction->may_access);
}

void emitter_install(CodeCache *cache, const Emitter *emitter)
{
    uint8_t *code = cache->window->base + emitter->origin;
    memcpy(code, emitter->bytes, emitter->size);
    arch_publish_code(code, emitter->size);
}

/* A JVM's hot translations span more small pages than the TLB holds, and each would cost a fault
 * on both sides. A small program never translates this much, and so pays nothing. */
static void use_huge_pages(CodeCache *cache)
{
    enum { SMALL_PROGRAM = 768 << 10, AHEAD = 16 << 10 };
    const uint64_t used_until[COUNT_OF(cache->huge_until)] = {
        cache->code_end, WINDOW_LABELS + cache->labels.count * sizeof(LabelSlot),
        WINDOW_LABEL_CHAINS, WINDOW_MAILBOX, WINDOW_RETURNS};
    for (size_t i = 0; cache->code_end > WINDOW_CODE + SMALL_PROGRAM && i < COUNT_OF(used_until);
         i++)
        if (used_until[i] + AHEAD >= cache->huge_until[i]) {
            window_use_huge_page(cache->window, used_until[i] + AHEAD);
            cache->huge_until[i] = align_up(used_until[i] + AHEAD + 1, HUGE_PAGE);
        }
}

/* The books take twice as much memory again as the code. So that a long run's stays level, the
 * cache also starts afresh when it is large and mostly dead. */
static bool is_due_for_flush(const CodeCache *cache)
{
    enum { LARGE = 32 << 20 };
    uint32_t size = cache->code_end - WINDOW_CODE;
    return labels_nearly_full(cache) || cache->code_end > WINDOW_CODE_END - UNIT_MARGIN_BYTES ||
           (size > LARGE && cache->retired_size > size / 2);
}

uint32_t cache_enter(CodeCache *cache, uint64_t pc, EntryKind kind)
{
    if (pc >= ARCH_USER_LIMIT)
        return 0;
    uint32_t host = label_host(cache, pc, ENTRY_PLAIN);
    if (host && kind == ENTRY_PLAIN)
        return host;
    if (is_due_for_flush(cache)) {
        cache_flush(cache);
        host = 0;
    }
    if (!host) {
        use_huge_pages(cache);
        forget_fetched(cache);
        uint32_t label = label_get(cache, pc, ENTRY_PLAIN);
        if (!rewrite_in_place(cache, cache->labels.items[label].block))
            translate_unit(cache, pc, label_host(cache, pc, kind) ? ENTRY_PLAIN : kind);
        host = label_host(cache, pc, ENTRY_PLAIN);
    }
    if (host && !label_host(cache, pc, kind))
        translate_prologue(cache, pc, kind);
    return host;
}

uint32_t cache_extent(const CodeCache *cache)
{
    return cache->code_end;
}

bool cache_decode(CodeCache *cache, uint64_t pc, Instruction *instruction)
{
    forget_fetched(cache);
    return fetch_instruction(cache, pc, instruction);
}

uint64_t cache_look_ahead(CodeCache *cache, uint64_t pc, uint64_t count)
{
    forget_fetched(cache);
    Instruction instruction;
    while (count-- && fetch_instruction(cache, pc, &instruction) && falls_through(&instruction))
        pc = next_pc(&instruction);
    return pc;
}

static void emit_one_off(CodeCache *cache, Emitter *emitter, uint32_t probe)
{
    emitter_begin(emitter, WINDOW_ONE_OFF);
    emitter->one_off = true;
    emitter->probe = probe;
    emitter->probes = probe ? cache->one_off_probes : 0;
    for (size_t i = 0; i < cache->one_off_count; i++)
        emit_instruction(cache, emitter, &cache->one_off[i]);
    const Instruction *last = &cache->one_off[cache->one_off_count - 1];
    if (falls_through(last))
        arch_emit_jump(emitter, next_pc(last));
}

uint32_t cache_one_off(CodeCache *cache, uint64_t pc, uint64_t end)
{
    forget_fetched(cache);
    uint64_t reached = pc;
    size_t count = 0;
    while (count < BLOCK_MAX_INSTRUCTIONS &&
           fetch_instruction(cache, reached, &cache->one_off[count])) {
        const Instruction *last = &cache->one_off[count++];
        reached = next_pc(last);
        if (reached >= end || !falls_through(last))
            break;
    }
    cache->one_off_count = count;
    cache->one_off_is_step = !end;
    if (!count)
        return 0;
    if (count > 1) /* one of them could overwrite a later one */
        watch_if_changeable(cache, pc, reached);

    Emitter code;
    emit_one_off(cache, &code, 0);
    cache->one_off_probes = code.probes;
    emitter_install(cache, &code);
    Emitter stubs;
    emitter_begin(&stubs, code.origin + code.size);
    for (const Link *link = code.links; link < code.links + code.link_count; link++) {
        arch_aim_link(cache->window->base, link->site, stubs.origin + stubs.size);
        arch_emit_stub(&stubs, link->pc, link->kind);
    }
    emitter_install(cache, &stubs);
    return WINDOW_ONE_OFF;
}

static const Block *live_block_at(const CodeCache *cache, uint32_t host)
{
    size_t index;
    VECTOR_SEARCH(index, cache->blocks, block, block->host <= host);
    const Block *block = &cache->blocks.items[index - 1];
    return block->state == BLOCK_LIVE && host < block->host + block->host_size ? block : NULL;
}

bool cache_is_live(const CodeCache *cache, uint32_t host)
{
    return live_block_at(cache, host) != NULL;
}

bool cache_locate(CodeCache *cache, uint32_t host, Mark *mark)
{
    Emitter emitter;
    const Block *block = live_block_at(cache, host);
    if (host >= WINDOW_ONE_OFF && host < WINDOW_STUBS && cache->one_off_count) {
        emit_one_off(cache, &emitter, host);
    } else if (block) {
        forget_fetched(cache);
        emitter_begin(&emitter, block->host);
        emitter.probe = host;
        emitter.probes = block->probes;
        Instruction instruction;
        for (uint64_t pc = block->pc;
             pc < block->pc + block->program_size && emitter.size <= host - block->host;
             pc = next_pc(&instruction)) {
            if (!fetch_instruction(cache, pc, &instruction))
                return false;
            emit_instruction(cache, &emitter, &instruction);
        }
    } else {
        return false;
    }
    *mark = emitter.at_probe;
    return mark->pc != 0;
}

void cache_guard(CodeCache *cache, uint64_t pc)
{
    if (is_guarded(cache, pc))
        return;
    cache_invalidate(cache, (Range){pc, pc + 1}, CHANGE_PATCH);
    VECTOR_INSERT(cache->guarded, pc_set_place(&cache->guarded, pc), pc);
    *guard_word(cache, pc) |= (uint64_t)1 << pc % 64;
}

bool cache_guard_store(CodeCache *cache, uint64_t pc)
{
    Instruction instruction;
    if (is_guarded(cache, pc) || !cache_decode(cache, pc, &instruction) ||
        !arch_can_guard(&instruction))
        return false;
    cache_guard(cache, pc);
    return true;
}

bool cache_is_plain(const CodeCache *cache)
{
    return (!cache->chooser.wants || cache->chooser.ignores_accesses) && !cache_is_inspected(cache);
}

void cache_choose_probes(CodeCache *cache, ProbeChooser chooser)
{
    cache->chooser = chooser;
}
