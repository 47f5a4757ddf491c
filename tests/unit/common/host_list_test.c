#include "lib/common/host_list.h"
#include "lib/common/name.h"
#include "lib/common/units.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/random.h"
#include "tests/unit/support/site.h"

static HostNames parse(const char *list)
{
    HostNames names = {0};
    Error error;
    if (!host_list_parse(list, &names, &error)) {
        ck_abort_msg("%s", error.message);
    }
    return names;
}

static void assert_names(const char *list, const char *expected)
{
    HostNames names = parse(list);
    TextBuffer text = {0};
    for (size_t i = 0; i < names.count; i++) {
        text_append(&text, "%s%s", i > 0 ? " " : "", names.items[i]);
    }
    ck_assert_str_eq(text.items, expected);
    ARRAY_FREE(text);
    host_names_free(&names);
}

static void assert_formatted(const char *list, const char *expected)
{
    HostNames names = parse(list);
    TextBuffer text = {0};
    host_list_format((const char **)names.items, names.count, &text);
    ck_assert_str_eq(text.items, expected);
    ARRAY_FREE(text);
    host_names_free(&names);
}

static void assert_refused(const char *list, const char *cause)
{
    HostNames names = {0};
    Error error;
    ck_assert_msg(!host_list_check(list, &error), "'%s' is accepted", list);
    ck_assert(!host_list_parse(list, &names, &error));
    ck_assert_int_eq(error.code, ERROR_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, cause);
    ck_assert_uint_eq(names.count, 0);
}

START_TEST(names_come_in_their_order_with_repeats)
{
    assert_names("login", "login");
    assert_names("c[3-4,1],g1,c3", "c3 c4 c1 g1 c3");
    assert_names("r[1-2]n[1-2].lab", "r1n1.lab r1n2.lab r2n1.lab r2n2.lab");
    assert_names("[7-8]_a-b", "7_a-b 8_a-b");
}

START_TEST(numbers_keep_their_leading_zeros)
{
    assert_names("c[008-011]", "c008 c009 c010 c011");
    assert_names("c[9-10,09-10]", "c9 c10 c09 c10");
    assert_names("c[099-100,0]", "c099 c100 c0");
}

START_TEST(formatting_sorts_and_joins)
{
    assert_formatted("g1,c3,c1,c2,c2,c5", "c[1-3,5],g1");
    assert_formatted("c[8-101]", "c[8-101]");
    assert_formatted("c[001-512]", "c[001-512]");
    assert_formatted("c1,c02,c", "c,c[1,02]");
    assert_formatted("r[1-2]n[1-4]", "r1n[1-4],r2n[1-4]");

    TextBuffer text = {0};
    host_list_format(NULL, 0, &text);
    ck_assert_str_eq(text.items, "");
    ARRAY_FREE(text);
}

START_TEST(bad_lists_are_refused_with_the_cause)
{
    assert_refused("", "from 1 to");
    assert_refused("c1,", "from 1 to");
    assert_refused("c1,,c2", "from 1 to");
    assert_refused("c1 c2", "commas go between names");
    assert_refused("c1]", "only letters, digits");
    assert_refused("c1,c[1-4", "not closed");
    assert_refused("c[", "not closed");
    assert_refused("c[4-1]", "4-1 runs backwards");
    const char *const brackets[] = {"c[]", "c[1,]", "c[1-]", "c[-1]", "c[a]", "c[1-2-3]", "c[[1]]"};
    for (size_t i = 0; i < COUNT_OF(brackets); i++) {
        assert_refused(brackets[i], "brackets hold numbers");
    }
}

START_TEST(a_name_may_not_grow_too_long)
{
    Sentence longest = sentence_format("%0*d[9]", NAME_LENGTH_MAX - 1, 0);
    HostNames names = parse(longest.text);
    ck_assert_uint_eq(strlen(names.items[0]), NAME_LENGTH_MAX);
    host_names_free(&names);
    assert_refused(sentence_format("%0*d[9-10]", NAME_LENGTH_MAX - 1, 0).text, "from 1 to");
}

/* Expanding any of these would outlast the test's timeout, or the memory. */
START_TEST(huge_lists_are_refused_without_being_expanded)
{
    Error error;
    ck_assert(host_list_check("c[1-1000000]", &error));
    assert_refused("c[1-1000000],g1", "more than 1000000 names");
    assert_refused("c[0-999999999999999999]", "more than 1000000 names");
    assert_refused("a[1-4294967296]b[1-4294967296]", "more than 1000000 names");
    assert_refused("c[1-18446744073709551617]", "up to 18 digits");
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

START_TEST(formatted_names_parse_to_the_same_set)
{
    static const char *const prefixes[] = {"c", "c0", "r1n", "", "c1-", "x12345678901234567"};
    static const int firsts[] = {0, 95, 995};
    Random random = {(uint64_t)_i};
    HostNames names = {0};
    for (int i = 0; i < 300; i++) {
        const char *prefix = RANDOM_ITEM(&random, prefixes);
        int width = (int)random_between(&random, 1, 4);
        int number = RANDOM_ITEM(&random, firsts) + (int)random_between(&random, 0, 11);
        const char *suffix = random_one_in(&random, 20) ? "a" : "";
        ARRAY_PUSH(names,
                   memory_copy_text(units_format("%s%0*d%s", prefix, width, number, suffix).text));
    }
    TextBuffer text = {0};
    host_list_format((const char **)names.items, names.count, &text);
    HostNames again = parse(text.items);
    ARRAY_SORT(names, compare_texts);
    ARRAY_SORT(again, compare_texts);
    TextBuffer expected = {0};
    TextBuffer actual = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (i == 0 || strcmp(names.items[i - 1], names.items[i]) != 0) {
            text_append(&expected, "%s ", names.items[i]);
        }
    }
    for (size_t i = 0; i < again.count; i++) {
        text_append(&actual, "%s ", again.items[i]);
    }
    ck_assert_msg(strcmp(actual.items, expected.items) == 0, "%.2000s", text.items);
    ARRAY_FREE(actual);
    ARRAY_FREE(expected);
    ARRAY_FREE(text);
    host_names_free(&again);
    host_names_free(&names);
}

Suite *host_list_suite(void)
{
    const TTest *tests[] = {
        names_come_in_their_order_with_repeats,
        numbers_keep_their_leading_zeros,
        formatting_sorts_and_joins,
        bad_lists_are_refused_with_the_cause,
        a_name_may_not_grow_too_long,
        huge_lists_are_refused_without_being_expanded,
    };
    Suite *suite = suite_of("host_list", tests, COUNT_OF(tests));
    suite_add_seeded(suite, formatted_names_parse_to_the_same_set, 10);
    return suite;
}
