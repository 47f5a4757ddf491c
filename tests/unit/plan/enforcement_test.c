/* Limits, dates, suspensions, bookings and expedited jobs, by example. */
#include "lib/engine/commands/events.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/limits.h"
#include "lib/engine/commands/partitions.h"
#include "lib/engine/plan/planner.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static void change_limits(TestSite *site, LimitScope scope, LimitsEdit edit)
{
    ASSERT_DONE(site, limits_change(site->engine, scope, &edit, &site->error));
    site_commit(site);
}

static void set_limit(TestSite *site, LimitScope scope, LimitKind kind, int64_t most)
{
    LimitsEdit edit = {0};
    edit.most[kind] = amount_given(most);
    change_limits(site, scope, edit);
}

static LimitScope project_scope(const TestSite *site, const char *name)
{
    return (LimitScope){.project = node_of(site, name)};
}

/* 0 cores is the whole partition, and no project is downtime. */
static bool try_book(TestSite *site, const char *project, int64_t cores, Span span)
{
    Booking booking = {.partition = site->partition, .span = span, .author = "", .reason = ""};
    booking.project = project != NULL ? node_of(site, project) : NULL;
    booking.is_whole = cores == 0;
    booking.size.of[RESOURCE_CORES] = cores;
    return booking_add(site->engine, booking, &site->error) != 0;
}

START_TEST(one_running_job_allowed_offers_exactly_one)
{
    TestSite *site = site_create(8);
    launch(site, "first", "red/ann", 1, HOUR);
    set_limit(site, (LimitScope){.user = "ann"}, LIMIT_RUNNING_JOBS, 1);
    submit_many(site, "a", 5, "red/ann", 1, HOUR);
    ASSERT_OFFERS(site, "");
    ck_assert_str_eq(reason_of(site, "a1"), "running-jobs: 1 of 1 used (limit of user ann)");
    report(site, EVENT_FINISH, "first");
    ASSERT_QUEUE(site, "a1:start a2:blocked a3:blocked a4:blocked a5:blocked");
    site_free(site);
}

START_TEST(an_impossible_head_is_blocked_at_once_and_the_others_run)
{
    TestSite *site = site_create(8);
    set_limit(site, project_scope(site, "red"), LIMIT_CORES, 4);
    submit(site, "head", "red/ann", 5, HOUR);
    submit(site, "small", "red/ann", 4, HOUR);
    submit(site, "other", "blue/bob", 4, HOUR);
    ASSERT_QUEUE(site, "head:blocked small:start other:start");
    site_free(site);
}

START_TEST(jobs_over_a_limit_are_not_scanned)
{
    TestSite *site = site_create(64);
    launch(site, "first", "red/ann", 6, HOUR);
    submit_many(site, "a", 20000, "red/ann", 4, HOUR);
    submit(site, "last", "red/ann", 2, HOUR);
    set_limit(site, (LimitScope){.each_user = true}, LIMIT_CORES, 8);
    ASSERT_OFFERS(site, "last:start");
    ck_assert_uint_lt(engine_planner(site->engine)->own->walk.steps, 200);
    site_free(site);
}

START_TEST(a_limit_on_submitted_jobs_refuses_new_jobs_and_changes_of_class)
{
    TestSite *site = site_create(8);
    JobClass *debug = add_class(site, "debug", (JobClassEdit){0});
    set_limit(site, (LimitScope){.job_class = debug, .each_user = true}, LIMIT_SUBMITTED_JOBS, 1);
    submit_in_class(site, "a", "red/ann", "debug");
    submit_in_class(site, "a", "red/ann", "debug");
    submit_in_class(site, "b", "blue/bob", "debug");
    submit(site, "plain", "red/ann", 1, HOUR);
    JobEdit to_debug = {.job_class = "debug"};
    ASSERT_REFUSED(site, try_change(site, "plain", to_debug), ERROR_RESOURCE_EXHAUSTED);
    ASSERT_CONTAINS(site->error.message, "of each user in class debug is 1, with 1 pending");

    set_setting(site, "tree.auto_create", "true");
    JobEvent elsewhere = submission(site, "new", "red/ann", 1, HOUR);
    elsewhere.project = "green";
    elsewhere.edit.job_class = "debug";
    ASSERT_REFUSED(site, try_event(site, elsewhere), ERROR_RESOURCE_EXHAUSTED);
    report(site, EVENT_CANCEL, "a");
    apply_event(site, elsewhere);
    site_free(site);
}

START_TEST(a_job_without_a_time_limit_takes_its_projects)
{
    TestSite *site = site_create(8);
    submit(site, "open", "red/ann", 1, 0);
    submit(site, "long", "red/ann", 1, 3 * HOUR);
    set_limit(site, project_scope(site, "red"), LIMIT_JOB_TIME, 2 * HOUR);
    ck_assert_int_eq(job_of(site, "open")->shape.time_limit, 2 * HOUR);
    ck_assert_str_eq(reason_of(site, "long"), "job-time: 3h is over 2h (limit of project red)");
    site_free(site);
}

