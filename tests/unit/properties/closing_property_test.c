/* Whatever happens in a year, closings follow the rule and keep the ledger whole. */
#include <inttypes.h>

#include "lib/engine/ledger/ledger.h"
#include "lib/engine/ledger/ledger_private.h"
#include "tests/unit/properties/story.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/snapshot.h"

static void compare_closing(const Closing *closing, const NaiveYear *model)
{
    size_t position = 0;
    for (int i = 0; i < NAIVE_PROJECTS; i++) {
        const NaiveProject *expected = &model->projects[i];
        if (!expected->takes_part) {
            continue;
        }
        ck_assert_uint_lt(position, closing->projects.count);
        const ClosingProject *actual = &closing->projects.items[position++];
        if (actual->after != expected->balance ||
            (actual->outcome == CLOSING_PENALIZED) != expected->is_penalized ||
            (actual->outcome == CLOSING_REWARDED) != expected->is_rewarded) {
            ck_abort_msg("month %d, p%d: expected %" PRId64 "; got %" PRId64 ", %s",
                         closing->month_of_year, i, expected->balance, actual->after,
                         closing_outcome_name(actual->outcome));
        }
    }
    ck_assert_uint_eq(position, closing->projects.count);
    ck_assert_int_eq(closing->carried, model->carried);
}

/* Closes what is due on the site, and the same months in the model. */
static void close_both(Story *story, void (*inspect)(const Closing *, const NaiveYear *))
{
    Domain *domain = story->site->partition->domain;
    Closings closings = close_due(story->site, (JeopardyRun){0});
    for (size_t i = 0; i < closings.count; i++) {
        int month = (int)amount_max(story->model.last_closed + 1, story->first_month);
        naive_close(&story->model, month, &domain->settings);
        if (inspect != NULL) {
            inspect(&closings.items[i], &story->model);
        }
    }
    closings_free(&closings);
}

START_TEST(closings_match_the_naive_model)
{
    Story story = story_begin(_i, true);
    while (story_continue(&story)) {
        if (random_one_in(&story.random, 8)) {
            close_both(&story, compare_closing);
        }
    }
    close_both(&story, compare_closing);
    ck_assert_int_eq(story.model.last_closed, 12);
    story_free(&story);
}

/* The balances as users see them, the carried pool and the unreleased reserve. */
static int64_t all_time(const TestSite *site)
{
    const Domain *domain = site->partition->domain;
    const LedgerYear *year = ledger_find_year(domain->ledger, YEAR);
    int64_t total = year->carried + domain->settings.reserve - year->released;
    for (int i = 0; i < NAIVE_PROJECTS; i++) {
        total += balance_now(site, story_project(i).text).balance;
    }
    return total;
}

START_TEST(no_closing_creates_or_destroys_time)
{
    Story story = story_begin(_i, true);
    while (story_continue(&story)) {
        if (random_one_in(&story.random, 8)) {
            int64_t before = all_time(story.site);
            close_both(&story, NULL);
            ck_assert_int_eq(all_time(story.site), before);
        }
    }
    story_free(&story);
}

START_TEST(closing_all_at_once_equals_closing_monthly)
{
    Story late = story_begin(_i, false);
    while (story_continue(&late)) {
    }
    const char *rest = run_closings(late.site, (JeopardyRun){0});

    Story prompt = story_begin(_i, false);
    for (bool goes_on = true; goes_on;) {
        goes_on = story_continue(&prompt);
        const char *closed = run_closings(prompt.site, (JeopardyRun){0});
        if (strncmp(closed, rest, strlen(closed)) != 0) {
            ck_abort_msg("monthly '%s', but at once '%s'", closed, rest);
        }
        rest += strlen(closed);
        rest += strspn(rest, "; ");
    }
    ck_assert_str_eq(rest, "");
    story_free(&late);
    story_free(&prompt);
}

static void compare_dry_run(TestSite *site)
{
    char *before = snapshot_take(site->engine);
    char *foretold = memory_copy_text(run_closings(site, (JeopardyRun){.is_dry_run = true}));
    char *after = snapshot_take(site->engine);
    ck_assert_msg(strcmp(before, after) == 0, "changed by a dry run");
    ck_assert_str_eq(run_closings(site, (JeopardyRun){0}), foretold);
    free(before);
    free(foretold);
    free(after);
}

START_TEST(dry_run_equals_the_real_one_and_changes_nothing)
{
    Story story = story_begin(_i, true);
    while (story_continue(&story)) {
        if (random_one_in(&story.random, 25)) {
            compare_dry_run(story.site);
        }
    }
    compare_dry_run(story.site);
    story_free(&story);
}

static void compare_exhaustion(const TestSite *site)
{
    engine_refresh(site->engine);
    for (int i = 0; i < NAIVE_PROJECTS; i++) {
        ShortText name = story_project(i);
        bool is_enforced = exhaustion_applies(node_of(site, name.text), site->partition->domain);
        if (is_enforced != balance_now(site, name.text).is_exhausted) {
            ck_abort_msg("%s at %" PRId64 ": enforced is %d", name.text, engine_now(site->engine),
                         is_enforced);
        }
    }
}

START_TEST(exhaustion_is_enforced_as_the_balance_shows_it)
{
    Story story = story_begin(_i, true);
    while (story_continue(&story)) {
        if (random_one_in(&story.random, 8)) {
            close_both(&story, NULL);
        }
        compare_exhaustion(story.site);
    }
    compare_exhaustion(story.site);
    story_free(&story);
}

Suite *closing_property_suite(void)
{
    Suite *suite = suite_create("closing_property");
    suite_add_seeded(suite, closings_match_the_naive_model, 60);
    suite_add_seeded(suite, no_closing_creates_or_destroys_time, 30);
    suite_add_seeded(suite, closing_all_at_once_equals_closing_monthly, 15);
    suite_add_seeded(suite, dry_run_equals_the_real_one_and_changes_nothing, 15);
    suite_add_seeded(suite, exhaustion_is_enforced_as_the_balance_shows_it, 20);
    return suite;
}
