/* Finding a command's JVM options, and putting some of them back. */
#include "search/choices.h"

#include "base/lines.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>

enum { MAX_LIST_SIZE = 16 << 20, MAX_OPTIONS = 1000 };

#define ADDED_TO "JAVA_TOOL_OPTIONS"

/* The JVMs' own, and the two through which OpenJ9's test harness passes a mode. */
static const char *const variables[] = {
    ADDED_TO,           "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "OPENJ9_JAVA_OPTIONS",
    "IBM_JAVA_OPTIONS", "JVM_OPTIONS",      "EXTRA_OPTIONS"};

static bool is_one_of(const char *word, const char *const list[])
{
    for (; *list; list++)
        if (strcmp(word, *list) == 0)
            return true;
    return false;
}

static bool takes_value(const char *word)
{
    static const char *const options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--add-modules",
                                          "--add-opens",
                                          "--add-reads",
                                          "--add-exports",
                                          "--patch-module",
                                          "--limit-modules",
                                          "--source",
                                          "--upgrade-module-path",
                                          "--enable-native-access",
                                          NULL};
    return is_one_of(word, options);
}

/* To the next comma outside brackets: -Xjit has method filters and lists of options in them. */
static size_t member_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++)
        depth += (strchr("{(", text[length]) != NULL) - (strchr("})", text[length]) != NULL);
    return length;
}

static void make_choices(Choices *choices, Option *option)
{
    static const char *const lists[] = {"-Xjit:", "-Xaot:", "-Xgc:", "-XXgc:", NULL};
    option->first = choices->items.count;
    if (!starts_with_any(option->text, lists)) {
        VECTOR_PUSH(choices->items, format_text("%s", option->text));
    } else {
        const char *member = strchr(option->text, ':') + 1;
        option->prefix = format_text("%.*s", (int)(member - option->text), option->text);
        for (size_t length; *member; member += length + (member[length] != '\0'))
            if ((length = member_length(member)))
                VECTOR_PUSH(choices->items,
                            format_text("%s%.*s", option->prefix, (int)length, member));
    }
    option->count = choices->items.count - option->first;
}

static size_t java_word(const Strings *command)
{
    for (size_t i = 0; i < command->count && command->items[i]; i++)
        if (strcmp(basename(command->items[i]), "java") == 0)
            return i;
    return NEVER;
}

static void find_in_command(Choices *choices, const Strings *command)
{
    static const char *const endings[] = {"-jar", "-m", "--module", "-version", NULL};
    size_t java = java_word(command);
    for (size_t i = java + 1; java != NEVER && i < command->count; i++) {
        const char *word = command->items[i];
        if (!strchr("-@", *word) || is_one_of(word, endings))
            return;
        if (takes_value(word))
            i++;
        else
            VECTOR_PUSH(choices->options, (Option){.word = i, .text = format_text("%s", word)});
    }
}

/* A word keeps its quotes, which may hold spaces. */
static void find_in_variable(Choices *choices, const char *variable, const char *value)
{
    while (value && *(value += strspn(value, " \t\n"))) {
        size_t length = 0;
        for (char quote = 0; value[length] && (quote || !isspace((unsigned char)value[length]));
             length++)
            quote = (char)(value[length] == quote                   ? 0
                           : !quote && strchr("\"'", value[length]) ? value[length]
                                                                    : quote);
        VECTOR_PUSH(choices->options, (Option){.variable = variable,
                                               .text = format_text("%.*s", (int)length, value)});
        value += length;
    }
}

/* Without blank lines, comments, and the spaces at a line's end. */
static Strings read_list(const char *path)
{
    Strings lines = read_lines(path, MAX_LIST_SIZE), kept = {0};
    VECTOR_EACH (line, lines) {
        size_t length = strlen(*line);
        while (length && isspace((unsigned char)(*line)[length - 1]))
            length--;
        if (length && (*line)[strspn(*line, " \t")] != '#')
            VECTOR_PUSH(kept, format_text("%.*s", (int)length, *line));
    }
    strings_free(&lines);
    if (!kept.count)
        fail("%s has no lines to choose from", path);
    return kept;
}

static void take_listed(Choices *choices, const Strings *command, const char *text)
{
    VECTOR_EACH (option, choices->options)
        if (strcmp(option->text, text) == 0) {
            if (!option->count)
                make_choices(choices, option);
            return;
        }
    size_t java = java_word(command);
    Option added = {.variable = java == NEVER ? ADDED_TO : NULL, .word = java, .is_added = true};
    VECTOR_EACH (option, choices->options) /* after the recorded ones, which it then overrides */
        added.word = option->variable ? added.word : option->word;
    added.text = format_text("%s", text);
    make_choices(choices, &added);
    VECTOR_PUSH(choices->options, added);
}

