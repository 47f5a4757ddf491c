/* Features, the sharing of requirements and requests, and the sweeping of those that are unused. */
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

START_TEST(features_are_checked)
{
    Error error;
    ck_assert(features_check("avx512,amd|intel,zone=a/b:1.0", true, &error));
    ck_assert(features_check("", false, &error));
    ck_assert(!features_check("amd|intel", false, &error));
    const char *const bad[] = {",", "a,", ",a", "a,,b", "a|", "|a", "a b", "a&b", "(a)"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!features_check(bad[i], true, &error), "'%s' is accepted", bad[i]);
        ASSERT_CONTAINS(error.message, "is not a list of features");
    }
    char too_long[FEATURES_LENGTH_MAX + 2] = "";
    memset(too_long, 'a', FEATURES_LENGTH_MAX + 1);
    ck_assert(!features_check(too_long, true, &error));
    ck_assert(features_check(too_long + 1, true, &error));
}

START_TEST(features_are_sorted_without_repeats)
{
    char *sorted = features_normalize("ib,amd|intel,ib,avx");
    ck_assert_str_eq(sorted, "amd|intel,avx,ib");
    free(sorted);
    sorted = features_normalize("");
    ck_assert_str_eq(sorted, "");
    free(sorted);
}

START_TEST(a_node_needs_one_of_each_set_of_alternatives)
{
    ck_assert(features_match("", ""));
    ck_assert(features_match("amd|intel,ib", "ib,intel"));
    ck_assert(features_match("amd|intel,ib", "amd,ib"));
    ck_assert(!features_match("amd|intel,ib", "amd,intel"));
    ck_assert(!features_match("ib,amd|intel", "ib"));
    ck_assert(!features_match("avx", "avx512"));
    ck_assert(!features_match("avx512", "avx"));
}

START_TEST(equal_requirements_share_one_copy_until_it_is_swept)
{
    RequirementsTable table = {0};
    ck_assert_ptr_null(requirements_share(&table, &(Requirements){.features = ""}));
    const Requirements each[] = {
        {.features = "a"}, {.nodes = "a"}, {.excluded_nodes = "a"}, {.exclusive = true}};
    for (size_t i = 0; i < COUNT_OF(each); i++) {
        const Requirements *shared = requirements_share(&table, &each[i]);
        ck_assert_ptr_eq(requirements_share(&table, shared), shared);
    }
    ck_assert_uint_eq(requirements_count(&table), COUNT_OF(each));

    const Requirements *kept = requirements_share(&table, &each[1]);
    requirements_mark(kept);
    requirements_sweep(&table);
    ck_assert_uint_eq(requirements_count(&table), 1);
    ck_assert_ptr_eq(requirements_share(&table, &each[1]), kept);
    requirements_sweep(&table);
    ck_assert_uint_eq(requirements_count(&table), 0);
}

static void submit_with_features(TestSite *site, const char *id, int64_t time_limit,
                                 const char *features)
{
    JobEvent event = submission(site, id, "red/ann", 2, time_limit);
    event.edit.features = features;
    apply_event(site, event);
}

START_TEST(jobs_that_differ_only_in_their_limits_share_a_request)
{
    TestSite *site = site_create_on_nodes();
    add_nodes(site, "c1", "cores=4", "amd,ib");
    submit_with_features(site, "a", 100, "amd,ib");
    submit_with_features(site, "b", 200, "ib,amd");
    submit_with_features(site, "c", 100, "amd");
    ck_assert_ptr_eq(job_request(job_of(site, "a")), job_request(job_of(site, "b")));
    ck_assert_ptr_ne(job_request(job_of(site, "a")), job_request(job_of(site, "c")));
    site_free(site);
}

START_TEST(the_engine_frees_what_no_job_asks_for_any_more)
{
    enum {
        JOBS = 5000
    };
    TestSite *site = site_create_on_nodes();
    add_nodes(site, "c1", "cores=2", "amd,ib");
    submit_with_features(site, "running", 100, "amd");
    report(site, EVENT_START, "running");
    submit_with_features(site, "pending", 100, "ib");
    for (int i = 0; i < JOBS; i++) {
        ShortText name = units_format("passing%d", i);
        submit_with_features(site, name.text, 100, name.text);
        report(site, EVENT_CANCEL, name.text);
    }
    ck_assert_uint_lt(requirements_count(engine_site(site->engine)->requirements), JOBS / 4);
    ck_assert_uint_lt(site->partition->requests->all.count, JOBS / 4);

    ck_assert_str_eq(job_of(site, "running")->requirements->features, "amd");
    ASSERT_QUEUE(site, "pending:reserved@100");
    report(site, EVENT_REQUEUE, "running");
    submit_with_features(site, "again", 100, "passing0");
    ASSERT_QUEUE(site, "running:start pending:reserved@100 again:blocked");
    site_free(site);
}

Suite *requirements_suite(void)
{
    const TTest *tests[] = {
        features_are_checked,
        features_are_sorted_without_repeats,
        a_node_needs_one_of_each_set_of_alternatives,
        equal_requirements_share_one_copy_until_it_is_swept,
        jobs_that_differ_only_in_their_limits_share_a_request,
        the_engine_frees_what_no_job_asks_for_any_more,
    };
    return suite_of("requirements", tests, COUNT_OF(tests));
}
