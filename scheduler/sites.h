/* The book of sites: the places where threads have been seen to share memory, and the orders in
 * which they have passed them. A job's runs share one book, and each arms a few of its sites. */
#ifndef SCHEDULER_SITES_H
#define SCHEDULER_SITES_H

#include "arch/window.h"
#include "base/vector.h"

/* Every program shares memory in its JVM and its C library, and seldom with a bug. */
typedef enum {
    TIER_OWN,
    TIER_PLATFORM,
    TIER_BARE_START, /* a part of the platform that runs before the program has any threads */
    TIERS
} Tier;

typedef struct {
    uint64_t name; /* its pc; or, in generated code, its fingerprint */
    uint64_t bytecode;
    uint64_t pc; /* where it was last seen */
    uint32_t variable;
    uint8_t findings;
    uint8_t heat; /* the logarithm of its visits in a run */
    uint8_t tier;
    uint16_t fruitless; /* runs that have armed it since it was last in a new order */
} KnownSite;

/* A thread's next access. */
typedef struct {
    uint64_t site; /* as sites_key gives it */
    uint64_t word; /* 0 if there is none */
    bool writes;
} Visit;

enum { ORDER_BITS = 1 << 20, RECENT_WORDS = 1 << 8 };

/* Holds no pointers, so that it can be in shared memory. */
typedef struct {
    uint32_t count;
    KnownSite sites[MAX_SITES];
    uint16_t places[SITE_SLOTS]; /* by key: an index, plus one */
    uint8_t orders[ORDER_BITS / 8];
    struct {
        Visit visit;
        int32_t thread;
    } latest[RECENT_WORDS];
} SiteBook;

static inline uint64_t sites_key(const KnownSite *site)
{
    return site_hash(site->name, site->bytecode);
}

static inline bool visits_conflict(const Visit *a, const Visit *b)
{
    return a->word && a->word == b->word && (a->writes || b->writes);
}

/* Null if there is none. */
KnownSite *sites_find(SiteBook *book, uint64_t key);

/* Adds the site, or what is new about it. Null if it is not kept. */
const KnownSite *sites_note(SiteBook *book, const KnownSite *found);

void sites_note_access(SiteBook *book, int32_t thread, const Visit *visit);
bool sites_have_tried(const SiteBook *book, const Visit *first, const Visit *second);

/* Which sites one run stops at. */
typedef struct {
    uint64_t seed;
    uint8_t findings;       /* those that count, among the program's own sites */
    bool by_variable;       /* the sites of one variable are armed together */
    uint64_t chance[TIERS]; /* in 2^-32 for each unit of weight */
} Arming;

Arming sites_draw_arming(const SiteBook *book, uint64_t seed, uint64_t site_bits);
bool sites_is_armed(const Arming *arming, const KnownSite *site);

#endif
