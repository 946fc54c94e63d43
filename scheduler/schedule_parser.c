/* One step a line, read as words. A name runs on to the next keyword, unless it is in quotes. */
#include "base/lines.h"
#include "scheduler/schedule.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

typedef struct {
    char *text;
    bool is_quoted;
} Word;

typedef struct {
    Schedule *schedule;
    VECTOR(Word) words;
    size_t next;
    char *error; /* the first; parsing runs on harmlessly after it */
} Parser;

bool schedule_has_keyword(const char *word)
{
    static const char *const keywords[] = {"at",     "in",   "until",   "for",    "visit",  "start",
                                           "blocks", "ends", "reaches", "enters", "starts", "the"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcasecmp(word, keywords[i]) == 0)
            return true;
    return false;
}

static const Word *peek(const Parser *parser)
{
    return parser->next < parser->words.count ? &parser->words.items[parser->next] : NULL;
}

static void expected(Parser *parser, const char *what)
{
    const Word *word = peek(parser);
    if (!parser->error)
        parser->error = word ? format_text("expected %s, but found '%.60s'", what, word->text)
                             : format_text("expected %s at the end of the line", what);
}

/* From after the opening quote; returns what follows the closing one. */
static const char *read_quoted(Parser *parser, const char *at, char *out)
{
    for (; *at && *at != '"'; at++) {
        bool is_byte = at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
                       isxdigit((unsigned char)at[3]);
        if (is_byte) {
            *out++ = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
            *out++ = *at;
        }
    }
    if (!*at)
        parser->error = format_text("%s", "a quote is not closed");
    return *at ? at + 1 : at;
}

static void split_words(Parser *parser, const char *line)
{
    enum { MOST_WORDS = 256 };
    while (*(line += strspn(line, " \t")) && *line != '#' && parser->words.count < MOST_WORDS) {
        size_t length = strcspn(line, " \t");
        Word word = {format_text("%.*s", (int)length, line), *line == '"'};
        if (word.is_quoted) {
            free(word.text);
            word.text = allocate_zeroed(strlen(line));
        }
        line = word.is_quoted ? read_quoted(parser, line + 1, word.text) : line + length;
        VECTOR_PUSH(parser->words, word);
    }
}

static bool accept(Parser *parser, const char *keyword)
{
    const Word *word = peek(parser);
    bool is_there = word && !word->is_quoted && strcasecmp(word->text, keyword) == 0;
    parser->next += is_there;
    return is_there;
}

static void parse_name(Parser *parser, char *name, size_t size, const char *what)
{
    size_t first = parser->next;
    size_t used = 0;
    for (const Word *word; used < size && (word = peek(parser)) &&
                           (word->is_quoted || !schedule_has_keyword(word->text));
         parser->next++)
        used += (size_t)snprintf(name + used, size - used, "%s%s", parser->next > first ? " " : "",
                                 word->text);
    if (parser->next == first)
        expected(parser, what);
    else if (used >= size && !parser->error)
        parser->error = format_text("%s is longer than the limit of %zu bytes", what, size - 1);
}

/* Returns where it ends, or null if there is no number. */
static const char *read_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && end > text && !errno ? end : NULL;
}

static uint64_t parse_count(Parser *parser)
{
    uint64_t count = 0;
    const char *end = peek(parser) ? read_number(peek(parser)->text, 10, &count) : NULL;
    if (!end || *end || !count || count > INT64_MAX)
        expected(parser, "a number from 1");
    parser->next++;
    return count;
}

static Actor parse_actor(Parser *parser)
{
    Actor actor = {0};
    const Word *word = peek(parser);
    uint64_t ordinal = 0;
    const char *end = word && !word->is_quoted ? read_number(word->text, 10, &ordinal) : NULL;
    if (end && ordinal && ordinal <= UINT32_MAX && strlen(end) == 2 &&
        isalpha((unsigned char)*end) && strcasestr("st nd rd th", end)) {
        actor.ordinal = (uint32_t)ordinal;
        parser->next++;
    }
    parse_name(parser, actor.name, sizeof actor.name, "a thread's name");
    return actor;
}

static void split_position(Parser *parser, Spot *spot)
{
    static const struct {
        const char *mark;
        int base;
        SpotKind kind;
    } suffixes[] = {{"+0x", 16, SPOT_OFFSET},
                    {"+", 10, SPOT_OFFSET},
                    {"@", 10, SPOT_BYTECODE},
                    {":", 10, SPOT_LINE},
                    {"=0x", 16, SPOT_CODE}};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *mark = strrchr(spot->name, *suffixes[i].mark);
        size_t length = strlen(suffixes[i].mark);
        uint64_t number;
        const char *end = mark && mark > spot->name && !strncasecmp(mark, suffixes[i].mark, length)
                              ? read_number(mark + length, suffixes[i].base, &number)
                              : NULL;
        if (!end || *end)
            continue;
        if (spot->kind == SPOT_WITHIN && !parser->error)
            parser->error = format_text("'%s' is one place: use 'at' or 'reaches'", spot->name);
        spot->kind = suffixes[i].kind;
        spot->number = number;
        *(spot->kind == SPOT_CODE ? spot->name : mark) = '\0';
        return;
    }
}

