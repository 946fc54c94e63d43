/* Reads packets and hands each to its handler. gdb sees one process in all-stop mode, and can
 * change nothing in it. */
#include "replayer/gdb/session.h"

#include <errno.h>
#include <unistd.h>

void reply_hex(Session *session, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const uint8_t *byte = bytes; size--; byte++) {
        fputc_unlocked(digits[*byte >> 4], session->reply);
        fputc_unlocked(digits[*byte & 15], session->reply);
    }
}

void reply_error(Session *session, const char *text)
{
    fprintf(session->reply, "E.%s", text);
}

void print_thread_id(const Session *session, FILE *out, uint64_t thread)
{
    if (session->names_processes)
        fprintf(out, "p%lx.", session->travel->focus.process);
    fprintf(out, "%lx", thread);
}

static void agree_on_features(Session *session, Fields *fields)
{
    static const char multiprocess[] = "multiprocess+";
    session->names_processes =
        memmem(fields->next, fields->left, multiprocess, strlen(multiprocess));
    fprintf(session->reply,
            "PacketSize=%x;QStartNoAckMode+;multiprocess+;swbreak+;hwbreak+;no-resumed+;"
            "vContSupported+;ReverseContinue+;ReverseStep+;qXfer:features:read+;"
            "qXfer:libraries-svr4:read+;"
            "qXfer:threads:read+;qXfer:auxv:read+;qXfer:exec-file:read+;qXfer:siginfo:read+",
            MAX_PAYLOAD);
}

static void stop_acknowledging(Session *session, Fields *fields)
{
    session->skips_acknowledgements |= fields_end(fields);
}

static void end_session(Session *session, Fields *fields)
{
    (void)fields;
    session->is_over = true;
}

#define UNCHANGEABLE "E.a replay cannot be changed"

/* The first whose name begins the packet. An empty reply tells gdb that there is none. */
static const struct {
    const char *name;
    Handler *handle;
    const char *reply;
} packets[] = {
    {"qSupported", agree_on_features, ""},
    {"QStartNoAckMode", stop_acknowledging, "OK"},
    {"qAttached", NULL, "0"},
    {"qSymbol:", NULL, "OK"},
    {"qCRC:", NULL, ""},
    {"qC", name_current_thread, ""},
    {"qXfer:", transfer_object, ""},
    {"qRcmd,", run_monitor_command, ""},
    {"H", select_thread, ""},
    {"T", check_thread, ""},
    {"g", read_registers, ""},
    {"m", read_memory, ""},
    {"G", NULL, UNCHANGEABLE},
    {"P", NULL, UNCHANGEABLE},
    {"M", NULL, UNCHANGEABLE},
    {"?", report_stop, ""},
    {"vCont?", NULL, "vCont;c;C;s;S"},
    {"vCont", resume, ""},
    {"c", continue_forward, ""},
    {"s", step_forward, ""},
    {"bc", continue_back, ""},
    {"bs", step_back, ""},
    {"Z", insert_point, ""},
    {"z", remove_point, ""},
    {"vFile:setfs:", NULL, "F0"},
    {"vFile:open:", open_file, ""},
    {"vFile:pread:", read_file, ""},
    {"vFile:fstat:", describe_file, ""},
    {"vFile:close:", close_file, ""},
    {"vKill", end_session, "OK"},
    {"k", end_session, "OK"},
    {"D", end_session, "OK"},
};

static void send_bytes(Session *session, const void *bytes, size_t size)
{
    session->is_over |= !write_fully(session->socket, bytes, size);
}

static void send_packet(Session *session, const char *payload, size_t size)
{
    session->last_sent.count = 0;
    packet_frame(payload, size, &session->last_sent);
    send_bytes(session, session->last_sent.items, session->last_sent.count);
}

static void refuse(Session *session, const char *reason)
{
    notice("%s", reason);
    char *reply = format_text("E.%s", reason);
    send_packet(session, reply, strlen(reply));
    free(reply);
}

static void answer(Session *session)
{
    char *reply = NULL;
    size_t size = 0;
    session->reply = open_memstream(&reply, &size);
    must(session->reply ? 0 : -1, "make a reply to gdb");
    Fields fields = {session->parser.payload.items, session->parser.payload.count, false};
    size_t kind = 0;
    while (kind < COUNT_OF(packets) && !fields_skip(&fields, packets[kind].name))
        kind++;
    if (kind < COUNT_OF(packets)) {
        fputs(packets[kind].reply, session->reply);
        if (packets[kind].handle)
            packets[kind].handle(session, &fields);
    }
    must(fclose(session->reply), "make a reply to gdb");
    if (fields.is_malformed) {
        free(reply);
        reply = format_text("the debugger sent a malformed `%s` packet", packets[kind].name);
        refuse(session, reply);
    } else {
        send_packet(session, reply, size);
    }
    free(reply);
}

static void take_byte(Session *session, uint8_t byte)
{
    PacketEvent event = packet_feed(&session->parser, byte);
    bool acknowledges = !session->skips_acknowledgements;
    if (acknowledges && (event == PACKET_READY || event == PACKET_TOO_LONG))
        send_bytes(session, "+", 1);
    if (event == PACKET_READY) {
        answer(session);
    } else if (event == PACKET_TOO_LONG) {
        refuse(session, "the debugger sent a packet of more than 128 KiB");
    } else if (event == PACKET_CORRUPT && acknowledges) {
        send_bytes(session, "-", 1);
    } else if (event == PACKET_CORRUPT) {
        refuse(session, "the debugger sent a packet with a wrong checksum");
    } else if (event == PACKET_RESEND && acknowledges) {
        send_bytes(session, session->last_sent.items, session->last_sent.count);
    }
}

/* While the program runs, gdb sends nothing but an interrupt. Its leaving is one too. */
static bool is_interrupted(void *context)
{
    Session *session = context;
    uint8_t byte;
    ssize_t got;
    while ((got = recv(session->socket, &byte, 1, MSG_DONTWAIT | MSG_PEEK)) > 0 && byte != '$') {
        recv(session->socket, &byte, 1, 0);
        if (packet_feed(&session->parser, byte) == PACKET_INTERRUPT)
            return true;
    }
    return got == 0 || (got < 0 && errno != EAGAIN);
}

void gdb_serve(const DebugOptions *options, Travel *travel, int socket)
{
    Session session = {
        .options = options, .travel = travel, .socket = socket, .hit.thread = travel->focus.thread};
    signal(SIGPIPE, SIG_IGN);
    travel->is_interrupted = is_interrupted;
    travel->context = &session;
    /* Unbuffered, so that an interrupt that follows a packet closely is still there to be seen. */
    for (uint8_t byte; !session.is_over && TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1;)
        take_byte(&session, byte);
    travel->is_interrupted = NULL;
    travel->context = NULL;
    close(socket);
    VECTOR_EACH (fd, session.open_files)
        close(*fd);
    VECTOR_FREE(session.open_files);
    VECTOR_FREE(session.points);
    VECTOR_FREE(session.last_sent);
    VECTOR_FREE(session.parser.payload);
}
