/* Crash reports and their signatures. The reports are ours, in the forms that the JVMs print. */
#include "tests/unit/unit.h"

#include "search/verdict.h"

static void expect_crash(const char *output, const char *signature)
{
    Verdict verdict = judge_crash_report(output);
    assert_int_equal(verdict.kind, FAILURE_CRASH);
    assert_string_equal(verdict.signature, signature);
}

#define HOTSPOT "#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n"

TEST(hotspot_reports)
{
    expect_crash(HOTSPOT "#  SIGSEGV (0xb) at pc=0x00007f01, pid=12, tid=13\n# Problematic frame:\n"
                         "# V  [libjvm.so+0x7c1a2]  Scanner::copy(oop)+0x42\n",
                 "SIGSEGV | libjvm.so | Scanner::copy");
    expect_crash(HOTSPOT "#  SIGSEGV (0xb) at pc=0x00007f01, pid=12, tid=13\n# Problematic frame:\n"
                         "# J 412% c2 Load.spin(I)V (31 bytes) @ 0x00007f02 [0x00007f00+0x2]\n",
                 "SIGSEGV | Load.spin");
    expect_crash(HOTSPOT "#  Internal Error (safepoint.cpp:917), pid=12, tid=13\n",
                 "safepoint.cpp:917");
}

TEST(openj9_reports)
{
    static const char *const endings[] = {"\n", "\r\n"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *end = endings[i];
        char *output = format_text(
            "LT stderr Unhandled exception%sLT stderr Type=Segmentation error vmState=0x0002000f%s"
            "LT stderr Module=/jdk/lib/default/libj9gc29.so%s",
            end, end, end);
        expect_crash(output, "Segmentation error | vmState=0x0002000f | libj9gc29.so");
        free(output);
    }
    expect_crash(
        "10:00:01.2 0x45600 j9vm.225 *   ** ASSERTION FAILED ** at /src/vm/walk.c:534: ((0))\n",
        "ASSERTION FAILED | walk.c:534");
}

TEST(the_first_report_is_the_cause)
{
    expect_crash("** ASSERTION FAILED ** at lock.cpp:7: (x)\nUnhandled exception\nType=Bus error "
                 "vmState=0x0\n",
                 "ASSERTION FAILED | lock.cpp:7");
}

TEST(ordinary_output_is_no_crash)
{
    assert_int_equal(judge_crash_report("").kind, FAILURE_NONE);
    assert_int_equal(judge_crash_report("Unhandled exception\nin the test's own words\n").kind,
                     FAILURE_NONE);
}

TEST(an_exception_is_known_by_its_class_and_place)
{
    Summary summary = {.status = 1 << 8};
    Verdict verdict = judge_ending(
        &summary, "Exception in thread \"pool-7\" java.lang.IllegalStateException: at 0x1f\n"
                  "\tat java.base/java.util.ArrayList.get(ArrayList.java:427)\n"
                  "\tat Ledger.post(Ledger.java:31)\n");
    assert_string_equal(verdict.signature,
                        "status 1 | java.lang.IllegalStateException | Ledger.post(Ledger.java:31)");
    verdict =
        judge_ending(&summary, "1) posts(LedgerTest)\r\njava.lang.AssertionError: 7 left\r\n"
                               "\tat org.junit.Assert.fail(Assert.java:88)\r\n"
                               "\tat LedgerTest.checkEmpty(LedgerTest.java:9)\r\n"
                               "\tat LedgerTest.posts(LedgerTest.java:40)\r\n"
                               "\tat LedgerTest.main(LedgerTest.java:50)\r\n\r\nFailures: 1\r\n");
    assert_string_equal(verdict.signature, "status 1 | java.lang.AssertionError | "
                                           "LedgerTest.checkEmpty(LedgerTest.java:9) | "
                                           "LedgerTest.posts(LedgerTest.java:40)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hotspot_reports), cmocka_unit_test(openj9_reports),
        cmocka_unit_test(the_first_report_is_the_cause),
        cmocka_unit_test(ordinary_output_is_no_crash),
        cmocka_unit_test(an_exception_is_known_by_its_class_and_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