static void parse_spot(Parser *parser, Juncture *juncture, SpotKind kind)
{
    Spot spot = {.kind = kind};
    if (kind != SPOT_START) {
        parse_name(parser, spot.name, sizeof spot.name, "a function or method");
        split_position(parser, &spot);
    }
    juncture->spot = spots_add(&parser->schedule->spots, &spot);
    juncture->visit = kind != SPOT_START && accept(parser, "visit") ? parse_count(parser) : 1;
}

static void parse_times(Parser *parser, ScheduleStep *step)
{
    if (!peek(parser) || !isdigit((unsigned char)*peek(parser)->text))
        return;
    step->times = parse_count(parser);
    if (!accept(parser, "times") && !accept(parser, "time"))
        expected(parser, "'times'");
}

static void parse_condition(Parser *parser, ScheduleStep *step)
{
    if (accept(parser, "the")) {
        if (!accept(parser, "others") || !accept(parser, "wait"))
            expected(parser, "'the others wait'");
        parse_times(parser, step);
        return;
    }
    step->other.actor = parse_actor(parser);
    step->until = accept(parser, "blocks") ? UNTIL_BLOCKS
                  : accept(parser, "ends") ? UNTIL_ENDS
                                           : UNTIL_REACHES;
    if (step->until == UNTIL_BLOCKS)
        parse_times(parser, step);
    else if (step->until == UNTIL_ENDS)
        return;
    else if (accept(parser, "reaches"))
        parse_spot(parser, &step->other, SPOT_ENTRY);
    else if (accept(parser, "enters"))
        parse_spot(parser, &step->other, SPOT_WITHIN);
    else if (accept(parser, "starts"))
        parse_spot(parser, &step->other, SPOT_START);
    else
        expected(parser, "'blocks', 'ends', 'starts', 'reaches' or 'enters'");
}

static void parse_ending(Parser *parser, ScheduleStep *step)
{
    bool has_condition = accept(parser, "until");
    if (has_condition)
        parse_condition(parser, step);
    if (!accept(parser, "for"))
        return;
    if (accept(parser, "at") && !accept(parser, "most"))
        expected(parser, "'at most'");
    const char *what = "a duration such as 20ms or 2s";
    char text[32] = "";
    size_t first = parser->next;
    parse_name(parser, text, sizeof text, what);
    step->duration = duration_of_text(text);
    step->until = has_condition ? step->until : UNTIL_TIME;
    if (!step->duration) {
        parser->next = first;
        expected(parser, what);
    }
}

static ScheduleStep parse_step(Parser *parser)
{
    ScheduleStep step = {.is_sample = accept(parser, "sample"), .times = 1};
    if (!step.is_sample && !accept(parser, "hold"))
        expected(parser, "'hold' or 'sample'");
    step.at.actor = parse_actor(parser);
    if (accept(parser, "in"))
        parse_spot(parser, &step.at, SPOT_WITHIN);
    else if (accept(parser, "at"))
        parse_spot(parser, &step.at, accept(parser, "start") ? SPOT_START : SPOT_ENTRY);
    else
        expected(parser, "'at' or 'in'");
    if (!step.is_sample)
        parse_ending(parser, &step);
    if (peek(parser))
        expected(parser, "the end of the step");
    return step;
}

char *schedule_parse(const Strings *lines, Schedule *schedule)
{
    *schedule = (Schedule){0};
    for (size_t i = 0; i < lines->count; i++) {
        Parser parser = {.schedule = schedule};
        split_words(&parser, lines->items[i]);
        if (parser.words.count && schedule->steps.count == MAX_STEPS && !parser.error)
            parser.error = format_text("a schedule has at most %d steps", MAX_STEPS);
        if (parser.words.count) {
            VECTOR_PUSH(schedule->steps, parse_step(&parser));
            VECTOR_LAST(schedule->steps).line = (uint32_t)i + 1;
        }
        VECTOR_EACH (word, parser.words)
            free(word->text);
        VECTOR_FREE(parser.words);
        if (parser.error) {
            char *message = format_text("line %zu: %s", i + 1, parser.error);
            free(parser.error);
            return message;
        }
    }
    return NULL;
}

static Schedule parse_or_fail(Strings lines, const char *origin)
{
    Schedule schedule;
    char *error = schedule_parse(&lines, &schedule);
    if (error)
        fail("%s, %s", origin, error);
    strings_free(&lines);
    return schedule;
}

Schedule schedule_from_text(const char *text, const char *origin)
{
    return parse_or_fail(split_lines(text), origin);
}

Schedule schedule_load(const char *path)
{
    return parse_or_fail(read_lines(path, MAX_SCHEDULE_SIZE), path);
}
