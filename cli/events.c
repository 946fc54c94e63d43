/* `show --events`: every record, from the table of layouts. */
#include "cli/print.h"

#include <seccomp.h>

char *syscall_text(const Summary *summary, uint64_t number)
{
    return seccomp_syscall_resolve_num_arch(seccomp_arch_resolve_name(summary->header.isa),
                                            (int)number);
}

/* What a record's most telling number stands for, or null. */
static char *meaning_of(const Summary *summary, const Record *record)
{
    const char *name = NULL;
    int64_t result = (int64_t)record->value;
    if (record->kind == RECORD_SYSCALL)
        return syscall_text(summary, record->event.number);
    if (record->kind == RECORD_FAULT || record->kind == RECORD_SIGNAL)
        return signal_text(
            (int)(record->kind == RECORD_FAULT ? record->event.number : record->signal.number));
    if (record->kind == RECORD_RESULT && result < 0 && result > -4096)
        name = strerrorname_np((int)-result);
    else if (record->kind == RECORD_WAIT && record->wait.kind < WAIT_KINDS)
        name = wait_kind_names[record->wait.kind];
    else if (record->kind == RECORD_SAMPLE && record->value < SAMPLE_KINDS)
        name = sample_kind_names[record->value];
    else if (record->kind == RECORD_FRAME && record->frame.kind < PLACE_KINDS)
        name = place_kind_names[record->frame.kind];
    else if (record->kind == RECORD_BLOCKER && record->blocker.kind < BLOCKER_KINDS)
        name = blocker_kind_names[record->blocker.kind];
    return name ? format_text("%s", name) : NULL;
}

static const char *field_name(const char *field)
{
    return field + (*field == '#' || *field == '-');
}

void print_record(const Summary *summary, uint64_t event, const Record *record)
{
    const RecordLayout *layout = &record_layouts[record->kind];
    if (record_is_event(record->kind))
        printf("%-8lu %-8lu %s", event, record->thread, layout->name);
    else if (record->thread)
        printf("%-8s %-8lu   %s", "", record->thread, layout->name);
    else
        printf("%-17s   %s", "", layout->name);
    char *meaning = meaning_of(summary, record);
    if (meaning)
        printf(" (%s)", meaning);
    free(meaning);
    for (size_t i = 0; i < RECORD_MAX_FIELDS && layout->fields[i]; i++) {
        const char *field = layout->fields[i];
        printf(*field == '#'   ? " %s=%#lx"
               : *field == '-' ? " %s=%ld"
                               : " %s=%lu",
               field_name(field), record->fields[i]);
    }
    if (layout->data == DATA_TEXT) {
        putchar(' ');
        print_quoted(stdout, record->data, record->size);
    } else if (record->size) {
        printf(" [%zu bytes]", record->size);
    }
    putchar('\n');
}

/* Addresses are strings, because many JSON readers keep only 53 bits of a number. */
void print_record_as_json(const Summary *summary, uint64_t event, const Record *record)
{
    const RecordLayout *layout = &record_layouts[record->kind];
    json_t *object = json_pack("{sIsIss}", "event", (json_int_t)event, "thread",
                               (json_int_t)record->thread, "record", layout->name);
    char *meaning = meaning_of(summary, record);
    if (meaning)
        json_object_set_new(object, "meaning", json_text(meaning));
    free(meaning);
    for (size_t i = 0; i < RECORD_MAX_FIELDS && layout->fields[i]; i++)
        json_object_set_new(object, field_name(layout->fields[i]),
                            *layout->fields[i] == '#'
                                ? json_sprintf("%#lx", record->fields[i])
                                : json_integer((json_int_t)record->fields[i]));
    if (layout->data == DATA_TEXT) {
        char *text = record_text(record);
        json_object_set_new(object, "text", json_text(text));
        free(text);
    } else if (layout->data == DATA_BYTES) {
        json_object_set_new(object, "bytes", json_integer((json_int_t)record->size));
    }
    fputs(summary->records ? ",\n" : "{\"records\": [\n", stdout);
    json_dumpf(object, stdout, 0);
    json_decref(object);
}