Choices choices_of_options(const Incident *incident, const char *list)
{
    Choices choices = {0};
    Setup setup = setup_create(incident, NULL);
    find_in_command(&choices, &setup.command);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        find_in_variable(&choices, variables[i], setup_variable(&setup, variables[i]));
    Strings listed = list ? read_list(list) : (Strings){0};
    if (listed.count > MAX_OPTIONS)
        fail("%s has more than the limit of %d options", list, MAX_OPTIONS);
    VECTOR_EACH (line, listed) {
        const char *text = *line + strspn(*line, " \t");
        if (*text != '-')
            fail("%s has '%.60s', which is no option; it takes one on each line", list, text);
        take_listed(&choices, &setup.command, text);
    }
    VECTOR_EACH (option, choices.options)
        if (!list && *option->text == '-' && !takes_value(option->text))
            make_choices(&choices, option);
    if (!choices.items.count)
        fail("the command in %s has no JVM options that Reprise can see; list them with "
             "--options-from",
             incident->path);
    strings_free(&listed);
    setup_free(&setup);
    return choices;
}

Choices choices_of_lines(const Incident *incident, const char *file)
{
    Choices choices = {.items = read_list(file), .file = resolved_path(file)};
    bool was_read = false, knows_inputs = false;
    VECTOR_EACH (input, incident->inputs) {
        was_read |= strcmp(input->path, choices.file) == 0;
        knows_inputs |= input->has_digest;
    }
    if (knows_inputs && !was_read)
        fail("the run in %s did not read %s", incident->path, file);
    return choices;
}

void choices_free(Choices *choices)
{
    VECTOR_EACH (option, choices->options) {
        free(option->prefix);
        free(option->text);
    }
    VECTOR_FREE(choices->options);
    strings_free(&choices->items);
    free(choices->file);
}

/* Empty if nothing is left of it. */
static char *kept_text(const Choices *choices, const Option *option, const bool *kept)
{
    TextBuilder builder;
    FILE *out = text_begin(&builder);
    fputs(option->count ? "" : option->text, out);
    for (size_t i = option->first, written = 0; i < option->first + option->count; i++)
        if (kept[i] && written++)
            fprintf(out, ",%s", choices->items.items[i] + strlen(option->prefix));
        else if (kept[i])
            fputs(choices->items.items[i], out);
    return text_finish(&builder);
}

static void apply_to_command(const Choices *choices, const bool *kept, Strings *command)
{
    for (size_t i = choices->options.count; i-- > 0;) { /* so that no word moves before its turn */
        const Option *option = &choices->options.items[i];
        if (option->variable || !option->count)
            continue;
        char *text = kept_text(choices, option, kept);
        size_t word = option->word + option->is_added;
        if (!option->is_added) {
            free(command->items[word]);
            VECTOR_REMOVE(*command, word);
        }
        if (*text)
            VECTOR_INSERT(*command, word, text);
        else
            free(text);
    }
}

static void apply_to_variable(const Choices *choices, const bool *kept, Setup *setup,
                              const char *name)
{
    TextBuilder builder;
    FILE *out = text_begin(&builder);
    bool has_choices = false;
    VECTOR_EACH (option, choices->options) {
        if (!option->variable || strcmp(option->variable, name) != 0)
            continue;
        char *text = kept_text(choices, option, kept);
        const char *quote = option->is_added && strchr(text, ' ') ? "'" : "";
        if (*text)
            fprintf(out, "%s%s%s%s", ftell(out) ? " " : "", quote, text, quote);
        has_choices |= option->count > 0;
        free(text);
    }
    char *value = text_finish(&builder);
    if (has_choices)
        setup_set_variable(setup, name, value);
    free(value);
}

void choices_apply(const Choices *choices, const bool *kept, Setup *setup, const char *spare)
{
    apply_to_command(choices, kept, &setup->command);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        apply_to_variable(choices, kept, setup, variables[i]);
    if (!choices->file)
        return;
    FILE *out = fopen(spare, "we");
    for (size_t i = 0; out && i < choices->items.count; i++)
        if (kept[i])
            fprintf(out, "%s\n", choices->items.items[i]);
    if (!out || fclose(out) != 0)
        fail("cannot write %s: %s", spare, strerror(errno));
    setup->substitutes.file = choices->file;
    setup->substitutes.file_substitute = spare;
}
