/* One conversation with gdb, shared by the files in this folder. */
#ifndef REPLAYER_GDB_SESSION_H
#define REPLAYER_GDB_SESSION_H

#include "replayer/gdb/debug.h"
#include "replayer/gdb/packet.h"
#include "replayer/travel.h"

/* A breakpoint or a watchpoint, as gdb gave it. */
typedef struct {
    uint64_t type;
    uint64_t address;
    uint64_t size;
} Point;

typedef struct {
    const DebugOptions *options;
    Travel *travel;
    int socket;
    PacketParser parser;
    Bytes last_sent;
    FILE *reply;
    bool skips_acknowledgements;
    bool names_processes;
    bool is_over;

    Hit hit;
    uint64_t shown_thread;   /* whose registers gdb reads */
    uint64_t resumed_thread; /* 0 for all */
    VECTOR(Point) points;
    VECTOR(int) open_files;
} Session;

/* A handler gets what follows the packet's name, and writes to session->reply. It checks
 * fields_end before it acts; the caller replies to a malformed packet. */
typedef void Handler(Session *session, Fields *fields);

/* server.c */

/* Serves until gdb leaves, and closes the socket. */
void gdb_serve(const DebugOptions *options, Travel *travel, int socket);
void reply_hex(Session *session, const void *bytes, size_t size);

/* gdb shows the text of this kind of error, where it can. */
void reply_error(Session *session, const char *text);
void print_thread_id(const Session *session, FILE *out, uint64_t thread);

/* state.c */

Handler select_thread, check_thread, name_current_thread, read_registers, read_memory,
    transfer_object;

const Thread *shown_thread(const Session *session);

/* What a writer writes, as a new string. */
typedef void Writer(const Session *session, FILE *out);
char *text_written(Writer *write, const Session *session, size_t *size);

/* monitor.c */

Handler run_monitor_command;

/* motion.c */

Handler report_stop, resume, continue_forward, step_forward, continue_back, step_back, insert_point,
    remove_point;

/* files.c */

Handler open_file, read_file, describe_file, close_file;
Writer write_libraries;

#endif
