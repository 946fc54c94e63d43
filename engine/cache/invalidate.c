/* When the program's code changes. Only the blocks that hold a changed byte die, and every call is
 * a block of its own, so a JIT that re-aims a call loses one instruction's translation and gets it
 * back in the same place. No thread is ever parked inside the cache, so unlinking is enough. */
#include "engine/cache/blocks.h"

enum { MAX_PROGRAM_SIZE = BLOCK_MAX_INSTRUCTIONS * ARCH_MAX_INSTRUCTION };

static size_t first_piece_from(const CodeCache *cache, uint64_t address)
{
    size_t index;
    VECTOR_SEARCH(index, cache->pieces, piece, piece->address < align_down(address, CODE_PIECE));
    return index;
}

void piece_add_block(CodeCache *cache, uint32_t index)
{
    Block *block = &cache->blocks.items[index];
    uint64_t address = align_down(block->pc, CODE_PIECE);
    size_t at = first_piece_from(cache, address);
    if (at == cache->pieces.count || cache->pieces.items[at].address != address)
        VECTOR_INSERT(cache->pieces, at, (Piece){address, 0});
    block->next_in_piece = cache->pieces.items[at].first_block;
    cache->pieces.items[at].first_block = index;
}

typedef VECTOR(uint32_t) BlockList;

/* The blocks, not yet retired, that hold a byte of the range. */
static BlockList blocks_in(CodeCache *cache, Range range)
{
    BlockList found = {0};
    for (size_t at = first_piece_from(cache, range.start - smaller(range.start, MAX_PROGRAM_SIZE));
         at < cache->pieces.count && cache->pieces.items[at].address < range.end; at++)
        for (uint32_t *next = &cache->pieces.items[at].first_block; *next;) {
            Block *block = &cache->blocks.items[*next];
            if (block->state == BLOCK_RETIRED) {
                *next = block->next_in_piece;
                continue;
            }
            if (block->pc < range.end && block->pc + block->program_size > range.start)
                VECTOR_PUSH(found, *next);
            next = &block->next_in_piece;
        }
    return found;
}

static void unlink_block(CodeCache *cache, uint32_t index)
{
    const Block *block = &cache->blocks.items[index];
    label_point(cache, block->label, 0);
    if (block[-1].ending != ENDS_FALLING || block[-1].state == BLOCK_RETIRED)
        return;
    Emitter emitter;
    emitter_begin(&emitter, block->host);
    arch_emit_jump(&emitter, block->pc);
    emitter_install(cache, &emitter);
    label_add_site(cache, &emitter.links[0], index, true);
}

Range cache_invalidate(CodeCache *cache, Range range, Change change)
{
    Range covered = {UINT64_MAX, 0};
    BlockList found = blocks_in(cache, range);
    BlockList dying = {0};
    VECTOR_EACH (index, found) {
        Block *block = &cache->blocks.items[*index];
        if (block->state == BLOCK_LIVE) {
            VECTOR_PUSH(dying, *index);
            covered.start = smaller(covered.start, block->pc);
            covered.end = larger(covered.end, block->pc + block->program_size);
        }
        if (change == CHANGE_REPLACEMENT) /* with the landing that follows a call */
            cache->retired_size +=
                block->host_size + (block->ending == ENDS_CALLING ? block[1].host_size : 0);
        block->state = change == CHANGE_PATCH ? BLOCK_PATCHED : BLOCK_RETIRED;
    }
    VECTOR_EACH (index, dying) {
        unlink_block(cache, *index);
        memmove(cache->patched + 1, cache->patched, sizeof cache->patched - sizeof *index);
        cache->patched[0] = *index;
    }
    VECTOR_FREE(found);
    VECTOR_FREE(dying);
    return covered;
}

void cache_rewatch(CodeCache *cache, Range range)
{
    BlockList found = blocks_in(cache, range);
    VECTOR_EACH (index, found) {
        const Block *block = &cache->blocks.items[*index];
        if (block->state == BLOCK_LIVE)
            cache->source.watch(cache->source.context, block->pc, block->pc + block->program_size);
    }
    VECTOR_FREE(found);
}

uint32_t cache_find(CodeCache *cache, uint64_t pc)
{
    uint32_t host = 0;
    BlockList found = blocks_in(cache, (Range){pc, pc + 1});
    VECTOR_EACH (index, found)
        if (cache->blocks.items[*index].state == BLOCK_LIVE)
            host = cache->blocks.items[*index].host;
    VECTOR_FREE(found);
    return host;
}

/* The new code must end where the old did, and leave in the way that its neighbour expects. */
static bool emit_again(CodeCache *cache, const Block *block, Emitter *emitter)
{
    uint64_t end = block->pc + block->program_size;
    Instruction last = {.pc = block->pc, .flow = FLOW_NEXT};
    for (size_t count = 0; next_pc(&last) < end; count++) {
        if (count == BLOCK_MAX_INSTRUCTIONS || !falls_through(&last) ||
            !fetch_instruction(cache, next_pc(&last), &last))
            return false;
        emit_instruction(cache, emitter, &last);
    }
    if (next_pc(&last) != end || (last.flow == FLOW_CALL) != (block->ending == ENDS_CALLING))
        return false;
    if (block->ending == ENDS_CALLING)
        return emitter->size == block->host_size && block[1].state == BLOCK_LIVE;
    if (block->ending == ENDS_CLOSED && falls_through(&last))
        arch_emit_jump(emitter, end);
    if (emitter->size > block->host_size)
        return false;
    arch_emit_padding(emitter, block->host_size - emitter->size);
    return true;
}

bool rewrite_in_place(CodeCache *cache, uint32_t index)
{
    Block *block = &cache->blocks.items[index];
    Emitter emitter;
    emitter_begin(&emitter, block->host);
    if (block->state != BLOCK_PATCHED || !emit_again(cache, block, &emitter))
        return false;
    emitter_install(cache, &emitter);
    block->state = BLOCK_LIVE;
    block->probes = emitter.probes;
    block->generation++;
    label_point(cache, block->label, block->host);
    for (const Link *link = emitter.links; link < emitter.links + emitter.link_count; link++)
        label_add_site(cache, link, index, false);
    watch_if_changeable(cache, block->pc, block->pc + block->program_size);
    return true;
}

void cache_mend(CodeCache *cache, uint64_t next_patch)
{
    enum { NEAR = 32 };
    forget_fetched(cache);
    for (uint32_t *index = cache->patched; index < cache->patched + COUNT_OF(cache->patched);
         index++) {
        const Block *block = &cache->blocks.items[*index];
        if (!*index || next_patch - (block->pc - NEAR) < block->program_size + 2U * NEAR)
            continue;
        if (cache_is_plain(cache))
            rewrite_in_place(cache, *index);
        *index = 0;
    }
}