START_TEST(jobs_start_only_between_a_projects_dates)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 1, HOUR);
    LimitsEdit dates = {.start_time = amount_given(100), .end_time = amount_given(200)};
    change_limits(site, project_scope(site, "red"), dates);
    const char *const expected[] = {"a:blocked", "a:start", "a:start", "a:blocked"};
    const int64_t times[] = {99, 100, 199, 200};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        advance_to(site, times[i]);
        ASSERT_QUEUE(site, expected[i]);
    }
    site_free(site);
}

START_TEST(jobs_that_end_before_downtime_still_backfill)
{
    TestSite *site = site_create(8);
    ASSERT_DONE(site, try_book(site, NULL, 0, (Span){HOUR, 2 * HOUR}));
    submit(site, "long", "red/ann", 2, HOUR + 1);
    submit(site, "short", "red/ann", 2, HOUR);
    ASSERT_QUEUE(site, "long:reserved@7200 short:backfill");
    ASSERT_CONTAINS(reason_of(site, "long"), "booking 1: downtime, ");
    site_free(site);
}

START_TEST(a_project_uses_its_booking_first_and_others_get_the_rest)
{
    TestSite *site = site_create(8);
    ASSERT_DONE(site, try_book(site, "red", 6, (Span){0, 2 * HOUR}));
    launch(site, "inside", "red/ann", 4, HOUR);
    submit(site, "three", "blue/bob", 3, HOUR);
    submit(site, "two", "blue/bob", 2, HOUR);
    submit(site, "own", "red/ann", 2, HOUR);
    ASSERT_QUEUE(site, "three:blocked two:start own:start");

    report(site, EVENT_START, "two");
    submit(site, "one", "blue/bob", 1, HOUR);
    set_setting(site, "backfill.enabled", "false");
    ASSERT_OFFERS(site, "one:reserved@3600 own:backfill");
    site_free(site);
}

START_TEST(a_project_with_a_booking_is_not_removed)
{
    TestSite *site = site_create(8);
    ASSERT_DONE(site, try_book(site, "red", 6, (Span){0, HOUR}));
    ShareNode *red = node_of(site, "red");
    ASSERT_REFUSED(site, tree_remove(site->engine, red, true, &site->error),
                   ERROR_FAILED_PRECONDITION);
    advance_to(site, HOUR);
    ASSERT_DONE(site, tree_remove(site->engine, red, true, &site->error));
    site_free(site);
}

START_TEST(a_sync_is_not_held_to_the_limit_on_submitted_jobs)
{
    TestSite *site = site_create(8);
    set_limit(site, (LimitScope){.user = "ann"}, LIMIT_SUBMITTED_JOBS, 1);
    launch(site, "gone", "red/ann", 1, HOUR);
    ASSERT_REFUSED(site, try_event(site, submission(site, "real", "red/ann", 1, HOUR)),
                   ERROR_RESOURCE_EXHAUSTED);
    sync_begin(site->engine, site->partition->cluster);
    launch(site, "real", "red/ann", 1, HOUR);
    site_free(site);
}

START_TEST(bookings_may_not_promise_more_than_there_is)
{
    TestSite *site = site_create(8);
    ASSERT_DONE(site, try_book(site, "red", 6, (Span){100, 200}));
    ASSERT_REFUSED(site, try_book(site, "blue", 3, (Span){0, 101}), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_book(site, NULL, 9, (Span){0, 50}), ERROR_INVALID_ARGUMENT);
    ASSERT_REFUSED(site, try_book(site, NULL, 1, (Span){50, 50}), ERROR_INVALID_ARGUMENT);
    ASSERT_DONE(site, try_book(site, "blue", 8, (Span){0, 100}));
    ASSERT_DONE(site, try_book(site, NULL, 0, (Span){0, 300}));
    site_free(site);
}

START_TEST(an_expedited_job_goes_before_tiers_and_overdue_jobs)
{
    TestSite *site = site_create(1);
    set_setting(site, "order.max_wait", "10");
    add_class(site, "high", (JobClassEdit){.tier = amount_given(5)});
    submit_in_class(site, "old", "blue/bob", "high");
    submit(site, "new", "red/ann", 1, HOUR);
    job_set_expedited(site->engine, job_find(site->partition->cluster, "new"), true);
    advance_to(site, 100);
    ASSERT_PROJECTED(site, "new old");
    site_free(site);
}

Suite *enforcement_suite(void)
{
    const TTest *tests[] = {
        one_running_job_allowed_offers_exactly_one,
        an_impossible_head_is_blocked_at_once_and_the_others_run,
        jobs_over_a_limit_are_not_scanned,
        a_limit_on_submitted_jobs_refuses_new_jobs_and_changes_of_class,
        a_job_without_a_time_limit_takes_its_projects,
        jobs_start_only_between_a_projects_dates,
        jobs_that_end_before_downtime_still_backfill,
        a_project_uses_its_booking_first_and_others_get_the_rest,
        a_project_with_a_booking_is_not_removed,
        a_sync_is_not_held_to_the_limit_on_submitted_jobs,
        bookings_may_not_promise_more_than_there_is,
        an_expedited_job_goes_before_tiers_and_overdue_jobs,
    };
    return suite_of("enforcement", tests, COUNT_OF(tests));
}
