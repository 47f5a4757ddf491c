/* Events that arrive twice, late, out of order or not at all. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static void apply_twice(TestSite *site, JobEvent event)
{
    apply_event(site, event);
    ck_assert_msg(site->result.changed, "event %d changed nothing", event.kind);
    apply_event(site, event);
    ck_assert_msg(!site->result.changed && site->result.warning == NULL, "event %d applied twice",
                  event.kind);
}

static JobEvent dated_submission(const TestSite *site, const char *id, int64_t submit_time)
{
    JobEvent event = submission(site, id, "red/ann", 1, 100);
    event.submit_time = amount_given(submit_time);
    return event;
}

START_TEST(retries)
{
    TestSite *site = site_create(10);
    apply_twice(site, submission(site, "a", "red/ann", 10, 1000));
    apply_twice(site, (JobEvent){.kind = EVENT_START, .id = "a"});
    ck_assert_int_eq(deficit_of(site, "red"), 10000);
    advance_to(site, 400);
    apply_twice(site, (JobEvent){.kind = EVENT_FINISH, .id = "a"});
    ck_assert_int_eq(deficit_of(site, "red"), 4000);
    ck_assert_uint_eq(site->settled_runs, 1);
    site_free(site);
}

START_TEST(every_other_event_may_be_repeated_too)
{
    static const EventKind kinds[] = {EVENT_HOLD,   EVENT_RELEASE, EVENT_START,   EVENT_SUSPEND,
                                      EVENT_RESUME, EVENT_CHANGE,  EVENT_REQUEUE, EVENT_CANCEL};
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 1, 100);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        advance_to(site, engine_now(site->engine) + 10);
        apply_twice(site,
                    (JobEvent){.kind = kinds[i], .id = "a", .edit.time_limit = amount_given(500)});
    }
    ck_assert_int_eq(deficit_of(site, "red"), 30);
    site_free(site);
}

START_TEST(repeated_submission_that_differs_is_flagged)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 1, 100);
    submit(site, "a", "red/ann", 2, 100);
    ASSERT_CONTAINS(site->result.warning, "differs");
    submit(site, "a", "blue/bob", 1, 100);
    ASSERT_CONTAINS(site->result.warning, "differs");
    report(site, EVENT_START, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 100);
    site_free(site);
}

START_TEST(event_for_an_earlier_run_changes_nothing)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 100);
    report_at(site, 10, EVENT_REQUEUE, "a");
    report_for_run(site, 1, EVENT_START, "a");
    ck_assert_int_eq(job_of(site, "a")->state, JOB_PENDING);
    report_for_run(site, 2, EVENT_START, "a");
    report_for_run(site, 1, EVENT_REQUEUE, "a");
    report_for_run(site, 1, EVENT_FINISH, "a");
    ck_assert_int_eq(job_of(site, "a")->state, JOB_RUNNING);
    ck_assert_int_eq(deficit_of(site, "red"), 110);
    site_free(site);
}

START_TEST(start_of_a_later_run_settles_the_open_one)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 100);
    advance_to(site, 30);
    report_for_run(site, 3, EVENT_START, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 130);
    ck_assert_uint_eq(site->settled_runs, 1);
    ck_assert_int_eq(job_of(site, "a")->run->number, 3);
    site_free(site);
}

START_TEST(submission_of_a_later_run_stands_in_for_a_requeue)
{
    TestSite *site = site_create(1);
    launch(site, "a", "red/ann", 1, 100);
    advance_to(site, 30);
    JobEvent event = dated_submission(site, "a", 0);
    event.run_number = amount_given(2);
    apply_twice(site, event);
    ASSERT_QUEUE(site, "a:start");
    ck_assert_int_eq(deficit_of(site, "red"), 30);

    report(site, EVENT_CANCEL, "a");
    event.run_number = amount_given(3);
    apply_twice(site, event);
    ASSERT_QUEUE(site, "a:start");
    site_free(site);
}

START_TEST(start_of_a_later_run_brings_an_ended_job_back)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 100);
    report_at(site, 30, EVENT_FINISH, "a");
    report_for_run(site, 2, EVENT_START, "a");
    report_at(site, 50, EVENT_FINISH, "a");
    ck_assert_int_eq(usage_of(site, "red"), 50);
    ck_assert_int_eq(deficit_of(site, "red"), 50);
    site_free(site);
}

START_TEST(reused_id)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 100);
    report_at(site, 30, EVENT_FINISH, "a");
    advance_to(site, 500);
    apply_twice(site, dated_submission(site, "a", 500));
    apply_event(site, dated_submission(site, "a", 0));
    ck_assert(!site->result.changed);
    apply_event(site, (JobEvent){.kind = EVENT_CANCEL, .id = "a", .submit_time = amount_given(0)});
    ASSERT_QUEUE(site, "a:start");
    ck_assert_uint_eq(site->history.count, 1);
    ck_assert_int_eq(site->history.items[0]->state, JOB_FINISHED);
    site_free(site);
}

START_TEST(undated_submission_is_new_only_in_a_later_second)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 1, 100);
    report_at(site, 30, EVENT_CANCEL, "a");
    submit(site, "a", "red/ann", 1, 100);
    ASSERT_QUEUE(site, "");
    advance_to(site, 31);
    submit(site, "a", "red/ann", 1, 100);
    ASSERT_QUEUE(site, "a:start");
    site_free(site);
}

START_TEST(new_submission_time_on_a_live_id_loses_the_old_job)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 100);
    advance_to(site, 5000);
    apply_event(site, dated_submission(site, "a", 5000));
    ck_assert_int_eq(site->history.items[0]->state, JOB_LOST);
    ck_assert_int_eq(usage_of(site, "red"), 100);
    ASSERT_QUEUE(site, "a:start");
    ASSERT_REFUSED(site, try_event(site, dated_submission(site, "a", 4000)),
                   ERROR_FAILED_PRECONDITION);
    site_free(site);
}

START_TEST(late_event_moves_values_on_arrival_and_counts_its_own_time)
{
    TestSite *site = site_create(10);
    set_rate(site, "red", "1");
    submit(site, "a", "red/ann", 10, 1000);
    advance_to(site, 300);
    report_dated(site, 100, EVENT_START, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 10000);
    ck_assert_int_eq(usage_of(site, "red"), 2000);
    advance_to(site, 900);
    report_dated(site, 500, EVENT_FINISH, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 10000 - 600 - 6000);
    ck_assert_int_eq(usage_of(site, "red"), 4000);
    site_free(site);
}

START_TEST(end_dated_before_the_start_ran_for_no_time)
{
    TestSite *site = site_create(8);
    advance_to(site, 100);
    launch(site, "a", "red/ann", 4, 1000);
    advance_to(site, 200);
    report_dated(site, 40, EVENT_FINISH, "a");
    ck_assert_int_eq(usage_of(site, "red"), 0);
    ck_assert_int_eq(deficit_of(site, "red"), 0);
    site_free(site);
}

START_TEST(stale_suspend_and_resume_are_ignored)
{
    TestSite *site = site_create(8);
    launch(site, "a", "red/ann", 1, 1000);
    report_at(site, 10, EVENT_SUSPEND, "a");
    report_at(site, 20, EVENT_RESUME, "a");
    report_dated(site, 10, EVENT_SUSPEND, "a");
    ck_assert_int_eq(job_of(site, "a")->state, JOB_RUNNING);
    report_at(site, 30, EVENT_SUSPEND, "a");
    report_dated(site, 20, EVENT_RESUME, "a");
    ck_assert_int_eq(job_of(site, "a")->state, JOB_SUSPENDED);
    report_dated(site, 15, EVENT_FINISH, "a");
    ck_assert_int_eq(usage_of(site, "red"), 10);
    site_free(site);
}

START_TEST(finish_without_a_start_is_refused_until_the_start_comes)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 1, 1000);
    advance_to(site, 100);
    ASSERT_REFUSED(site, try_report(site, EVENT_FINISH, "a"), ERROR_FAILED_PRECONDITION);
    report_dated(site, 30, EVENT_START, "a");
    report(site, EVENT_FINISH, "a");
    ck_assert_int_eq(usage_of(site, "red"), 70);
    site_free(site);
}

Suite *reporting_suite(void)
{
    const TTest *tests[] = {
        retries,
        every_other_event_may_be_repeated_too,
        repeated_submission_that_differs_is_flagged,
        event_for_an_earlier_run_changes_nothing,
        start_of_a_later_run_settles_the_open_one,
        submission_of_a_later_run_stands_in_for_a_requeue,
        start_of_a_later_run_brings_an_ended_job_back,
        reused_id,
        undated_submission_is_new_only_in_a_later_second,
        new_submission_time_on_a_live_id_loses_the_old_job,
        late_event_moves_values_on_arrival_and_counts_its_own_time,
        end_dated_before_the_start_ran_for_no_time,
        stale_suspend_and_resume_are_ignored,
        finish_without_a_start_is_refused_until_the_start_comes,
    };
    return suite_of("reporting", tests, COUNT_OF(tests));
}
