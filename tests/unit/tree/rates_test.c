/* Where each node's rate comes from. */
#include "lib/engine/fairshare/account.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

/* Over 60 s, so that thirds and quarters come out whole. Charges the membership first. */
static int64_t minute_of_recovery(TestSite *site, const char *membership, const char *measured)
{
    add_usage(site, membership, 1000000);
    int64_t before = value_of(site, measured);
    advance_to(site, engine_now(site->engine) + 60);
    return value_of(site, measured) - before;
}

static void set_shares(TestSite *site, const char *path, int64_t shares)
{
    change_node(site, path, (AccountEdit){.shares = amount_given(shares)});
}

/* 120 cores and no rates or shares: science (physics (theory), biology), and arts. */
static TestSite *create_university(void)
{
    TestSite *site = site_create_empty(120);
    add_project(site, "science", NULL, NULL);
    add_project(site, "physics", "science", NULL);
    add_project(site, "theory", "physics", NULL);
    add_project(site, "biology", "science", NULL);
    add_project(site, "arts", NULL, NULL);
    add_user(site, "theory", "ann");
    add_user(site, "biology", "bob");
    add_user(site, "arts", "cat");
    return site;
}

START_TEST(rate_set_on_a_project_comes_first)
{
    TestSite *site = create_university();
    set_rate(site, "science", "9");
    set_rate(site, "theory", "1/3");
    set_rate(site, "biology", "0");
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "theory"), 20);
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "science"), 540);
    ck_assert_int_eq(minute_of_recovery(site, "biology/bob", "biology"), 0);
    site_free(site);
}

START_TEST(rate_is_inherited_from_the_nearest_project_above)
{
    TestSite *site = create_university();
    set_rate(site, "science", "9");
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "theory"), 540);
    set_rate(site, "physics", "2");
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "theory"), 120);
    ck_assert_int_eq(minute_of_recovery(site, "biology/bob", "biology"), 540);
    site_free(site);
}

START_TEST(inherited_rate_comes_before_the_sum_beneath)
{
    TestSite *site = create_university();
    set_rate(site, "science", "9");
    set_rate(site, "theory", "1");
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "physics"), 540);
    site_free(site);
}

START_TEST(rate_set_beneath_makes_a_project_sum_its_sub_projects)
{
    TestSite *site = create_university();
    set_rate(site, "theory", "5/2");
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "physics"), 150);
    /* Biology still has a quarter of the machine. */
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "science"), 150 + 1800);
    site_free(site);
}

START_TEST(shares_multiply_down_the_tree)
{
    TestSite *site = create_university();
    set_shares(site, "science", 3);
    set_shares(site, "arts", 1);
    set_shares(site, "physics", 10);
    set_shares(site, "biology", 20);
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 1800);
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "science"), 5400);
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "theory"), 1800);
    ck_assert_int_eq(minute_of_recovery(site, "biology/bob", "biology"), 3600);
    site_free(site);
}

START_TEST(node_without_shares_has_the_mean_of_its_siblings)
{
    TestSite *site = create_university();
    add_user(site, "science", "dean");
    set_shares(site, "physics", 1);
    set_shares(site, "science/dean", 3);
    ck_assert(
        fraction_equal(standing_of(site, "biology").account->fairshare->share, (Fraction){1, 3}));
    ck_assert_int_eq(minute_of_recovery(site, "theory/ann", "physics"), 600);
    site_free(site);
}

START_TEST(rate_from_shares_follows_the_configured_capacity)
{
    TestSite *site = create_university();
    change_partition(site, (PartitionEdit){.available[RESOURCE_CORES] = amount_given(10)});
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 3600);
    add_partition(site, "second", (PartitionLocation){0}, 20);
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 4200);
    change_partition(site, (PartitionEdit){.weights[RESOURCE_CORES] = "1/2"});
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 2400);
    site_free(site);
}

START_TEST(cleared_rate_goes_back_to_the_shares)
{
    TestSite *site = create_university();
    set_rate(site, "arts", "1");
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 60);
    change_node(site, "arts", (AccountEdit){.clears_rate = true});
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 3600);
    site_free(site);
}

START_TEST(membership_has_its_projects_rate_or_the_user_rate)
{
    TestSite *site = create_university();
    add_user(site, "arts", "dan");
    set_rate(site, "arts", "7");
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts/cat"), 420);
    set_setting(site, "recovery.user_rate", "1/4");
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts/cat"), 15);
    ck_assert_int_eq(minute_of_recovery(site, "arts/cat", "arts"), 420);
    site_free(site);
}

START_TEST(membership_takes_no_rate_of_its_own)
{
    TestSite *site = site_create(8);
    AccountEdit edit = {.rate = "3"};
    ASSERT_REFUSED(site, tree_change(site->engine, node_of(site, "red/ann"), &edit, &site->error),
                   ERROR_INVALID_ARGUMENT);
    ASSERT_CONTAINS(site->error.message, "recovery.user_rate");
    ASSERT_REFUSED(
        site,
        tree_add(site->engine, ENTITY_MEMBERSHIP, "cat", node_of(site, "red"), &edit, &site->error),
        ERROR_INVALID_ARGUMENT);
    site_free(site);
}

START_TEST(rate_from_awkward_shares_is_right_to_a_billionth)
{
    TestSite *site = site_create_empty(1000000);
    const int64_t primes[] = {999999937, 999999929, 999999893, 999999883};
    double expected = 1000000;
    ShortText parent = {""};
    for (size_t i = 0; i < COUNT_OF(primes); i++) {
        ShortText name = units_format("level%zu", i);
        ShortText sibling = units_format("sibling%zu", i);
        add_project(site, name.text, i > 0 ? parent.text : NULL, NULL);
        add_project(site, sibling.text, i > 0 ? parent.text : NULL, NULL);
        set_shares(site, name.text, 123456789);
        set_shares(site, sibling.text, primes[i] - 123456789);
        expected *= 123456789.0 / (double)primes[i];
        parent = name;
    }
    Fraction rate = standing_of(site, parent.text).account->fairshare->rate;
    ck_assert_double_eq_tol((double)rate.numerator / (double)rate.denominator, expected,
                            expected / 1e9);
    site_free(site);
}

Suite *rates_suite(void)
{
    const TTest *tests[] = {
        rate_set_on_a_project_comes_first,
        rate_is_inherited_from_the_nearest_project_above,
        inherited_rate_comes_before_the_sum_beneath,
        rate_set_beneath_makes_a_project_sum_its_sub_projects,
        shares_multiply_down_the_tree,
        node_without_shares_has_the_mean_of_its_siblings,
        rate_from_shares_follows_the_configured_capacity,
        cleared_rate_goes_back_to_the_shares,
        membership_has_its_projects_rate_or_the_user_rate,
        membership_takes_no_rate_of_its_own,
        rate_from_awkward_shares_is_right_to_a_billionth,
    };
    return suite_of("rates", tests, COUNT_OF(tests));
}
