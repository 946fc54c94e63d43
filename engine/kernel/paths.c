/* Paths under /proc and /sys name processes and processors by the program's numbers; the kernel
 * needs its own. */
#include "engine/kernel/call.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pwd.h>
#include <unistd.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu"

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Past a whole component, or null. */
static const char *after_name(const char *text, const char *name)
{
    const char *rest = after(text, name);
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static const char *after_number(const char *text, long *number)
{
    char *rest = NULL;
    if (text && isdigit((unsigned char)*text))
        *number = strtol(text, &rest, 10);
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

bool path_is_rendezvous(const char *path)
{
    const char *user = after(path, "/tmp/hsperfdata_");
    return (user && !strchr(user, '/')) || strcmp(path, "/tmp/.com_ibm_tools_attach") == 0;
}

bool path_is_class_cache(const char *path)
{
    return fnmatch("*C[0-9][0-9][0-9][MD]*_G[0-9][0-9]*", basename(path), 0) == 0;
}

/* Otherwise the first JVM that a user ever runs would take other steps than later ones. */
void prepare_rendezvous(void)
{
    const struct passwd *user = getpwuid(geteuid());
    char *path = format_text("/tmp/hsperfdata_%s", user ? user->pw_name : "");
    if (user)
        mkdir(path, 0755);
    free(path);
}

static void interpret_process(const Call *call, VirtualPath *path, const char *name)
{
    long id = 0;
    const char *rest = after_number(name, &id);
    bool is_link = !rest;
    if (is_link && (rest = after_name(name, "thread-self")))
        path->names_task = true;
    else if (is_link && !(rest = after_name(name, "self")))
        return;
    path->group = is_link ? call->group : group_containing(call->kernel, id);
    path->task =
        path->names_task ? call->task : task_by_id(call->kernel, is_link ? call->group->id : id);
    pid_t real = is_link ? call->group->real
                         : real_pid(call->kernel, (int32_t)smaller((uint64_t)id, INT32_MAX));

    const char *within_task = after_number(after(rest, "/task/"), &id);
    Task *task = within_task ? task_by_id(call->kernel, id) : NULL;
    if (task && task->group == path->group) {
        path->task = task;
        path->names_task = true;
        rest = within_task;
    }
    if (!path->task && path->group && path->group->tasks.count)
        path->task = path->group->tasks.items[0];
    path->rest = *rest ? rest + 1 : rest;
    if (task && path->names_task)
        snprintf(path->real, sizeof path->real, "/proc/%d/task/%d%s", real, real, rest);
    else if (!is_link)
        snprintf(path->real, sizeof path->real, "/proc/%d%s", real, rest);
}

static bool interpret(const Call *call, VirtualPath *path)
{
    if (!after_name(path->path, "/proc") && !after(path->path, "/sys/") &&
        !(call->kernel->virtual_clock && path_is_rendezvous(path->path)))
        return false;
    memcpy(path->real, path->path, strlen(path->path) + 1);
    path->group = NULL;
    path->task = NULL;
    path->names_task = false;
    path->rest = "";
    long cpu = 0;
    const char *rest = after_number(after(path->path, CPU_DIRECTORY), &cpu);
    if (rest) /* they are all alike */
        snprintf(path->real, sizeof path->real, CPU_DIRECTORY "%s%s",
                 (uint64_t)cpu < call->kernel->engine->cpus ? "0" : "-absent", rest);
    else if ((rest = after(path->path, "/proc/")))
        interpret_process(call, path, rest);
    return true;
}

/* Drops repeated slashes, "." components and a last slash. */
static void tidy(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (in[0] == '/' && in[1] == '.' && (in[2] == '/' || !in[2]))
            in++;
        else if (in[0] != '/' || (in[1] && in[1] != '/'))
            *out++ = *in;
    }
    *out = '\0';
}

bool path_resolve(const Call *call, int directory, uint64_t address, VirtualPath *path)
{
    char given[PATH_MAX];
    if (!call_read_string(call, address, given, sizeof given))
        return false;
    const Special *base = descriptor_special(call->group, directory, SPECIAL_DIRECTORY);
    if (given[0] != '/' && !base)
        return false;
    if ((size_t)snprintf(path->path, sizeof path->path, "%s/%s", given[0] == '/' ? "" : base->path,
                         given) >= sizeof path->path)
        return false;
    tidy(path->path);
    return interpret(call, path);
}

bool path_of_special(const Call *call, const Special *special, VirtualPath *path)
{
    snprintf(path->path, sizeof path->path, "%s", special->path);
    return interpret(call, path);
}
