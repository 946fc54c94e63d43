/* What gdb asks about the present: threads, registers and memory. */
#include "replayer/gdb/session.h"

#include <errno.h>

static const Space *shown_space(const Session *session)
{
    return travel_process(session->travel)->space;
}

const Thread *shown_thread(const Session *session)
{
    return travel_likeliest_thread(session->travel, session->shown_thread);
}

static bool reply_whether_alive(Session *session, uint64_t thread)
{
    bool is_alive = !thread || travel_thread(session->travel, thread);
    if (is_alive)
        fputs("OK", session->reply);
    else
        reply_error(session, "no such thread exists at this moment");
    return is_alive;
}

void select_thread(Session *session, Fields *fields)
{
    bool resumes = fields_skip(fields, "c");
    if (!resumes)
        fields_expect(fields, "g");
    uint64_t thread = fields_thread(fields);
    if (!fields_end(fields) || !reply_whether_alive(session, thread))
        return;
    if (resumes)
        session->resumed_thread = thread;
    else if (thread)
        session->shown_thread = thread;
}

void check_thread(Session *session, Fields *fields)
{
    uint64_t thread = fields_thread(fields);
    if (fields_end(fields))
        reply_whether_alive(session, thread);
}

void name_current_thread(Session *session, Fields *fields)
{
    if (!fields_end(fields))
        return;
    fputs("QC", session->reply);
    print_thread_id(session, session->reply, (uint64_t)shown_thread(session)->id);
}

void read_registers(Session *session, Fields *fields)
{
    if (!fields_end(fields))
        return;
    Bytes packed = {0};
    arch_pack_registers(&shown_thread(session)->registers, &session->travel->replay.engine->cpu,
                        &packed);
    reply_hex(session, packed.items, packed.count);
    VECTOR_FREE(packed);
}

/* The model knows nothing of the window, so gdb finds none of Reprise's own memory. */
void read_memory(Session *session, Fields *fields)
{
    static uint8_t bytes[MAX_PAYLOAD / 2];
    uint64_t address = fields_number(fields);
    fields_expect(fields, ",");
    uint64_t size = smaller(fields_number(fields), sizeof bytes);
    if (!fields_end(fields))
        return;
    size = space_read_some(shown_space(session), address, bytes, size);
    if (size)
        reply_hex(session, bytes, size);
    else /* here gdb would take an error's text for data */
        fprintf(session->reply, "E%02x", EFAULT);
}

static void write_description(const Session *session, FILE *out)
{
    fputs("<?xml version='1.0'?><target version='1.0'>", out);
    arch_describe_target(&session->travel->replay.engine->cpu, out);
    fputs("</target>", out);
}

static void write_threads(const Session *session, FILE *out)
{
    fputs("<threads>", out);
    VECTOR_EACH (thread, session->travel->replay.engine->threads) {
        if ((*thread)->process != travel_process(session->travel))
            continue;
        fputs("<thread id='", out);
        print_thread_id(session, out, (uint64_t)(*thread)->id);
        fputs("' name=\"", out);
        print_xml(out, (*thread)->name);
        fputs("\"/>", out);
    }
    fputs("</threads>", out);
}

static void write_auxv(const Session *session, FILE *out)
{
    const Auxv *auxv = &shown_space(session)->auxv;
    fwrite(auxv->words, sizeof *auxv->words, auxv->count, out);
}

static void write_executable_name(const Session *session, FILE *out)
{
    const MappedFile *file = space_executable(shown_space(session));
    fputs(file ? file->name : "", out);
}

static void write_signal(const Session *session, FILE *out)
{
    siginfo_t info = travel_signal(session->travel);
    fwrite(&info, sizeof info, 1, out);
}

char *text_written(Writer *write, const Session *session, size_t *size)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, size);
    must(out ? 0 : -1, "make a reply to gdb");
    write(session, out);
    must(fclose(out), "make a reply to gdb");
    return text;
}

void transfer_object(Session *session, Fields *fields)
{
    static const struct {
        const char *name;
        Writer *write;
    } objects[] = {
        {"features:read:target.xml", write_description}, {"threads:read:", write_threads},
        {"libraries-svr4:read:", write_libraries},       {"auxv:read:", write_auxv},
        {"exec-file:read:", write_executable_name},      {"siginfo:read:", write_signal}};
    size_t kind = 0;
    while (kind < COUNT_OF(objects) && !fields_skip(fields, objects[kind].name))
        kind++;
    if (kind == COUNT_OF(objects))
        return;
    if (!fields_skip(fields, ":")) {
        fields_number(fields); /* the process; there is only one */
        fields_expect(fields, ":");
    }
    uint64_t offset = fields_number(fields);
    fields_expect(fields, ",");
    uint64_t wanted = smaller(fields_number(fields), MAX_PAYLOAD / 2);
    if (!fields_end(fields))
        return;
    size_t size;
    char *whole = text_written(objects[kind].write, session, &size);
    offset = smaller(offset, size);
    fputc(size - offset > wanted ? 'm' : 'l', session->reply);
    fwrite(whole + offset, 1, smaller(size - offset, wanted), session->reply);
    free(whole);
}
