/* The header is ordinary records; RECORD_SETTINGS comes last and ends it. */
#include "trace/header.h"

static void write_text(TraceWriter *writer, RecordKind kind, const char *text)
{
    writer_append(writer, &(Record){.kind = kind, .data = text, .size = strlen(text)});
}

void header_write(const TraceHeader *header, TraceWriter *writer)
{
    write_text(writer, RECORD_ISA, header->isa);
    writer_append(
        writer,
        &(Record){.kind = RECORD_CPU, .data = header->cpu.items, .size = header->cpu.count});
    write_text(writer, RECORD_POLICY, header->policy);
    write_text(writer, RECORD_DIRECTORY, header->directory);
    VECTOR_EACH (argument, header->arguments)
        write_text(writer, RECORD_ARGUMENT, *argument);
    VECTOR_EACH (variable, header->environment)
        write_text(writer, RECORD_ENVIRONMENT, *variable);
    writer_append(writer,
                  &(Record){.kind = RECORD_SETTINGS,
                            .thread = header->first_thread,
                            .settings = {header->seed, header->cpus, header->virtual_clock,
                                         header->page_size, header->realtime, header->monotonic}});
    writer_flush(writer);
}

static bool take_record(TraceHeader *header, const Record *record)
{
    if (record->kind == RECORD_ISA && !header->isa)
        header->isa = record_text(record);
    else if (record->kind == RECORD_POLICY && !header->policy)
        header->policy = record_text(record);
    else if (record->kind == RECORD_DIRECTORY && !header->directory)
        header->directory = record_text(record);
    else if (record->kind == RECORD_CPU)
        VECTOR_APPEND(header->cpu, record->data, record->size);
    else if (record->kind == RECORD_ARGUMENT)
        VECTOR_PUSH(header->arguments, record_text(record));
    else if (record->kind == RECORD_ENVIRONMENT)
        VECTOR_PUSH(header->environment, record_text(record));
    else
        return false;
    return true;
}

void header_read(TraceHeader *header, TraceReader *reader)
{
    *header = (TraceHeader){0};
    Record record;
    do {
        if (!reader_next(reader, &record))
            fail("%s is truncated: it ends inside its header", reader_path(reader));
    } while (take_record(header, &record));
    if (record.kind != RECORD_SETTINGS || !header->isa || !header->policy || !header->directory ||
        record.settings.cpus < 1 || record.settings.cpus > MAX_CPUS)
        reader_damaged(reader, "its header is incomplete");
    header->first_thread = record.thread;
    header->seed = record.settings.seed;
    header->cpus = record.settings.cpus;
    header->virtual_clock = record.settings.virtual_clock != 0;
    header->page_size = record.settings.page_size;
    header->realtime = record.settings.realtime;
    header->monotonic = record.settings.monotonic;
}

void header_free(TraceHeader *header)
{
    free(header->isa);
    free(header->policy);
    free(header->directory);
    VECTOR_FREE(header->cpu);
    strings_free(&header->arguments);
    strings_free(&header->environment);
}
