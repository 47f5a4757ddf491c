/* Entries of the ledger: their dates, their reversal, and what is refused. */
#include "lib/engine/commands/allocations.h"
#include "lib/engine/commands/partitions.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/allocations.h"

/* "a" has 1200, and "b" nothing. */
static TestSite *site_of_two(void)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", 1200);
    add_project(site, "b", NULL, NULL);
    add_user(site, "b", "bob");
    return site;
}

static bool try_date(TestSite *site, int64_t year, const char *text, EntryDate *date)
{
    return ledger_resolve_date(site->engine, site->partition->domain, year, text, date,
                               &site->error);
}

START_TEST(allocation_is_the_sum_of_the_entries)
{
    TestSite *site = site_of_two();
    enter(site, ENTRY_SUPPLEMENT, "a", 300);
    enter(site, ENTRY_WITHDRAWAL, "a", 20);
    ASSERT_DONE(site, try_transfer(site, "a", "b", 400));
    add_usage(site, "a/ann", 1);
    ck_assert_int_eq(balance_now(site, "a").allocation, 1080);
    ASSERT_BALANCE(site, "a", 1079);
    ASSERT_BALANCE(site, "b", 400);
    site_free(site);
}

START_TEST(future_entry_counts_from_its_second_and_a_backdated_one_at_once)
{
    TestSite *site = site_of_two();
    enter_dated(site, month_start(2), ENTRY_SUPPLEMENT, "a", 300);
    advance_to(site, month_start(2) - 1);
    ASSERT_BALANCE(site, "a", 1200);
    advance_to(site, month_start(2));
    ASSERT_BALANCE(site, "a", 1500);
    add_usage(site, "b/bob", 70);
    enter_dated(site, month_start(1), ENTRY_AWARD, "b", 100);
    ASSERT_BALANCE(site, "b", 30);
    site_free(site);
}

START_TEST(usage_shows_while_the_first_award_is_still_to_come)
{
    TestSite *site = site_of_two();
    add_usage(site, "b/bob", 70);
    enter_dated(site, month_start(2), ENTRY_AWARD, "b", 100);
    add_usage(site, "b/bob", 5);
    ck_assert_int_eq(balance_now(site, "b").usage, 75);
    ASSERT_BALANCE(site, "b", 0);
    site_free(site);
}

START_TEST(date_is_now_or_the_first_second_of_a_year_to_come)
{
    TestSite *site = site_of_two();
    advance_to(site, month_start(3));
    EntryDate date;
    ASSERT_DONE(site, try_date(site, 0, "", &date));
    ck_assert(date.year == YEAR && date.time == month_start(3));
    ASSERT_DONE(site, try_date(site, YEAR + 1, "", &date));
    ck_assert(date.year == YEAR + 1 && date.time == month_start(13));
    ASSERT_DONE(site, try_date(site, 0, "2027-06-01", &date));
    ck_assert(date.year == YEAR && date.time == month_start(12));
    ASSERT_REFUSED(site, try_date(site, YEAR, "2027-07-01", &date), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, try_date(site, YEAR - 2, "", &date), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, try_date(site, INT64_MAX, "", &date), ERROR_INVALID_ARGUMENT);
    close_month(site, 12);
    ASSERT_REFUSED(site, try_date(site, YEAR, "", &date), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_reverse(site, 1), ERROR_FAILED_PRECONDITION);
    site_free(site);
}

START_TEST(impossible_entries_are_refused)
{
    TestSite *site = site_of_two();
    add_usage(site, "a/ann", 200);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_AWARD, "a", 1), ERROR_ALREADY_EXISTS);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_AWARD, "b", 0), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_AWARD, "b", INT64_MAX), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_SUPPLEMENT, "b", 1), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_WITHDRAWAL, "a", 1001), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_transfer(site, "a", "b", 1001), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_transfer(site, "a", "a", 1), ERROR_INVALID_ARGUMENT);
    ck_assert_uint_eq(engine_site(site->engine)->entries.count, 1);
    ASSERT_DONE(site, try_transfer(site, "a", "b", 1000));
    site_free(site);
}

START_TEST(what_is_taken_must_be_there_at_every_later_date)
{
    TestSite *site = site_of_two();
    enter_dated(site, month_start(3), ENTRY_WITHDRAWAL, "a", 1000);
    enter_dated(site, month_start(5), ENTRY_SUPPLEMENT, "a", 1000);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_WITHDRAWAL, "a", 201), ERROR_FAILED_PRECONDITION);
    ASSERT_DONE(site, try_enter(site, ENTRY_WITHDRAWAL, "a", 200));
    site_free(site);
}

