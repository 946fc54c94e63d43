/* Breakpoints and watchpoints, running in either direction, and saying why the program stopped. */
#include "replayer/gdb/session.h"

/* By the type in a Z packet. The first two are breakpoints. */
static const struct {
    unsigned touches;
    const char *reason;
} point_types[] = {{0, "swbreak"},
                   {0, "hwbreak"},
                   {TOUCH_WRITE, "watch"},
                   {TOUCH_READ, "rwatch"},
                   {TOUCH_READ | TOUCH_WRITE, "awatch"}};

/* The protocol has its own numbers (gdb's signals.def); those not listed are Linux's. */
static int protocol_signal(int signal)
{
    enum { UNKNOWN = 143 };
    static const uint8_t numbers[] = {
        [SIGBUS] = 10,  [SIGSYS] = 12,  [SIGXCPU] = 24, [SIGXFSZ] = 25, [SIGVTALRM] = 26,
        [SIGPROF] = 27, [SIGUSR1] = 30, [SIGUSR2] = 31, [SIGPWR] = 32,  [SIGIO] = 23};
    if ((size_t)signal < COUNT_OF(numbers) && numbers[signal])
        return numbers[signal];
    return signal <= SIGTERM ? signal : UNKNOWN;
}

static void print_reason(Session *session, const Thread *thread)
{
    const Hit *hit = &session->hit;
    if (hit->kind == HIT_BEGIN || hit->kind == HIT_END)
        fprintf(session->reply, "replaylog:%s;", hit->kind == HIT_BEGIN ? "begin" : "end");
    VECTOR_EACH (point, session->points) {
        unsigned touches = point_types[point->type].touches;
        const char *reason = point_types[point->type].reason;
        if (hit->kind == HIT_BREAKPOINT && !touches && point->address == thread->registers.pc) {
            fprintf(session->reply, "%s:;", reason);
            return;
        }
        if (hit->kind == HIT_WATCH && touches == hit->touches) {
            fprintf(session->reply, "%s:%lx;", reason, hit->address);
            return;
        }
    }
}

static void reply_with_hit(Session *session, int signal)
{
    if (session->hit.kind == HIT_THREAD_END) {
        fputs("N", session->reply); /* nothing that was resumed is left */
        return;
    }
    const Thread *thread = travel_likeliest_thread(session->travel, session->hit.thread);
    session->shown_thread = (uint64_t)thread->id;
    fprintf(session->reply, "T%02xthread:", protocol_signal(signal ? signal : SIGTRAP));
    print_thread_id(session, session->reply, session->shown_thread);
    fputc(';', session->reply);
    print_reason(session, thread);
}

void report_stop(Session *session, Fields *fields)
{
    session->hit = (Hit){.thread = session->hit.thread};
    if (fields_end(fields))
        reply_with_hit(session, travel_signal(session->travel).si_signo);
}

static void hand_over_points(const Session *session)
{
    Travel *travel = session->travel;
    travel->breakpoints.count = travel->watches.list.count = 0;
    VECTOR_EACH (point, session->points) {
        unsigned touches = point_types[point->type].touches;
        if (touches)
            VECTOR_PUSH(travel->watches.list,
                        (Watch){{point->address, point->address + point->size}, touches});
        else
            VECTOR_INSERT(travel->breakpoints, pc_set_place(&travel->breakpoints, point->address),
                          point->address);
    }
}

static void move(Session *session, Fields *fields, Motion motion, bool goes_back)
{
    if (!fields_end(fields))
        return;
    if (motion.thread && !travel_thread(session->travel, motion.thread)) {
        reply_error(session, "no such thread exists at this moment");
        return;
    }
    if (motion.steps)
        motion.thread = (uint64_t)travel_likeliest_thread(
                            session->travel, motion.thread ? motion.thread : session->shown_thread)
                            ->id;
    motion.shows_output = !goes_back;
    hand_over_points(session);
    /* Where gdb makes the watched access with a step of its own, that has been made already. */
    if (ARCH_GDB_STEPS_PAST_WATCH && session->hit.kind == HIT_WATCH && motion.steps)
        session->hit = (Hit){.kind = HIT_STEP, .thread = motion.thread};
    else
        session->hit = (goes_back ? travel_back : travel_forward)(session->travel, motion);
    HitKind kind = session->hit.kind;
    reply_with_hit(session, kind == HIT_FAILURE     ? session->travel->focus.signal
                            : kind == HIT_INTERRUPT ? SIGINT
                                                    : 0);
}

/* A signal that gdb asks to deliver is ignored: the program gets those that it got. */
void resume(Session *session, Fields *fields)
{
    Motion motion = {.is_alone = true};
    unsigned actions = 0;
    do {
        fields_expect(fields, ";");
        bool steps = fields_skip(fields, "s");
        if (!steps && !fields_skip(fields, "c")) {
            steps = fields_skip(fields, "S");
            if (!steps)
                fields_expect(fields, "C");
            fields_number(fields);
        }
        uint64_t thread = fields_skip(fields, ":") ? fields_thread(fields) : 0;
        if (!motion.steps && (steps || !actions))
            motion = (Motion){.thread = thread, .steps = steps};
        motion.is_alone = !actions++ && thread;
    } while (fields->left && !fields->is_malformed);
    if (!motion.steps && !motion.is_alone)
        motion.thread = 0;
    move(session, fields, motion, false);
}

static Motion selected_motion(const Session *session, bool steps)
{
    return (Motion){.thread = session->resumed_thread,
                    .steps = steps,
                    .is_alone = session->resumed_thread != 0};
}

void continue_forward(Session *session, Fields *fields)
{
    move(session, fields, selected_motion(session, false), false);
}

void step_forward(Session *session, Fields *fields)
{
    move(session, fields, selected_motion(session, true), false);
}

void continue_back(Session *session, Fields *fields)
{
    move(session, fields, selected_motion(session, false), true);
}

void step_back(Session *session, Fields *fields)
{
    move(session, fields, selected_motion(session, true), true);
}

static void change_point(Session *session, Fields *fields, bool inserts)
{
    Point point = {.type = fields_number(fields)};
    fields_expect(fields, ",");
    point.address = fields_number(fields);
    fields_expect(fields, ",");
    point.size = fields_number(fields);
    if (!fields_end(fields) || point.type >= COUNT_OF(point_types))
        return;
    const char *refusal =
        watch_refusal(point.address, point_types[point.type].touches ? point.size : 1);
    if (refusal) {
        notice("cannot stop at %#lx: %s", point.address, refusal);
        reply_error(session, refusal);
        return;
    }
    for (size_t i = session->points.count; i-- > 0;)
        if (memcmp(&session->points.items[i], &point, sizeof point) == 0)
            VECTOR_REMOVE(session->points, i);
    if (inserts)
        VECTOR_PUSH(session->points, point);
    fputs("OK", session->reply);
}

void insert_point(Session *session, Fields *fields)
{
    change_point(session, fields, true);
}

void remove_point(Session *session, Fields *fields)
{
    change_point(session, fields, false);
}
