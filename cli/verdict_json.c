/* The verdict and the stacks, for `show --json`. */
#include "cli/print.h"

#include <sys/wait.h>

static json_t *json_text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

static json_t *json_number_or_null(uint64_t number)
{
    return number ? json_integer((json_int_t)number) : json_null();
}

static json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%lx", address);
}

static json_t *stack_as_json(Stack stack)
{
    json_t *frames = json_array();
    VECTOR_EACH (place, stack)
        json_array_append_new(
            frames,
            json_pack("{sssososososososbso}", "kind", place_kind_names[place->kind], "pc",
                      json_address(place->pc), "name", json_text_or_null(place->name),
                      place_is_java(place) ? "bytecode" : "offset",
                      place->offset == NO_BYTECODE ? json_null()
                                                   : json_integer((json_int_t)place->offset),
                      "module", json_text_or_null(place->module), "source",
                      json_text_or_null(place->source), "line", json_number_or_null(place->line),
                      "nearby", place->is_nearby, "text", json_taken_text(place_text(place))));
    return frames;
}

void add_activity_to_json(json_t *object, const ThreadSummary *thread)
{
    const Record *stuck = &thread->stuck;
    if (stuck->kind == RECORD_STUCK)
        json_object_set_new(
            object, "stuck",
            json_pack(
                "{sssosfsIsosb}", "on",
                wait_kind_names[stuck->stuck.kind < WAIT_KINDS ? stuck->stuck.kind : WAIT_NONE],
                "object", json_address(stuck->stuck.object), "seconds",
                (double)stuck->stuck.duration / SECOND, "timeouts",
                (json_int_t)stuck->stuck.timeouts, "last_woken_by",
                json_number_or_null(stuck->stuck.woken_by), "jvms_own",
                stuck->stuck.is_jvms_own != 0));
    if (!thread->activity)
        return;
    const Blocker *blocker = &thread->activity->blocker;
    if (blocker->kind)
        json_object_set_new(object, "blocker",
                            json_pack("{sssosososb}", "kind", blocker_kind_names[blocker->kind],
                                      "object", json_address(blocker->object), "name",
                                      json_text_or_null(blocker->name), "owner",
                                      json_number_or_null(blocker->owner), "abandoned",
                                      blocker->is_abandoned));
    json_object_set_new(object, "stack", stack_as_json(thread->activity->stack));
    json_object_set_new(object, "stack_is_cut", json_boolean(thread->activity->is_cut));
}

static json_t *cycles_as_json(const Summary *summary)
{
    json_t *cycles = json_array();
    VECTOR_EACH (first, summary->threads) {
        if (summary_cycle(summary, first) != first)
            continue;
        json_t *members = json_array();
        const ThreadSummary *member = first;
        do
            json_array_append_new(members, json_integer((json_int_t)member->id));
        while ((member = summary_awaited(summary, member)) != first);
        json_array_append_new(cycles, members);
    }
    return cycles;
}

static json_t *hang_as_json(const Summary *summary)
{
    const Record *hang = &summary->hang;
    if (hang->kind != RECORD_HANG || hang->hang.kind >= HANG_KINDS)
        return NULL;
    return json_pack("{sssfso}", "kind", hang_kind_names[hang->hang.kind], "seconds",
                     (double)hang->hang.duration / SECOND, "cycles", cycles_as_json(summary));
}

static json_t *fault_as_json(const Summary *summary)
{
    const Fault *fault = verdict_fault(summary);
    if (!fault)
        return NULL;
    return json_pack("{sIsIsosososo}", "event", (json_int_t)fault->event, "thread",
                     (json_int_t)fault->thread, "signal",
                     json_taken_text(signal_text(fault->signal)), "address",
                     json_address(fault->address), "place", json_text(fault->place), "stack",
                     stack_as_json(summary_fault_stack(summary, fault)));
}

static json_t *death_as_json(const Summary *summary)
{
    const ThreadSummary *thread = verdict_last_thread(summary);
    const ProcessSummary *process = thread ? summary_process(summary, thread->process) : NULL;
    if (!process)
        return NULL;
    return json_pack(
        "{sIsIso}", "process", (json_int_t)process->id, "thread", (json_int_t)thread->id, "signal",
        WIFSIGNALED(process->status) ? json_taken_text(signal_text(WTERMSIG(process->status)))
                                     : json_null());
}

json_t *verdict_as_json(const Summary *summary)
{
    json_t *hang = hang_as_json(summary);
    json_t *fault = fault_as_json(summary);
    json_t *death = death_as_json(summary);
    return hang || fault || death
               ? json_pack("{so?so?so?}", "fault", fault, "hang", hang, "death", death)
               : json_null();
}
