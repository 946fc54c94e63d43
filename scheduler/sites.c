/* Keeping the book, and drawing sites from it by weight. */
#include "scheduler/sites.h"

enum { FULL_WEIGHT = 1 << 12, PATIENCE = 16, PLATFORM_SITE_BITS = 8, BARE_START_DISCOUNT = 8 };

static uint16_t *place_of(SiteBook *book, uint64_t key)
{
    size_t slot = (key >> 32) % SITE_SLOTS;
    while (book->places[slot] && sites_key(&book->sites[book->places[slot] - 1]) != key)
        slot = (slot + 1) % SITE_SLOTS;
    return &book->places[slot];
}

KnownSite *sites_find(SiteBook *book, uint64_t key)
{
    uint16_t place = *place_of(book, key);
    return place ? &book->sites[place - 1] : NULL;
}

const KnownSite *sites_note(SiteBook *book, const KnownSite *found)
{
    uint16_t *place = place_of(book, sites_key(found));
    /* The platform and the collector must leave room for the program. */
    uint32_t room = found->tier == TIER_OWN && found->findings != SITE_MEETS_JVM
                        ? MAX_SITES
                        : MAX_SITES * 3 / 4;
    if (!*place && (!found->findings || book->count >= room))
        return NULL;
    if (!*place) {
        book->sites[book->count++] = *found;
        *place = (uint16_t)book->count;
    }
    KnownSite *site = &book->sites[*place - 1];
    site->pc = found->pc;
    site->heat = (uint8_t)larger(site->heat, found->heat);
    site->findings |= found->findings;
    return site;
}

static uint64_t order_bit(const Visit *first, const Visit *second)
{
    return random_mix(first->site, second->site) % ORDER_BITS;
}

bool sites_have_tried(const SiteBook *book, const Visit *first, const Visit *second)
{
    uint64_t bit = order_bit(first, second);
    return book->orders[bit / 8] >> bit % 8 & 1;
}

static void note_fruit(SiteBook *book, const Visit *visit)
{
    KnownSite *site = sites_find(book, visit->site);
    if (site)
        site->fruitless = 0;
}

void sites_note_access(SiteBook *book, int32_t thread, const Visit *visit)
{
    size_t slot = random_mix(visit->word, 0) % RECENT_WORDS;
    const Visit *before = &book->latest[slot].visit;
    if (book->latest[slot].thread != thread && visits_conflict(before, visit) &&
        !sites_have_tried(book, before, visit)) {
        uint64_t bit = order_bit(before, visit);
        book->orders[bit / 8] |= (uint8_t)(1 << bit % 8);
        note_fruit(book, before);
        note_fruit(book, visit);
    }
    book->latest[slot].visit = *visit;
    book->latest[slot].thread = thread;
}

/* Highest where shared data is changed, by a site that runs seldom and has led to new orders. */
static uint64_t weight_of(const KnownSite *site, uint8_t counted)
{
    static const uint64_t by_finding[] = {FULL_WEIGHT,      FULL_WEIGHT / 2,  FULL_WEIGHT / 4,
                                          FULL_WEIGHT / 16, FULL_WEIGHT / 16, 0};
    uint8_t findings = site->tier == TIER_OWN ? site->findings & counted : site->findings;
    uint64_t weight = by_finding[__builtin_ctz(findings | SITE_FETCHES)];
    uint64_t staleness = smaller(site->fruitless / PATIENCE, 3);
    return weight / (1 + site->heat / 4) / (1 + staleness);
}

Arming sites_draw_arming(const SiteBook *book, uint64_t seed, uint64_t site_bits)
{
    /* Whichever kind of site a bug needs, some runs are not distracted by the others. */
    static const uint8_t flavours[] = {UINT8_MAX,
                                       UINT8_MAX,
                                       SITE_CONTENDS,
                                       SITE_CONTENDS | SITE_HANDS_ON,
                                       SITE_CONTENDS | SITE_CALLS,
                                       SITE_MEETS_JVM};
    uint8_t findings = flavours[random_below(&seed, COUNT_OF(flavours))];
    uint64_t totals[TIERS] = {0};
    for (const KnownSite *site = book->sites; site < book->sites + book->count; site++)
        totals[site->tier] += weight_of(site, findings);
    uint64_t own = random_magnitude(&seed, site_bits);
    /* Most runs leave the platform alone, and a few look at nothing else. */
    uint64_t focus = random_below(&seed, 8);
    uint64_t platform = focus < 5 && totals[TIER_OWN]
                            ? 0
                            : random_magnitude(&seed, smaller(site_bits, PLATFORM_SITE_BITS));
    platform =
        (platform << 32) /
        larger(totals[TIER_PLATFORM] + totals[TIER_BARE_START] / BARE_START_DISCOUNT, FULL_WEIGHT);
    own = focus == 7 ? 0 : (own << 32) / larger(totals[TIER_OWN], FULL_WEIGHT / 16);
    bool by_variable = random_below(&seed, 2);
    return (Arming){seed, findings, by_variable, {own, platform, platform / BARE_START_DISCOUNT}};
}

bool sites_is_armed(const Arming *arming, const KnownSite *site)
{
    uint64_t ticket = arming->by_variable && site->variable ? site->variable : sites_key(site);
    return random_mix(arming->seed, ticket) >> 32 <
           arming->chance[site->tier] * weight_of(site, arming->findings);
}
