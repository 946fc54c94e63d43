/* Paths into the recorded JDK are rewritten in the arguments and the environment. A script that
 * finds its `java` in another way is redirected when it executes it. */
#include "search/setup.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static char **find_variable(const Setup *setup, const char *name)
{
    VECTOR_EACH (setting, setup->environment)
        if (strncmp(*setting, name, strlen(name)) == 0 && (*setting)[strlen(name)] == '=')
            return setting;
    return NULL;
}

const char *setup_variable(const Setup *setup, const char *name)
{
    char **setting = find_variable(setup, name);
    return setting ? *setting + strlen(name) + 1 : NULL;
}

void setup_set_variable(Setup *setup, const char *name, const char *value)
{
    char *text = format_text("%s=%s", name, value);
    char **setting = find_variable(setup, name);
    if (!setting) {
        VECTOR_PUSH(setup->environment, text);
        return;
    }
    free(*setting);
    *setting = text;
}

/* A package manager's prefix has only a link to the real home's launcher. */
static char *real_home(const char *jdk)
{
    char *java = format_text("%s/bin/java", jdk);
    char *home = resolved_path(java);
    free(java);
    size_t length = strlen(home), suffix = strlen("/bin/java");
    if (length > suffix && strcmp(home + length - suffix, "/bin/java") == 0) {
        home[length - suffix] = '\0';
        return home;
    }
    free(home);
    return format_text("%s", jdk);
}

/* Returns where the path that starts here ends. */
static const char *print_rehomed_path(FILE *out, const char *at, const char *old, const char *home)
{
    size_t length = strncmp(at, old, strlen(old)) == 0 ? strlen(old) : 0; /* it may have spaces */
    length += strcspn(at + length, ":=, \"'");
    char *path = format_text("%.*s", (int)length, at);
    char *resolved = resolved_path(path);
    const char *rest = path_under(resolved, old);
    char *other = format_text("%s%s", home, rest ? rest : "");
    fputs(rest && access(other, F_OK) == 0 ? other : path, out);
    free(other);
    free(resolved);
    free(path);
    return at + length;
}

static void rehome(char **word, const char *old, const char *home)
{
    TextBuilder builder;
    FILE *out = text_begin(&builder);
    for (const char *at = *word; *at;)
        if (*at == '/' && (at == *word || strchr(":=, \"'", at[-1])))
            at = print_rehomed_path(out, at, old, home);
        else
            fputc(*at++, out);
    free(*word);
    *word = text_finish(&builder);
}

static bool leads_to_other_jvm(const Setup *setup, const char *directory)
{
    char *home = real_home(directory);
    bool is_other = false;
    VECTOR_EACH (other, setup->substitutes.other_homes)
        is_other |= path_under(home, *other) != NULL;
    free(home);
    return is_other;
}

/* The first program is not started by the recorded processes, so nothing would redirect it. */
static void replace_first_program(Setup *setup)
{
    if (!setup->command.count)
        return;
    char **program = &setup->command.items[0];
    char *path = **program == '/'
                     ? format_text("%s", *program)
                     : format_text("%s/%s", setup->incident->header.directory, *program);
    char *other = substitute_program(&setup->substitutes, path);
    free(other ? *program : NULL);
    *program = other ? other : *program;
    free(path);
}

static void replace_jdk(Setup *setup, const char *jdk)
{
    static const char *const variables[] = {"JAVA_HOME", "TEST_JDK_HOME", "JDK_HOME"};
    const Incident *incident = setup->incident;
    if (!incident->home)
        fail("the run in %s started no `java`, so it has no JDK to replace", incident->path);
    setup->substitutes = (Substitutes){.jdk = resolved_path(jdk),
                                       .old_home = incident->home,
                                       .other_homes = incident->other_homes};
    char *home = real_home(setup->substitutes.jdk);
    for (size_t i = 1; i < setup->command.count; i++)
        rehome(&setup->command.items[i], incident->home, home);
    VECTOR_EACH (setting, setup->environment)
        rehome(setting, incident->home, home);
    replace_first_program(setup);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = setup_variable(setup, variables[i]);
        if (value && !leads_to_other_jvm(setup, value))
            setup_set_variable(setup, variables[i], home);
    }
    /* Last, so that it hides nothing: a shell must find some `java`, if the old one has gone. */
    const char *search_path = setup_variable(setup, "PATH");
    char *longer = format_text("%s:%s/bin", search_path ? search_path : "/usr/bin:/bin", home);
    setup_set_variable(setup, "PATH", longer);
    free(longer);
    free(home);
}

