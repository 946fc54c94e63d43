# shellcheck shell=bash disable=SC2016
# `show --timeline`, as JSON and in a browser.
# shellcheck source=tests/show.sh
. "$ROOT/tests/show.sh"

# expect_timeline FILTER: which can use of(CATEGORY), lane(NAME), and ns for a time.
expect_timeline() {
    reprise show "$TRACE" --timeline timeline.json
    expect_status last 0
    expect_empty last.out
    expect_json timeline.json '.traceEvents as $all | def of($c): $all[] | select(.cat == $c);
        def lane($n): first($all[] | select(.name == "thread_name" and .args.name == $n).tid);
        def ns: . * 1000 | round; '"$1"
}

# browse PAGE: leaves in dom.html what its scripts make of it, without the scripts.
browse() {
    local options=(--headless --disable-gpu --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --disable-quic --enable-logging=stderr
        --user-data-dir="$PWD/browser" '--window-size=1200,900')
    ((EUID != 0)) || options+=(--no-sandbox)
    capture browser chromium "${options[@]}" --dump-dom "file://$PWD/$1"
    expect_status browser 0
    ! grep CONSOLE browser.err || fail "the page has errors"
    sed '/<script>/,$d' browser.out >dom.html
}

test_bounds() { "$BUILD/tests/unit/timeline"; }

test_turns_waits_and_arrows() {
    check_program condvar --policy random
    expect_timeline '[of("turn")] | sort_by(.ts) | length > 4 and
        all(range(1; length) as $i | (.[$i - 1] | (.ts | ns) + (.dur | ns)) <= (.[$i].ts | ns); .)'
    expect_timeline 'any(of("wait"); (.name | startswith("futex 0x")) and .args.woken_by)'
    expect_timeline '[of("wake-up", "creation")] | group_by(.id) | length > 1 and
        all(map(.ph) == ["s", "f"] and .[0].tid != .[1].tid)'
    expect_timeline '[of("turn")] as $turns | all(of("wake-up", "creation");
        . as $tip | any($turns[];
        .tid == $tip.tid and .ts <= $tip.ts and ($tip.ts | ns) < (.ts | ns) + (.dur | ns)))'
}

# The recorder measures a wait by the program's clock, and the timeline from the records.
test_times_are_the_programs() {
    record_hang "$PROGRAMS/blocked"
    reprise show "$TRACE" --json
    local waited
    waited=$(jq '.threads[] | select(.name == "first").stuck.seconds * 1e9 | round' last.out)
    expect_timeline '(of("verdict") | select(.name == "declared hung").ts | ns) -
        ([of("wait") | select(.tid == lane("first")).ts] | max | ns) == '"$waited"
    expect_timeline '.otherData.failure ==
        ([of("wait") | select(.tid == lane("first", "second", "third")).ts] | max)'
}

test_signals_and_samples() {
    check_program itimer
    expect_timeline 'any(of("signal"); .name == "SIGPROF") and
        any(of("sample"); .name == "profiling timer")'
}

test_fault_in_a_child() {
    record -- sh -c '"$0" null; exit' "$PROGRAMS/crashes"
    expect_timeline '[of("fault") | .name, .ts, .tid] ==
        ["SIGSEGV", .otherData.failure, lane("crashes")]'
    expect_timeline '[$all[] | select(.name == "process_name")] | length == 2'
}

test_page_opens_at_the_failure_and_keeps_text() {
    record_hang "$PROGRAMS/blocked" '</script><!--'
    reprise show "$TRACE" --timeline page.html
    browse page.html
    expect_match dom.html 'id="verdict">A deadlock'
    expect_match dom.html 'id="status">[0-9.]+ (µs|ms) of [0-9.]+ s · [56] of 6 threads'
    expect_match dom.html 'class="verdict">[0-9]+ &lt;/script&gt;&lt;b&gt;'
    expect_match dom.html '<td>stdout: &lt;img src=x onerror='
    expect_match dom.html '<title>hung: .*blocked .&lt;/script&gt;&lt;!--'
    ! sed -E 's/="[^"]*"//g' dom.html | grep -E '<(img|b>)' || fail "text has become markup"
}

test_page_controls() {
    record_hang "$PROGRAMS/blocked"
    reprise show "$TRACE" --timeline page.html
    cat >>page.html <<'END'
<script>
const note = text => element('p', text, find('#legend'));
find('#to-all').click();
const noteShare = name => note(`${name}: ${((view.to - view.from) / run.end).toFixed(1)}`);
noteShare('all');
find('#zoom-in').click();
noteShare('closer');
[...find('#lanes').children].find(button => button.textContent.endsWith(' second')).click();
find('#to-failure').click();
const turn = happenings.findLast(item => item.cat === 'turn' && item.ts < run.failure);
const [x, y] = [xOf(turn.ts + turn.dur / 2), topOf(turn.lane) + ROW / 2];
note(`pixel: ${pen.getImageData(x, y + 7, 1, 1).data}`);
const {left, top: above} = canvas.getBoundingClientRect();
canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: left + x, clientY: above + y}));
</script>
END
    browse page.html
    expect_match dom.html 'all: 1\.0'
    expect_match dom.html 'closer: 0\.5'
    expect_match dom.html '^second\+0x.*blocked\.c'
    expect_match dom.html 'pixel: 47,111,183,255'
    expect_match dom.html '^ +ends at: futex 0x'
}

test_refusals() {
    record -- true
    cp "$TRACE" intact
    ln -s "$TRACE" link.json
    reprise show "$TRACE" --timeline link.json
    expect_refusal 125 'would replace the trace'
    expect_same "$TRACE" intact
    reprise show "$TRACE" --timeline missing/timeline.json
    expect_refusal 125 'missing/timeline.json: No such file'
    reprise show "$TRACE" --timeline /dev/full
    expect_refusal 125 'No space left'
    reprise show <(cat "$TRACE") --timeline timeline.json
    expect_refusal 125 'regular file'
    reprise show "$TRACE" --timeline
    expect_refusal 125 timeline
    echo 'no trace' >other
    echo kept >timeline.json
    reprise show other --timeline timeline.json
    expect_refusal 125 'not a Reprise trace'
    expect_lines timeline.json kept
}

# Its summary comes from skims, but a timeline needs every record.
test_of_a_long_trace() {
    record -- dd if=/dev/zero of=/dev/null bs=4K count=10000 status=none
    reprise show "$TRACE" --json --timeline timeline.json
    [[ $(jq '[.traceEvents[].args.event] | max' timeline.json) == $(jq .events last.out) ]] ||
        fail "the timeline does not reach the last event"
}
