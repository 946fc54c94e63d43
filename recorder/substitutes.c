/* Any program called `java` is replaced, and so is any tool of the recorded JDK's. */
#include "recorder/substitutes.h"

#include "recorder/platform.h"

#include <unistd.h>

const char *path_under(const char *path, const char *directory)
{
    size_t length = directory ? strlen(directory) : 0;
    return length && strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

char *resolved_path(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : format_text("%s", path);
}

char *substitute_program(const Substitutes *substitutes, const char *path)
{
    if (!substitutes->jdk)
        return NULL;
    char *resolved = resolved_path(path);
    const char *rest = path_under(resolved, substitutes->old_home);
    bool is_replaced = strcmp(basename(path), "java") == 0 || (rest && path_under(rest, "/bin"));
    VECTOR_EACH (home, substitutes->other_homes)
        is_replaced &= !path_under(resolved, *home);
    char *other = format_text("%s/bin/%s", substitutes->jdk, basename(rest ? resolved : path));
    free(resolved);
    if (is_replaced && access(other, X_OK) == 0)
        return other;
    free(other);
    return NULL;
}

static bool is_launcher(const Redirector *redirector, const Process *process)
{
    VECTOR_EACH (id, redirector->launchers)
        if (*id == process->id)
            return true;
    return false;
}

void redirector_observe(Redirector *redirector, const Engine *engine, const Record *record)
{
    const Thread *thread =
        record->kind == RECORD_CLONE ? engine_thread(engine, record->thread) : NULL;
    if (thread && record->clone.sharing != SHARES_PROCESS &&
        is_launcher(redirector, thread->process) && !platform_is_jvm(thread->process->space))
        VECTOR_PUSH(redirector->launchers, (int32_t)record->clone.child);
}

char *redirector_path(Redirector *redirector, const Process *process, const char *path,
                      bool is_exec)
{
    const Substitutes *substitutes = redirector->substitutes;
    if (is_exec) {
        char *other =
            is_launcher(redirector, process) ? NULL : substitute_program(substitutes, path);
        if (other)
            VECTOR_PUSH(redirector->launchers, process->id);
        return other;
    }
    char *resolved = substitutes->file ? realpath(path, NULL) : NULL;
    bool is_replaced = resolved && strcmp(resolved, substitutes->file) == 0;
    free(resolved);
    return is_replaced ? format_text("%s", substitutes->file_substitute) : NULL;
}
