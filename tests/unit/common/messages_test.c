/* Error messages, names and suggestions for mistyped ones. */
#include "lib/common/name.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/site.h"

static const char *suggest(const char *typed)
{
    static const char *const names[] = {"physics2", "physics", "biology", "ai"};
    Suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        suggestion_consider(&suggestion, names[i]);
    }
    return suggestion.best;
}

START_TEST(closest_name_is_suggested)
{
    ck_assert_pstr_eq(suggest("phyiscs"), "physics");
    ck_assert_pstr_eq(suggest("physic"), "physics");
    ck_assert_pstr_eq(suggest("biologyy"), "biology");
    ck_assert_pstr_eq(suggest("AI"), "ai");
}

START_TEST(distant_name_is_not_suggested)
{
    ck_assert_pstr_eq(suggest("chemistry"), NULL);
    ck_assert_pstr_eq(suggest("ml"), NULL);
    ck_assert_pstr_eq(suggest(""), NULL);
    char long_name[200] = "";
    memset(long_name, 'a', sizeof(long_name) - 1);
    Suggestion suggestion = {.typed = long_name};
    suggestion_consider(&suggestion, long_name + 1);
    ck_assert_ptr_null(suggestion.best);
}

START_TEST(unknown_name_comes_with_a_suggestion_or_a_remedy)
{
    TestSite *site = site_create(8);
    ck_assert_ptr_null(project_require(engine_site(site->engine), "bleu", &site->error));
    ck_assert_str_eq(site->error.message, "unknown project 'bleu'; did you mean 'blue'?");
    ck_assert_ptr_null(membership_require(engine_site(site->engine), "red", "bob", &site->error));
    ck_assert_str_eq(site->error.message, "project 'red': unknown user 'bob'; add it first");
    ASSERT_DONE(site, tree_remove(site->engine, node_of(site, "blue"), true, &site->error));
    ck_assert_ptr_null(project_require(engine_site(site->engine), "bleu", &site->error));
    ck_assert_str_eq(site->error.message, "unknown project 'bleu'; add it first");
    site_free(site);
}

START_TEST(names_are_bounded_and_trimmed)
{
    Error error;
    char name[NAME_LENGTH_MAX + 2] = "";
    memset(name, 'a', NAME_LENGTH_MAX + 1);
    ck_assert(!name_check("project", name, &error));
    ck_assert(name_check("project", name + 1, &error));
    ck_assert(name_check("project", "física de partículas", &error));
    ck_assert(!name_check("project", "red ", &error));
    ck_assert(!name_check("project", " red", &error));
    ck_assert(!name_check("project", "", &error));
}

START_TEST(message_has_no_control_characters)
{
    Error error;
    error_set(&error, ERROR_NOT_FOUND, "no '%s'", "a\nb\x1b");
    error_add_context(&error, "line %d", 3);
    ck_assert_str_eq(error.message, "line 3: no 'a?b?'");
    ck_assert_int_eq(error.code, ERROR_NOT_FOUND);
}

START_TEST(message_is_utf8_whatever_it_quotes)
{
    static const char *const cases[][2] = {
        {"\u00A0é€\U0010FFFF", "\u00A0é€\U0010FFFF"},
        {"caf\xE9", "caf?"},          /* Latin-1 */
        {"\xE2\x82'", "?\?'"},        /* cut short */
        {"\xC2\x9B", "??"},           /* a terminal's control */
        {"\xE0\x80\xAF", "???"},      /* too long a form */
        {"\xED\xA0\x80", "???"},      /* a surrogate */
        {"\xF4\x90\x80\x80", "????"}, /* beyond Unicode */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        error_set(&error, ERROR_INVALID_ARGUMENT, "%s", cases[i][0]);
        ck_assert_str_eq(error.message, cases[i][1]);
    }
}

START_TEST(long_message_is_cut_between_characters)
{
    for (int padding = ERROR_MESSAGE_SIZE - 3; padding < ERROR_MESSAGE_SIZE - 1; padding++) {
        Error error;
        error_set(&error, ERROR_INTERNAL, "%*s€", padding, "");
        ck_assert_uint_eq(strlen(error.message), (size_t)padding);
    }
}

Suite *messages_suite(void)
{
    const TTest *tests[] = {
        closest_name_is_suggested,
        distant_name_is_not_suggested,
        unknown_name_comes_with_a_suggestion_or_a_remedy,
        names_are_bounded_and_trimmed,
        message_has_no_control_characters,
        message_is_utf8_whatever_it_quotes,
        long_message_is_cut_between_characters,
    };
    return suite_of("messages", tests, COUNT_OF(tests));
}
