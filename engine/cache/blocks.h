/* The cache's own bookkeeping, shared by the files in this folder.
 *
 * A label is a way into the program's code: a pc and an entry kind. A block is the translation of
 * some consecutive instructions, or a prologue. A site is a jump or call aimed at a label; each
 * label lists its sites, so they can be re-aimed whenever its block comes or goes. */
#ifndef ENGINE_CACHE_BLOCKS_H
#define ENGINE_CACHE_BLOCKS_H

#include "arch/debug.h"
#include "engine/cache/cache.h"

/* Labels, blocks and sites are named by index; index 0 of each is unused. */
typedef struct {
    uint32_t block; /* the latest, live or not; the label's slot has a host only while it is */
    uint32_t stub;
    uint32_t first_site;
} Label;

typedef enum {
    BLOCK_LIVE,
    BLOCK_PATCHED, /* may be rewritten in place */
    BLOCK_RETIRED
} BlockState;

typedef enum { ENDS_CLOSED, ENDS_FALLING, ENDS_CALLING } Ending;

typedef struct {
    uint64_t pc;
    uint64_t probes; /* a bit for each instruction */
    uint32_t host;
    uint32_t label;
    uint32_t next_in_piece;
    uint32_t generation;
    uint16_t program_size; /* 0 for a prologue */
    uint16_t host_size;
    uint8_t state;
    uint8_t ending;
} Block;

typedef struct {
    uint32_t offset;
    uint32_t next;
    uint32_t block;
    uint32_t generation : 31;
    uint32_t is_head : 1; /* over the start of a dead block that another falls into */
} Site;

/* The blocks that start in one piece of the program's code. */
typedef struct {
    uint64_t address;
    uint32_t first_block;
} Piece;

typedef struct {
    uint64_t address;
    bool valid;
    bool can_change;
    const uint8_t *bytes; /* null if it is not executable */
    uint8_t buffer[CODE_PIECE];
} FetchedPiece;

struct CodeCache {
    Window *window;
    CodeSource source;
    VECTOR(Label) labels;
    VECTOR(Block) blocks; /* in the order of their translations */
    VECTOR(Site) sites;
    VECTOR(Piece) pieces; /* sorted */
    uint32_t patched[4];  /* the latest blocks to be, or 0 */
    PcSet guarded;
    uint64_t guard_filter[512]; /* a bit for the low bits of each */
    ProbeChooser chooser;
    PcSet breakpoints;
    Ranges watched;
    unsigned checked; /* TOUCH_* */
    uint32_t code_end;
    uint32_t stubs_end;
    uint32_t retired_size;  /* of the translations of code that has been replaced */
    uint64_t huge_until[5]; /* for each area that has huge pages */
    FetchedPiece fetched[4];
    Instruction one_off[BLOCK_MAX_INSTRUCTIONS];
    size_t one_off_count;
    uint64_t one_off_probes;
    bool one_off_is_step;
};

/* labels.c */

void labels_reset(CodeCache *cache);
bool labels_nearly_full(const CodeCache *cache);
uint32_t label_host(const CodeCache *cache, uint64_t pc, EntryKind kind);
uint32_t label_get(CodeCache *cache, uint64_t pc, EntryKind kind);

/* Aims the label's sites at `host`, or with 0 at its stub. */
void label_point(CodeCache *cache, uint32_t index, uint32_t host);
void label_add_site(CodeCache *cache, const Link *link, uint32_t block, bool is_head);

/* cache.c */

/* The program's code may have changed since the last operation. */
void forget_fetched(CodeCache *cache);
bool fetch_instruction(CodeCache *cache, uint64_t pc, Instruction *instruction);
void watch_if_changeable(CodeCache *cache, uint64_t start, uint64_t end);
void emitter_begin(Emitter *emitter, uint32_t origin);
void emit_instruction(CodeCache *cache, Emitter *emitter, const Instruction *instruction);
void emitter_install(CodeCache *cache, const Emitter *emitter);

static inline bool falls_through(const Instruction *instruction)
{
    return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH;
}

static inline uint64_t next_pc(const Instruction *instruction)
{
    return instruction->pc + instruction->length;
}

/* inspect.c */

void emit_inspection(const CodeCache *cache, Emitter *emitter, const Instruction *instruction);

/* invalidate.c */

void piece_add_block(CodeCache *cache, uint32_t index);

/* Translates a patched block again, in its old place, if it still fits. */
bool rewrite_in_place(CodeCache *cache, uint32_t index);

/* unit.c */

/* Translates what direct jumps reach from pc: about one function. */
void translate_unit(CodeCache *cache, uint64_t pc, EntryKind kind);
void translate_prologue(CodeCache *cache, uint64_t pc, EntryKind kind);

#endif