START_TEST(what_is_taken_cannot_be_dated_before_it_was_granted)
{
    TestSite *site = site_of_two();
    advance_to(site, month_start(3));
    enter(site, ENTRY_SUPPLEMENT, "a", 5000);
    add_usage(site, "a/ann", 2000);
    EntryRequest early = entry_request(site, month_start(2), ENTRY_TRANSFER_OUT, "a", 1201);
    early.recipient = account_of(site, "b");
    ASSERT_REFUSED(site, try_request(site, early), ERROR_FAILED_PRECONDITION);
    early.amount = 1200;
    ASSERT_DONE(site, try_request(site, early));
    site_free(site);
}

START_TEST(largest_award_can_be_withdrawn)
{
    TestSite *site = site_create_in_year();
    add_awarded(site, "a", INT64_C(1) << 61);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_SUPPLEMENT, "a", 1), ERROR_INVALID_ARGUMENT);
    enter(site, ENTRY_WITHDRAWAL, "a", INT64_C(1) << 61);
    ASSERT_BALANCE(site, "a", 0);
    site_free(site);
}

START_TEST(either_half_of_a_transfer_reverses_both_once)
{
    for (int64_t id = 2; id <= 3; id++) {
        TestSite *site = site_of_two();
        ASSERT_DONE(site, try_transfer(site, "a", "b", 400));
        ASSERT_DONE(site, try_reverse(site, id));
        ASSERT_BALANCE(site, "a", 1200);
        ASSERT_BALANCE(site, "b", 0);
        for (int64_t again = 2; again <= 5; again++) {
            ASSERT_REFUSED(site, try_reverse(site, again), ERROR_FAILED_PRECONDITION);
        }
        ASSERT_REFUSED(site, try_reverse(site, 6), ERROR_NOT_FOUND);
        site_free(site);
    }
}

START_TEST(awards_of_one_year_do_not_nest)
{
    TestSite *site = site_of_two();
    add_project(site, "under_a", "a", NULL);
    add_project(site, "middle", "b", NULL);
    add_project(site, "under_b", "middle", NULL);
    enter_dated(site, month_start(9), ENTRY_AWARD, "under_b", 1);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_AWARD, "under_a", 1), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_enter(site, ENTRY_AWARD, "b", 1), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_transfer(site, "a", "under_a", 1), ERROR_FAILED_PRECONDITION);
    enter_dated(site, month_start(13), ENTRY_AWARD, "under_a", 1);
    site_free(site);
}

START_TEST(moving_or_adding_again_does_not_nest_awards)
{
    TestSite *site = site_of_two();
    Engine *engine = site->engine;
    ShareNode *a = node_of(site, "a");
    ShareNode *sub = add_project(site, "sub", "b", NULL);
    enter(site, ENTRY_AWARD, "sub", 100);
    ASSERT_REFUSED(site, tree_move_project(engine, node_of(site, "b"), a, &site->error),
                   ERROR_FAILED_PRECONDITION);
    ASSERT_DONE(site, tree_remove(engine, sub, false, &site->error));
    ASSERT_REFUSED(site,
                   tree_add(engine, ENTITY_PROJECT, "sub", a, &(AccountEdit){0}, &site->error),
                   ERROR_FAILED_PRECONDITION);
    add_project(site, "sub", NULL, NULL);
    ASSERT_BALANCE(site, "sub", 100);
    advance_to(site, month_start(13));
    ASSERT_DONE(site, tree_move_project(engine, sub, a, &site->error));
    site_free(site);
}

START_TEST(calendar_is_fixed_once_there_is_a_ledger)
{
    const SettingEdit edits[] = {{"allocation.year_start", "1"},
                                 {"allocation.time_zone", "Asia/Tokyo"}};
    TestSite *site = site_of_two();
    Domain *domain = site->partition->domain;
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        ASSERT_REFUSED(site, engine_change_settings(site->engine, &edits[i], 1, &site->error),
                       ERROR_FAILED_PRECONDITION);
        ASSERT_REFUSED(site, domain_change(site->engine, domain, &edits[i], 1, &site->error),
                       ERROR_FAILED_PRECONDITION);
    }
    SettingEdit pinned = {"allocation.year_start", "7"};
    ASSERT_DONE(site, domain_change(site->engine, domain, &pinned, 1, &site->error));
    set_setting(site, "allocation.year_start", "1");
    ck_assert_int_eq(domain->calendar.year_start, 7);
    site_free(site);
}

Suite *entries_suite(void)
{
    const TTest *tests[] = {
        allocation_is_the_sum_of_the_entries,
        future_entry_counts_from_its_second_and_a_backdated_one_at_once,
        usage_shows_while_the_first_award_is_still_to_come,
        date_is_now_or_the_first_second_of_a_year_to_come,
        impossible_entries_are_refused,
        what_is_taken_must_be_there_at_every_later_date,
        what_is_taken_cannot_be_dated_before_it_was_granted,
        largest_award_can_be_withdrawn,
        either_half_of_a_transfer_reverses_both_once,
        awards_of_one_year_do_not_nest,
        moving_or_adding_again_does_not_nest_awards,
        calendar_is_fixed_once_there_is_a_ledger,
    };
    return suite_of("entries", tests, COUNT_OF(tests));
}
