# shellcheck shell=bash
# Reprise as it is installed.

make_here() {
    MAKEFLAGS='' make --silent -C "$ROOT" BUILD="$BUILD" "$@"
}

test_installed_copy_stands_alone() {
    make_here install DESTDIR="$PWD/a stage" PREFIX=/opt/r
    REPRISE="$PWD/a stage/opt/r/bin/reprise"
    use_ordinary_user
    round_trip 0 -- echo installed
    expect_lines record.out installed
    [[ -f 'a stage/opt/r/share/doc/reprise/docs/hunt.md' ]]
}

test_manual_has_every_option() {
    local command option
    "$ROOT/packaging/manual" "$REPRISE" >reprise.1
    MANWIDTH=200 man --warnings -l reprise.1 >page 2>warnings
    expect_empty warnings
    for command in record hunt bisect shim; do
        expect_match page "reprise $command "
        for option in $("$REPRISE" "$command" --help | grep -Eo '^  -[a-z-]+'); do
            expect_match page "^ +$option\\b"
        done
    done
}

# completions WORD...: of the last.
completions() {
    COMP_WORDS=("$REPRISE" "$@")
    COMP_CWORD=$#
    _reprise "$REPRISE" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

test_completion() {
    . "$ROOT/packaging/completion.bash"
    [[ $(completions rec) == record ]]
    [[ $(completions hunt --keep) == --keep-going ]]
    [[ $(completions record --policy ch) == chaos ]]
    [[ $(completions record -- javac) == *javac* ]]
    [[ -z $(completions record -- java --se) ]]
}

test_debian_package() {
    local package
    make_here deb
    package=$(echo "$BUILD/reprise_$("$REPRISE" --version | cut -d ' ' -f 2)_"*.deb)
    dpkg-deb --field "$package" Depends >depends
    expect_match depends libseccomp
    dpkg-deb --extract "$package" root
    REPRISE=$PWD/root/usr/bin/reprise
    round_trip 0 -- echo packaged
    [[ -f root/usr/share/man/man1/reprise.1.gz ]]
}
