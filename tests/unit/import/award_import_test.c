/* Awards from the rows of a spreadsheet: all of them, or none. */
#include <stdio.h>

#include "lib/engine/commands/award_import.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"
#include "tests/unit/support/snapshot.h"

/* Numbers the rows from 1. Returns the lines that have problems, such as "2 5". */
static const char *import_rows(TestSite *site, AwardRow *rows, size_t count, bool is_dry_run)
{
    for (size_t i = 0; i < count; i++) {
        rows[i].line = (int)i + 1;
    }
    AwardImport import = {site->partition->domain, rows, count, .signature = SIGNATURE,
                          .is_dry_run = is_dry_run};
    AwardImportResult result = {0};
    char *before = snapshot_take(site->engine);
    bool is_applied = award_import(site->engine, &import, &result);
    char *after = snapshot_take(site->engine);
    ck_assert_int_eq(is_applied, !is_dry_run && result.problems.count == 0);
    ck_assert_msg(is_applied || strcmp(before, after) == 0, "changed by an import not applied");

    free(site->text);
    size_t size = 0;
    FILE *stream = open_memstream(&site->text, &size);
    for (size_t i = 0; i < result.problems.count; i++) {
        fprintf(stream, "%s%d", i > 0 ? " " : "", result.problems.items[i].line);
    }
    fclose(stream);
    award_import_result_free(&result);
    free(before);
    free(after);
    return site->text;
}

#define ASSERT_BAD_ROWS(site, rows, expected)                                                      \
    ck_assert_str_eq(import_rows(site, rows, COUNT_OF(rows), false), expected)

START_TEST(import_adds_projects_members_and_awards_and_can_be_repeated)
{
    char *users[] = {"ann", "bob", "ann"};
    AwardRow rows[] = {
        {.project = "a", .parent = "top", .amount = 1200, .users = users, .user_count = 1},
        {.project = "a", .amount = 1200, .users = users, .user_count = 3},
        {.project = "top", .shares = amount_given(5), .rate = "5/2"},
        {.project = "next", .amount = 700, .date = "2027-07-01", .reason = "renewal"},
    };
    TestSite *site = site_create_in_year();
    ck_assert_str_eq(import_rows(site, rows, COUNT_OF(rows), true), "");
    for (int round = 0; round < 2; round++) {
        ASSERT_BAD_ROWS(site, rows, "");
        ck_assert_uint_eq(engine_site(site->engine)->entries.count, 2);
        ck_assert_uint_eq(node_of(site, "a")->children.count, 2);
    }
    ck_assert_ptr_eq(node_of(site, "a/bob")->parent->parent, node_of(site, "top"));
    ck_assert_int_eq(account_of(site, "top")->spec.shares.value, 5);
    ck_assert(fraction_equal(account_of(site, "top")->spec.rate, (Fraction){5, 2}));
    ck_assert_str_eq(engine_site(site->engine)->entries.items[0]->reason, "as agreed");
    ck_assert_str_eq(engine_site(site->engine)->entries.items[1]->reason, "renewal");
    ASSERT_BALANCE(site, "a", 1200);
    ASSERT_BALANCE(site, "next", 0);
    advance_to(site, month_start(13));
    ASSERT_BALANCE(site, "next", 700);
    site_free(site);
}

START_TEST(every_bad_row_is_named_and_nothing_is_applied)
{
    char *bad_user[] = {""};
    AwardRow rows[] = {
        {.project = "good", .amount = 100},
        {.project = "", .amount = 100},
        {.project = "good", .amount = 200},
        {.project = "old", .amount = 999},
        {.project = "orphan", .parent = "missing"},
        {.project = "negative", .amount = -1},
        {.project = "huge", .amount = INT64_MAX},
        {.project = "undated", .amount = 100, .date = "soon"},
        {.project = "slow", .rate = "slowly"},
        {.project = "nobody", .users = bad_user, .user_count = 1},
        {.project = "fine", .amount = 100},
        {.project = "nested", .parent = "good", .amount = 100},
        {.project = "within", .parent = "old", .amount = 100},
        {.project = "hen", .parent = "egg"},
        {.project = "egg", .parent = "hen"},
        {.project = "settled", .parent = "fine"},
    };
    TestSite *site = site_create_in_year();
    add_awarded(site, "old", 1200);
    add_project(site, "settled", NULL, NULL);
    ASSERT_BAD_ROWS(site, rows, "2 3 4 5 6 7 8 9 10 12 13 14 15 16");
    site_free(site);
}

static void remove_project(TestSite *site, const char *name)
{
    ASSERT_DONE(site, tree_remove(site->engine, node_of(site, name), true, &site->error));
}

START_TEST(removed_project_does_not_come_back_beneath_an_award_of_any_year)
{
    const char *const dates[] = {"2026-07-01", "2027-07-01"};
    for (int i = 0; i < 2; i++) {
        TestSite *site = site_create_in_year();
        add_project(site, "old", NULL, NULL);
        enter_dated(site, month_start(1 + 12 * i), ENTRY_AWARD, "old", 100);
        remove_project(site, "old");
        AwardRow rows[] = {{.project = "top", .amount = 100, .date = dates[i]},
                           {.project = "old", .parent = "top"}};
        ASSERT_BAD_ROWS(site, rows, "2");
        site_free(site);
    }
}

START_TEST(removed_projects_are_judged_by_their_new_place)
{
    TestSite *site = site_create_in_year();
    add_project(site, "former", NULL, NULL);
    add_project(site, "middle", "former", NULL);
    add_project(site, "leaf", "middle", NULL);
    enter(site, ENTRY_AWARD, "leaf", 100);
    remove_project(site, "middle");
    enter(site, ENTRY_AWARD, "former", 100);
    AwardRow rows[] = {{.project = "middle", .parent = "former"},
                       {.project = "leaf", .parent = "middle"}};
    ASSERT_BAD_ROWS(site, rows, "2");
    rows[0].parent = NULL;
    ASSERT_BAD_ROWS(site, rows, "");
    ASSERT_BALANCE(site, "leaf", 100);
    site_free(site);
}

Suite *import_suite(void)
{
    const TTest *tests[] = {
        import_adds_projects_members_and_awards_and_can_be_repeated,
        every_bad_row_is_named_and_nothing_is_applied,
        removed_project_does_not_come_back_beneath_an_award_of_any_year,
        removed_projects_are_judged_by_their_new_place,
    };
    return suite_of("import", tests, COUNT_OF(tests));
}
