/* Labels and the sites aimed at them. The hash table is in the window, read-only to the program,
 * so that the runtime can settle a dispatch-table collision without a stop. */
#include "engine/cache/blocks.h"

enum { MAX_STUB_SIZE = 32, UNIT_MARGIN = 8192 };
enum { MAX_LABELS = (WINDOW_CODE - WINDOW_STUBS) / MAX_STUB_SIZE };

static LabelSlot *slot_at(const CodeCache *cache, uint32_t index)
{
    return (LabelSlot *)(cache->window->base + WINDOW_LABELS) + index;
}

void labels_reset(CodeCache *cache)
{
    cache->labels.count = cache->sites.count = 0;
    VECTOR_PUSH(cache->labels, (Label){0});
    VECTOR_PUSH(cache->sites, (Site){0});
    cache->stubs_end = WINDOW_STUBS;
    window_clear(cache->window, WINDOW_LABEL_CHAINS, WINDOW_LABELS - WINDOW_LABEL_CHAINS);
    uint64_t *tables = (uint64_t *)(cache->window->base + WINDOW_DISPATCH);
    for (size_t slot = 0; slot < (size_t)ENTRY_RETURN * DISPATCH_SLOTS; slot++)
        tables[slot] = GATE_ADDRESS(slot / DISPATCH_SLOTS);
    window_clear(cache->window, WINDOW_RETURNS, DISPATCH_SLOTS * sizeof(ReturnSlot));
    ReturnSlot *returns = (ReturnSlot *)(cache->window->base + WINDOW_RETURNS);
    returns[0].negated_pc = 1; /* or it would match 0 */
}

bool labels_nearly_full(const CodeCache *cache)
{
    return cache->labels.count > MAX_LABELS - UNIT_MARGIN ||
           cache->sites.count > (size_t)MAX_LABELS * 4;
}

uint32_t label_host(const CodeCache *cache, uint64_t pc, EntryKind kind)
{
    return label_find(cache->window->base, pc, kind)->host;
}

uint32_t label_get(CodeCache *cache, uint64_t pc, EntryKind kind)
{
    uint32_t index = (uint32_t)(label_find(cache->window->base, pc, kind) - slot_at(cache, 0));
    if (index)
        return index;
    index = (uint32_t)cache->labels.count;
    VECTOR_PUSH(cache->labels, (Label){0});
    uint32_t *chain = label_chain(cache->window->base, pc);
    *slot_at(cache, index) = (LabelSlot){label_key(pc, kind), 0, *chain};
    *chain = index;
    return index;
}

static uint64_t pc_of(const LabelSlot *slot)
{
    return (uint64_t)((int64_t)slot->key >> 3);
}

static EntryKind kind_of(const LabelSlot *slot)
{
    return (EntryKind)((slot->key & 7) - 1);
}

static uint32_t destination_of(CodeCache *cache, uint32_t index)
{
    const LabelSlot *slot = slot_at(cache, index);
    Label *label = &cache->labels.items[index];
    if (!slot->host && !label->stub) {
        Emitter emitter;
        emitter_begin(&emitter, cache->stubs_end);
        arch_emit_stub(&emitter, pc_of(slot), kind_of(slot));
        emitter_install(cache, &emitter);
        label->stub = cache->stubs_end;
        cache->stubs_end += emitter.size;
    }
    return slot->host ? slot->host : label->stub;
}

/* A site that no thread can reach any more may have been overwritten, and must be left alone. */
static bool is_reachable(const CodeCache *cache, const Site *site)
{
    const Block *block = &cache->blocks.items[site->block];
    if (block->generation != site->generation)
        return false;
    return site->is_head ? block[-1].state != BLOCK_RETIRED : block->state == BLOCK_LIVE;
}

void label_point(CodeCache *cache, uint32_t index, uint32_t host)
{
    LabelSlot *slot = slot_at(cache, index);
    slot->host = host;
    if ((int)kind_of(slot) < DISPATCHED_KINDS)
        dispatch_set(cache->window->base, pc_of(slot), kind_of(slot), host);
    for (uint32_t *next = &cache->labels.items[index].first_site; *next;) {
        Site *site = &cache->sites.items[*next];
        if (is_reachable(cache, site)) {
            arch_aim_link(cache->window->base, site->offset, destination_of(cache, index));
            next = &site->next;
        } else {
            *next = site->next;
        }
    }
}

void label_add_site(CodeCache *cache, const Link *link, uint32_t block, bool is_head)
{
    uint32_t index = label_get(cache, link->pc, link->kind);
    Label *label = &cache->labels.items[index];
    arch_aim_link(cache->window->base, link->site, destination_of(cache, index));
    if (slot_at(cache, index)->host && link->kind != ENTRY_PLAIN)
        return; /* a call's prologue holds none of the program's code, so it never goes away */
    VECTOR_PUSH(cache->sites, (Site){link->site, label->first_site, block,
                                     cache->blocks.items[block].generation, is_head});
    label->first_site = (uint32_t)cache->sites.count - 1;
}
