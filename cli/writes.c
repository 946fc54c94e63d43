/* The writes command: one replay with one watch, printing each write as it comes. */
#include "cli/cli.h"
#include "cli/focus.h"
#include "cli/print.h"
#include "engine/symbols/symbols.h"
#include "replayer/travel.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>

#define JSON_OPENING "{\"writes\":["

typedef struct {
    bool as_json;
    Symbols *symbols;
    uint64_t count;
} Listing;

static Range parse_memory(const char *text)
{
    char *end;
    errno = 0;
    uint64_t address = strtoull(text, &end, 16);
    if (!isxdigit((unsigned char)*text) || errno || (*end && *end != ':'))
        fail("'%s' is not an address; give it in hexadecimal, such as 0x7f12c0:4", text);
    uint64_t size = *end ? parse_number("SIZE", end + 1, 1, MAX_WATCH_SIZE) : sizeof(uint64_t);
    const char *refusal = watch_refusal(address, size);
    if (refusal)
        fail("cannot watch %#lx: %s", address, refusal);
    return (Range){address, address + size};
}

/* What fits a register reads as a number; anything else as its bytes, in order. */
static char *value_text(const uint8_t *bytes, size_t size)
{
    if (!bytes)
        return NULL;
    bool is_number = size <= sizeof(uint64_t) && !(size & (size - 1));
    char *text = allocate_zeroed(2 * size + sizeof "0x");
    char *next = stpcpy(text, is_number ? "0x" : "");
    for (size_t i = 0; i < size; i++)
        next += snprintf(next, sizeof "00", "%02x",
                         bytes[is_number && BYTE_ORDER == LITTLE_ENDIAN ? size - 1 - i : i]);
    return text;
}

typedef struct {
    const Touch *touch;
    char *before;
    char *after;
    char *place;
} Row;

static json_t *json_address(uint64_t address)
{
    return json_sprintf("%#lx", address);
}

static void print_as_json(const Row *row, bool is_first)
{
    const Touch *touch = row->touch;
    const Thread *thread = touch->thread;
    json_t *object =
        json_pack("{sI so? so? so? so? ss? so sI sI ss? ss}", "event", (json_int_t)touch->event,
                  "thread", thread ? json_integer(thread->id) : NULL, "thread_name",
                  thread ? json_text(thread->name) : NULL, "pc",
                  thread ? json_address(touch->registers->pc) : NULL, "place",
                  thread ? json_text(row->place) : NULL, "kernel", touch->kernel_action, "address",
                  json_address(touch->range.start), "size",
                  (json_int_t)(touch->range.end - touch->range.start), "width",
                  (json_int_t)touch->width, "old", row->before, "new", row->after);
    fputs(is_first ? JSON_OPENING "\n" : ",\n", stdout);
    json_dumpf(object, stdout, JSON_COMPACT);
    json_decref(object);
}

static void print_as_text(const Row *row)
{
    const Touch *touch = row->touch;
    printf("event %lu: %#lx  %s -> %s  width %lu  by ", touch->event, touch->range.start,
           row->before ? row->before : "unmapped", row->after, touch->width);
    if (touch->kernel_action)
        printf("the kernel (%s)%s", touch->kernel_action, touch->thread ? " for " : "");
    if (touch->thread) {
        printf("%d ", touch->thread->id);
        print_quoted(stdout, touch->thread->name, strlen(touch->thread->name));
        printf(" at %#lx ", touch->registers->pc);
        print_plain(stdout, row->place);
    }
    putchar('\n');
}

static void list_write(void *context, const Touch *touch)
{
    Listing *listing = context;
    size_t size = touch->range.end - touch->range.start;
    Row row = {touch, value_text(touch->before, size), value_text(touch->after, size), NULL};
    if (touch->thread) {
        Place place = symbols_place(listing->symbols, touch->thread->process, touch->registers);
        row.place = place_text(&place);
    }
    if (listing->as_json)
        print_as_json(&row, !listing->count);
    else
        print_as_text(&row);
    listing->count++;
    free(row.before);
    free(row.after);
    free(row.place);
}

static int run_writes(int count, char **arguments)
{
    static const struct option longs[] = {
        FOCUS_OPTIONS, {"json", no_argument, NULL, FIRST_OTHER_OPTION}, HELP_OPTION, {0}};
    FocusOptions wanted = {0};
    Listing listing = {0};
    for (int option; (option = next_option(count, arguments, ":h", longs)) != -1;)
        listing.as_json |= !take_focus_option(&wanted, option);
    if (count - optind != 2)
        fail("writes takes a TRACE and an ADDRESS; see `reprise writes --help`");
    const char *path = arguments[optind];
    Range range = parse_memory(arguments[optind + 1]);
    Focus focus = focus_choose(path, wanted.process, wanted.event);
    if (wanted.event)
        focus.end = focus.chosen;
    focus.signal = 0; /* the failure does not end the list */
    if (!focus_may_map(path, &focus, range.start, range.end))
        fail("process %lu has no memory at %#lx, up to event %lu", focus.process, range.start,
             focus.end.event);

    Travel *travel = travel_open(path, &focus, 0);
    travel_seek(travel, focus.begin);
    VECTOR_PUSH(travel->watches.list, (Watch){range, TOUCH_WRITE});
    travel->on_touch = list_write;
    travel->context = &listing;
    listing.symbols = symbols_create();
    travel_forward(travel, (Motion){0});
    if (listing.as_json)
        printf("%s],\"process\":%lu}\n", listing.count ? "" : JSON_OPENING, focus.process);
    else if (!listing.count)
        notice("nothing writes there in process %lu", focus.process);
    symbols_destroy(listing.symbols);
    travel_close(travel);
    return EXIT_SUCCESS;
}

const Command command_writes = {"writes", run_writes, "TRACE ADDRESS[:SIZE]",
                                "list every write to some memory",
                                "  ADDRESS        in hexadecimal\n"
                                "  SIZE           in bytes, up to 65536; by default 8\n"
                                "  --at EVENT     go no further than this event\n" PROCESS_HELP
                                "  --json         print one JSON object\n"};
