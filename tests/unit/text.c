/* The program's text stays text, whatever bytes it holds. */
#include "tests/unit/unit.h"

#include "cli/print.h"

static void expect_quoted(const char *text, const char *expected)
{
    char quoted[128] = "";
    FILE *out = fmemopen(quoted, sizeof quoted, "w");
    print_quoted(out, text, strlen(text));
    fclose(out);
    assert_string_equal(quoted, expected);
}

TEST(words_are_quoted_for_a_shell)
{
    expect_quoted("-Xmx1g", "-Xmx1g");
    expect_quoted("", "''");
    expect_quoted("a b $c \\", "'a b $c \\'");
    expect_quoted("caf\xc3\xa9", "'caf\xc3\xa9'");
    expect_quoted("it's \\", "$'it\\'s \\\\'");
    expect_quoted("\033[2J\n\xff\xc2\x9b", "$'\\x1b[2J\\x0a\\xff\\xc2\\x9b'");
}

TEST(any_bytes_make_a_json_string)
{
    uint64_t random = 1;
    for (int round = 0; round < 20000; round++) {
        char text[9] = "";
        for (size_t i = 0; i < sizeof text - 1; i++)
            text[i] = (char)(random_below(&random, 2) ? 0x80 + random_below(&random, 0x40)
                                                      : random_next(&random));
        json_t *string = json_text(text);
        assert_non_null(string);
        json_decref(string);
    }
    json_t *string = json_text("a\xc3\xa9\xff\"");
    assert_string_equal(json_string_value(string), "a\xc3\xa9\xef\xbf\xbd\"");
    json_decref(string);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(words_are_quoted_for_a_shell),
                                       cmocka_unit_test(any_bytes_make_a_json_string)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
