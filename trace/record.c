/* Records as bytes. One table gives each kind's fields to the encoder, the decoder and `show`.
 * Numbers are LEB128, so the encoding is the same on hosts of either byte order. */
#include "trace/record.h"

const RecordLayout record_layouts[RECORD_KINDS] = {
    [RECORD_SETTINGS] = {"settings",
                         {"seed", "cpus", "virtual_clock", "page_size", "realtime", "monotonic"},
                         DATA_NONE},
    [RECORD_ISA] = {"isa", {0}, DATA_TEXT},
    [RECORD_CPU] = {"cpu", {0}, DATA_BYTES},
    [RECORD_POLICY] = {"policy", {0}, DATA_TEXT},
    [RECORD_DIRECTORY] = {"directory", {0}, DATA_TEXT},
    [RECORD_ARGUMENT] = {"argument", {0}, DATA_TEXT},
    [RECORD_ENVIRONMENT] = {"environment", {0}, DATA_TEXT},
    [RECORD_PREEMPT] = {"preempt", {"ticks", "#pc", "#digest"}, DATA_NONE},
    [RECORD_SYSCALL] = {"syscall", {"ticks", "#pc", "#digest", "number"}, DATA_NONE},
    [RECORD_FAULT] = {"fault", {"ticks", "#pc", "#digest", "signal"}, DATA_NONE},
    [RECORD_ENTROPY] = {"entropy", {"ticks", "#pc", "#digest"}, DATA_NONE},
    [RECORD_RESULT] = {"result", {"-value"}, DATA_NONE},
    [RECORD_RANDOM] = {"random", {"#value"}, DATA_NONE},
    [RECORD_WRITE] = {"write", {"#address"}, DATA_BYTES},
    [RECORD_OUTPUT] = {"output", {"#address", "size", "stream", "#digest"}, DATA_BYTES},
    [RECORD_MAP] = {"map",
                    {"#address", "#size", "protection", "flags", "file", "#offset"},
                    DATA_NONE},
    [RECORD_UNMAP] = {"unmap", {"#address", "#size"}, DATA_NONE},
    [RECORD_PROTECT] = {"protect", {"#address", "#size", "protection"}, DATA_NONE},
    [RECORD_REMAP] = {"remap", {"#address", "#size", "#new_address", "#new_size"}, DATA_NONE},
    [RECORD_ADVISE] = {"advise", {"#address", "#size", "advice"}, DATA_NONE},
    [RECORD_FILE] = {"file", {"id", "size"}, DATA_TEXT},
    [RECORD_FILE_DATA] = {"file-data", {"id", "#offset"}, DATA_BYTES},
    [RECORD_FILE_SIZE] = {"file-size", {"id", "size"}, DATA_NONE},
    [RECORD_FILE_DROP] = {"file-drop", {"id"}, DATA_NONE},
    [RECORD_CLONE] = {"clone", {"child", "sharing", "#stack", "sets_tls", "#tls"}, DATA_NONE},
    [RECORD_EXEC] = {"exec", {0}, DATA_TEXT},
    [RECORD_START] = {"start", {"#pc", "#stack"}, DATA_NONE},
    [RECORD_TLS] = {"tls", {"#value"}, DATA_NONE},
    [RECORD_THREAD_EXIT] = {"thread-exit", {0}, DATA_NONE},
    [RECORD_PROCESS_EXIT] = {"process-exit", {"#status"}, DATA_NONE},
    [RECORD_SIGNAL] = {"signal",
                       {"number", "#handler", "#restorer", "#stack", "#mask", "#alternate_base",
                        "alternate_size", "alternate_flags", "trap", "trap_error"},
                       DATA_BYTES},
    [RECORD_SIGRETURN] = {"sigreturn", {0}, DATA_NONE},
    [RECORD_CLOCK] = {"clock", {"advance", "rate"}, DATA_NONE},
    [RECORD_NAME] = {"name", {0}, DATA_TEXT},
    [RECORD_WAIT] = {"wait", {"kind", "#object", "timeout"}, DATA_NONE},
    [RECORD_WAKE] = {"wake", {"by", "timed_out"}, DATA_NONE},
    [RECORD_SAMPLE] = {"sample", {"kind"}, DATA_NONE},
    [RECORD_END] = {"end", {"#status"}, DATA_NONE},
    [RECORD_PLACE] = {"place", {"#address"}, DATA_TEXT},
    [RECORD_BRANCH] = {"branch", {"seed"}, DATA_TEXT},
    [RECORD_HANG] = {"hang", {"kind", "duration"}, DATA_NONE},
    [RECORD_STUCK] = {"stuck",
                      {"kind", "#object", "duration", "woken_by", "timeouts", "is_jvms_own"},
                      DATA_NONE},
    [RECORD_STACK] = {"stack", {"ends_process", "is_cut"}, DATA_TEXT},
    [RECORD_FRAME] = {"frame",
                      {"kind", "#pc", "-offset", "line", "is_nearby", "name_size", "module_size"},
                      DATA_TEXT},
    [RECORD_BLOCKER] = {"blocker", {"kind", "#object", "owner", "is_abandoned"}, DATA_TEXT},
    [RECORD_EXCERPT] = {"excerpt", {"output"}, DATA_TEXT},
    [RECORD_FILE_KEY] = {"file-key", {"id", "#high", "#low"}, DATA_NONE},
    [RECORD_PASSED] = {"passed",
                       {"preemptions", "system_calls", "outputs", "anchor", "rate", "ticks"},
                       DATA_NONE},
    [RECORD_CHECKSUM] = {"checksum", {"#address", "#size", "#digest"}, DATA_NONE},
    [RECORD_TALLY] = {"tally", {"ticks", "events"}, DATA_NONE},
    [RECORD_INPUT] = {"input", {"size", "#digest"}, DATA_TEXT},
    [RECORD_SCHEDULE] = {"schedule", {0}, DATA_TEXT},
    [RECORD_RATE] = {"rate", {"stage", "failures", "runs"}, DATA_NONE},
    [RECORD_FAIL_ON] = {"fail-on", {0}, DATA_TEXT},
};

