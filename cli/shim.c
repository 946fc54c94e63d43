/* `reprise shim`: a JDK home made of links to a real one, but for a `java` that is a script. */
#include "base/text.h"
#include "cli/cli.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *reprise;
    char *traces;
    char **options; /* for `record` */
} Shim;

static void put_quoted(FILE *out, const char *word)
{
    print_quoted(out, word, strlen(word));
}

static void write_script(const Shim *shim, const char *java, const char *path)
{
    FILE *out = fopen(path, "wx");
    if (!out)
        fail("cannot create %s: %s", path, strerror(errno));
    fputs("#!/bin/bash\n# Written by `reprise shim`. Only a recorded process has so high an id.\n"
          "[ $$ -le 4194304 ] || exec ",
          out);
    put_quoted(out, java);
    fputs(" \"$@\"\n[ -n \"$REPRISE_TRACE_DIR\" ] || export REPRISE_TRACE_DIR=", out);
    put_quoted(out, shim->traces);
    fputs("\nexec ", out);
    put_quoted(out, shim->reprise);
    fputs(" record --quiet", out);
    for (char **option = shim->options; *option; option++) {
        fputc(' ', out);
        put_quoted(out, *option);
    }
    fputs(" -- ", out);
    put_quoted(out, java);
    fputs(" \"$@\"\n", out);
    if (fchmod(fileno(out), 0755) < 0 || fclose(out) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
}

static void make_directory(const char *path, mode_t mode)
{
    if (mkdir(path, mode) < 0)
        fail("cannot create %s: %s", path, strerror(errno));
}

/* Only the way to each `java` is copied; JDK 8 has a second one under jre. */
static void mirror(const Shim *shim, const char *from, const char *to, bool is_bin)
{
    DIR *listing = opendir(from);
    if (!listing)
        fail("cannot read %s: %s", from, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        char *original = format_text("%s/%s", from, name);
        char *copy = format_text("%s/%s", to, name);
        bool leads_to_java = strcmp(name, "bin") == 0 ||
                             (strcmp(name, "jre") == 0 && strcmp(basename(from), "jre") != 0);
        if (is_bin && strcmp(name, "java") == 0) {
            write_script(shim, original, copy);
        } else if (!is_bin && leads_to_java) {
            make_directory(copy, 0777);
            mirror(shim, original, copy, *name == 'b');
        } else if (symlink(original, copy) < 0) {
            fail("cannot create %s: %s", copy, strerror(errno));
        }
        free(original);
        free(copy);
    }
    closedir(listing);
}

static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (!resolved)
        fail("cannot find %s: %s", path, strerror(errno));
    return resolved;
}

static int run_shim(int count, char **arguments)
{
    int own = 0;
    while (own < count && strcmp(arguments[own], "--") != 0)
        own++;
    Shim shim = {.options = arguments + own + (own < count)};
    const char *output = NULL;
    while (next_option(own, arguments, ":ho:", (const struct option[]){HELP_OPTION, {0}}) != -1)
        output = optarg;
    if (own - optind != 1 || !output)
        fail("shim takes JDK_DIR -o DIR; see `reprise shim --help`");
    char *jdk = resolve(arguments[optind]);
    char *java = format_text("%s/bin/java", jdk);
    if (access(java, X_OK) < 0)
        fail("%s is not a JDK home: bin/java: %s", arguments[optind], strerror(errno));
    check_record_options(shim.options);

    rmdir(output); /* an empty one will do */
    make_directory(output, 0777);
    char *home = resolve(output);
    shim.reprise = resolve("/proc/self/exe");
    shim.traces = format_text("%s/traces", home);
    mirror(&shim, jdk, home, false);
    make_directory(shim.traces, 0700);
    notice("set JAVA_HOME or TEST_JDK_HOME to %s; traces go to %s", home, shim.traces);
    free(shim.traces);
    free(shim.reprise);
    free(home);
    free(java);
    free(jdk);
    return EXIT_SUCCESS;
}

const Command command_shim = {
    "shim", run_shim, "JDK_DIR -o DIR [-- OPTION...]", "make a JDK home whose java records",
    "  -o DIR     where to make it; must be new or empty\n"
    "  OPTION...  for `reprise record`, such as --only-failing or --hang-after 10m\n"
    "\nTraces go to $REPRISE_TRACE_DIR, or else to DIR/traces.\n"};
