/* Classes: who may use them, and the time that they allow. */
#include "lib/engine/commands/classes.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static bool try_submit_in(TestSite *site, const char *job_class, const char *owner)
{
    ShortText id = units_format("%s in %s", owner, job_class);
    JobEvent event = submission(site, id.text, owner, 1, 100);
    event.edit.job_class = job_class;
    return try_event(site, event);
}

static void change_class(TestSite *site, JobClass *job_class, JobClassEdit edit)
{
    ASSERT_DONE(site, job_class_change(site->engine, job_class, &edit, &site->error));
}

static JobClassEdit open_to_red_and_cat(void)
{
    static char *const projects[] = {"red"};
    static char *const users[] = {"cat"};
    return (JobClassEdit){.replaces_access = true,
                          .projects = projects,
                          .project_count = 1,
                          .users = users,
                          .user_count = 1};
}

START_TEST(class_is_open_to_its_users_and_all_beneath_its_projects)
{
    TestSite *site = site_create(8);
    add_project(site, "sub", "red", NULL);
    add_user(site, "sub", "dan");
    add_user(site, "blue", "cat");
    add_class(site, "club", open_to_red_and_cat());
    ASSERT_DONE(site, try_submit_in(site, "club", "red/ann"));
    ASSERT_DONE(site, try_submit_in(site, "club", "sub/dan"));
    ASSERT_DONE(site, try_submit_in(site, "club", "blue/cat"));
    ASSERT_REFUSED(site, try_submit_in(site, "club", "blue/bob"), ERROR_PERMISSION_DENIED);
    submit(site, "b", "blue/bob", 1, 100);
    ASSERT_REFUSED(site, try_change(site, "b", (JobEdit){.job_class = "club"}),
                   ERROR_PERMISSION_DENIED);
    site_free(site);
}

START_TEST(access_lasts_until_it_is_replaced)
{
    TestSite *site = site_create(8);
    JobClass *club = add_class(site, "club", open_to_red_and_cat());
    change_class(site, club, (JobClassEdit){.tier = amount_given(3)});
    ASSERT_REFUSED(site, try_submit_in(site, "club", "blue/bob"), ERROR_PERMISSION_DENIED);
    change_class(site, club, (JobClassEdit){.replaces_access = true});
    ASSERT_DONE(site, try_submit_in(site, "club", "blue/bob"));
    ck_assert_int_eq(club->spec.tier, 3);
    site_free(site);
}

START_TEST(job_without_a_limit_has_the_longest_allowed_or_a_year)
{
    TestSite *site = site_create(8);
    JobClass *brief = add_class(site, "brief", (JobClassEdit){.max_time = amount_given(600)});
    submit(site, "a", "red/ann", 1, 0);
    ck_assert_int_eq(job_of(site, "a")->shape.time_limit, SECONDS_PER_YEAR);
    change_partition(site, (PartitionEdit){.max_time = amount_given(900)});
    ck_assert_int_eq(job_of(site, "a")->shape.time_limit, 900);
    change_job(site, "a", (JobEdit){.job_class = "brief"});
    report(site, EVENT_START, "a");
    change_class(site, brief, (JobClassEdit){.max_time = amount_given(5)});
    change_job(site, "a", (JobEdit){.priority = amount_given(1)});
    ck_assert_int_eq(deficit_of(site, "red"), 600);
    site_free(site);
}

START_TEST(changed_class_applies_to_waiting_jobs_at_once)
{
    TestSite *site = site_create(8);
    JobClass *brief = add_class(site, "brief", (JobClassEdit){.max_time = amount_given(60)});
    submit(site, "plain", "red/ann", 1, 100);
    submit_in_class(site, "a", "red/ann", "brief");
    ck_assert_str_eq(reason_of(site, "a"), "asks for 1m40s; its class allows 1m");
    change_class(site, brief, (JobClassEdit){.max_time = amount_given(100)});
    ASSERT_QUEUE(site, "plain:start a:start");
    change_class(site, brief, (JobClassEdit){.tier = amount_given(1)});
    ASSERT_QUEUE(site, "a:start plain:start");
    site_free(site);
}

START_TEST(class_is_removed_once_it_has_no_jobs)
{
    TestSite *site = site_create(8);
    JobClass *club = add_class(site, "club", open_to_red_and_cat());
    submit_in_class(site, "a", "red/ann", "club");
    ASSERT_REFUSED(site, job_class_remove(site->engine, club, &site->error),
                   ERROR_FAILED_PRECONDITION);
    report(site, EVENT_CANCEL, "a");
    ASSERT_DONE(site, job_class_remove(site->engine, club, &site->error));
    ASSERT_REFUSED(site, try_submit_in(site, "club", "red/ann"), ERROR_NOT_FOUND);
    add_class(site, "club", (JobClassEdit){0});
    ASSERT_DONE(site, try_submit_in(site, "club", "blue/bob"));
    site_free(site);
}

Suite *classes_suite(void)
{
    const TTest *tests[] = {
        class_is_open_to_its_users_and_all_beneath_its_projects,
        access_lasts_until_it_is_replaced,
        job_without_a_limit_has_the_longest_allowed_or_a_year,
        changed_class_applies_to_waiting_jobs_at_once,
        class_is_removed_once_it_has_no_jobs,
    };
    return suite_of("classes", tests, COUNT_OF(tests));
}