const char *const blocker_kind_names[BLOCKER_KINDS] = {
    [BLOCKER_NONE] = "none", [BLOCKER_MUTEX] = "mutex",     [BLOCKER_RWLOCK] = "rwlock",
    [BLOCKER_JOIN] = "join", [BLOCKER_MONITOR] = "monitor", [BLOCKER_NOTIFICATION] = "notification",
    [BLOCKER_PARK] = "park", [BLOCKER_CLASS] = "class"};

const char *const hang_kind_names[HANG_KINDS] = {
    [HANG_DEADLOCK] = "deadlock", [HANG_STALL] = "stall", [HANG_LIVELOCK] = "livelock"};

const char *const wait_kind_names[WAIT_KINDS] = {
    [WAIT_NONE] = "nothing",          [WAIT_FUTEX] = "futex",
    [WAIT_SLEEP] = "sleep",           [WAIT_SIGNAL] = "signal",
    [WAIT_CHILD] = "child",           [WAIT_VFORK] = "vfork",
    [WAIT_DESCRIPTOR] = "descriptor", [WAIT_FILE_LOCK] = "file lock",
    [WAIT_IPC] = "SysV IPC",          [WAIT_PEER] = "peer",
};

const char *const sample_kind_names[SAMPLE_KINDS] = {
    [SAMPLE_TIMER] = "profiling timer",
    [SAMPLE_SUSPEND] = "suspend signal",
    [SAMPLE_WAKE] = "sampler wake-up",
};

enum { MAX_NUMBER_BYTES = 10 };

static uint8_t *put_number(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static bool get_number(const uint8_t **cursor, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && *cursor < end; shift += 7) {
        uint8_t byte = *(*cursor)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

void record_encode(const Record *record, Bytes *out)
{
    const RecordLayout *layout = &record_layouts[record->kind];
    uint8_t head[(RECORD_MAX_FIELDS + 3) * MAX_NUMBER_BYTES];
    uint8_t *cursor = put_number(put_number(head, record->kind), record->thread);
    for (size_t i = 0; i < RECORD_MAX_FIELDS && layout->fields[i]; i++) {
        uint64_t value = record->fields[i];
        if (layout->fields[i][0] == '-') /* zigzag keeps an errno to one byte */
            value = (value << 1) ^ (0 - (value >> 63));
        cursor = put_number(cursor, value);
    }
    if (layout->data != DATA_NONE)
        cursor = put_number(cursor, record->size);
    VECTOR_APPEND(*out, head, (size_t)(cursor - head));
    if (layout->data != DATA_NONE)
        VECTOR_APPEND(*out, record->data, record->size);
}

bool record_decode(const uint8_t **cursor, const uint8_t *end, Record *record)
{
    uint64_t kind;
    if (!get_number(cursor, end, &kind) || kind >= RECORD_KINDS || !record_layouts[kind].name)
        return false;
    *record = (Record){.kind = (RecordKind)kind};
    if (!get_number(cursor, end, &record->thread))
        return false;
    const RecordLayout *layout = &record_layouts[kind];
    for (size_t i = 0; i < RECORD_MAX_FIELDS && layout->fields[i]; i++) {
        uint64_t value;
        if (!get_number(cursor, end, &value))
            return false;
        record->fields[i] = layout->fields[i][0] == '-' ? (value >> 1) ^ (0 - (value & 1)) : value;
    }
    uint64_t size = 0;
    if (layout->data != DATA_NONE && !get_number(cursor, end, &size))
        return false;
    if (size > (uint64_t)(end - *cursor))
        return false;
    record->data = *cursor;
    record->size = size;
    *cursor += size;
    return true;
}

char *record_text(const Record *record)
{
    return format_text("%.*s", (int)record->size, (const char *)record->data);
}
