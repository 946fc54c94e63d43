# shellcheck shell=bash
# Builds for rerun and bisect to tell apart, and what their cases share.

SYSTEM_JDK=$(dirname "$(dirname "$(realpath "$(command -v java)")")")

# expect_json FILTER: it is true of the last report.
expect_json() {
    jq -e "$1" last.out >/dev/null || fail "not true of the report: $1"
}

# hunt_trace ARGUMENT...: leaves the failure in $TRACE.
hunt_trace() {
    reprise hunt -o kept --json --time 100s "$@"
    expect_status last 1
    mv "$(jq -r '.failures[0].trace' last.out)" "$TRACE"
}

# patched_jdk NAME MODIFIER [STATEMENT]: the system's JDK with a module patched. Its ErrorManager
# has a race unless the modifier is `synchronized`, and begins with the statement.
patched_jdk() {
    mkdir -p "$1"/{bin,source/java/util/logging}
    cat >"$1/source/java/util/logging/ErrorManager.java" <<END
package java.util.logging;
public class ErrorManager {
    private boolean reported;
    public $2 void error(String message, Exception cause, int code) {
        ${3:-}
        if (!reported) {
            reported = true;
            System.err.println(message);
        }
    }
}
END
    javac --patch-module "java.logging=$1/source" -d "$1/patch" "$1"/source/java/util/logging/*.java
    printf '#!/bin/sh\nexec "%s/bin/java" --patch-module "java.logging=%s/patch" "$@"\n' \
        "$SYSTEM_JDK" "$PWD/$1" >"$1/bin/java"
    chmod +x "$1/bin/java"
}

# copied_jdk NAME: a home of its own. The launcher and the JVM find it from their own paths.
copied_jdk() {
    local file
    cp -as "$SYSTEM_JDK" "$1"
    for file in bin/java lib/libjli.so lib/server/libjvm.so; do
        cp --remove-destination "$SYSTEM_JDK/$file" "$1/$file"
    done
}

# counter_source BODY: a C library whose one function has that body.
counter_source() {
    printf '%s\n' '#include <stdlib.h>' 'volatile int total, noise;' "void count(void) { $1 }" >counter.c
}

# The program fails if two threads' counts are not both there. The library is built in place.
build_counter() {
    cc -O1 -fPIC -shared -o libcounter.so counter.c
    [[ ! -e counts ]] || return 0
    cc -O1 -pthread -o counts -x c - -L. -lcounter -Wl,-rpath,"$PWD" <<'END'
#include <pthread.h>
#include <unistd.h>
extern volatile int total;
void count(void);
static void *later(void *unused) { usleep(1000); count(); return unused; }
int main(void)
{
    pthread_t other;
    pthread_create(&other, 0, later, 0);
    count();
    pthread_join(other, 0);
    return total == 2 ? 0 : 3;
}
END
}

RACY='total = total + 1;'
ATOMIC='__atomic_fetch_add(&total, 1, __ATOMIC_SEQ_CST);'

# hunt_counter SEED
hunt_counter() {
    counter_source "$RACY"
    build_counter
    hunt_trace --seed "$1" -- "$PWD/counts"
}