InputState setup_input_state(const Setup *setup, const Input *input)
{
    return setup->substitutes.jdk && path_under(input->path, setup->incident->home)
               ? INPUT_SAME
               : input_state(input);
}

Setup setup_create(const Incident *incident, const char *jdk)
{
    Setup setup = {.incident = incident, .virtual_clock = incident->header.virtual_clock};
    for (char **word = incident->header.arguments.items; *word; word++)
        VECTOR_PUSH(setup.command, format_text("%s", *word));
    for (char **setting = incident->header.environment.items; *setting; setting++)
        VECTOR_PUSH(setup.environment, format_text("%s", *setting));
    if (jdk)
        replace_jdk(&setup, jdk);
    VECTOR_EACH (input, incident->inputs)
        setup.has_changed_inputs |=
            !path_under(input->path, "/etc") && setup_input_state(&setup, input) != INPUT_SAME;
    return setup;
}

void setup_free(Setup *setup)
{
    strings_free(&setup->command);
    strings_free(&setup->environment);
    free(setup->substitutes.jdk);
}

char *jdk_start_problem(const char *jdk)
{
    enum { PATIENCE_SECONDS = 60 };
    char *java = format_text("%s/bin/java", jdk);
    char *problem = access(java, X_OK) < 0 ? format_text("bin/java: %s", strerror(errno)) : NULL;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = problem ? -1 : (pid_t)must(fork(), "start a process");
    if (!child) {
        int nothing = open("/dev/null", O_RDWR);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            dup2(nothing, fd);
        alarm(PATIENCE_SECONDS);
        execlp(java, java, "-version", NULL);
        _exit(EXIT_NOT_EXECUTABLE);
    }
    int status = 0;
    if (!problem && waitpid(child, &status, 0) == child && status)
        problem = format_text("`java -version` ends with status %d", exit_status_of(status));
    free(java);
    return problem;
}

/* A vector has room after its last item only by chance. */
static char **terminated(Strings *strings)
{
    VECTOR_PUSH(*strings, NULL);
    strings->count--;
    return strings->items;
}

HuntOptions setup_hunt_options(Setup *setup)
{
    const Incident *incident = setup->incident;
    return (HuntOptions){.command = terminated(&setup->command),
                         .environment = terminated(&setup->environment),
                         .command_directory = incident->header.directory,
                         .runs = NEVER,
                         .seed = incident->header.seed,
                         .jobs = 1,
                         .shards = 1,
                         .cpus = incident->header.cpus,
                         .real_clock = !setup->virtual_clock,
                         .fail_on = incident->fail_on,
                         .first_limits = &incident->limits,
                         .substitutes = &setup->substitutes};
}

static const char *past_position(const char *text)
{
    if (text[0] == ':' && isdigit((unsigned char)text[1]))
        return text + 1 + strspn(text + 1, "0123456789");
    bool is_offset = strncmp(text, "+0x", 3) == 0 || strncmp(text, " 0x", 3) == 0;
    return is_offset ? text + 3 + strspn(text + 3, "0123456789abcdef") : text;
}

bool setup_is_same_failure(const Setup *setup, const Verdict *verdict)
{
    const Verdict *recorded = &setup->incident->verdict;
    bool has_moved =
        setup->has_changed_inputs || (setup->substitutes.jdk && verdict->kind == FAILURE_CRASH);
    const char *a = recorded->signature, *b = verdict->signature;
    for (;; a++, b++) {
        a = has_moved ? past_position(a) : a;
        b = has_moved ? past_position(b) : b;
        if (*a != *b || !*a)
            return *a == *b && recorded->kind == verdict->kind;
    }
}
