/* Edits, moves and removals in the share tree, and its listing. */
#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"

static bool try_move(TestSite *site, const char *project, const char *parent)
{
    return tree_move_project(site->engine, node_of(site, project),
                             parent != NULL ? node_of(site, parent) : NULL, &site->error);
}

static bool try_move_user(TestSite *site, const char *membership, const char *project)
{
    return tree_move_membership(site->engine, node_of(site, membership), node_of(site, project),
                                &site->error);
}

static bool try_remove(TestSite *site, const char *path, bool recursive)
{
    return tree_remove(site->engine, node_of(site, path), recursive, &site->error);
}

START_TEST(removed_user)
{
    TestSite *site = site_create(1000);
    launch(site, "a", "red/ann", 1000, 1000);
    report_at(site, 1000, EVENT_FINISH, "a");
    ASSERT_DONE(site, try_remove(site, "red/ann", false));
    ck_assert_int_eq(usage_of(site, "red"), 1000000);
    add_user(site, "red", "ann");
    ck_assert_int_eq(usage_of(site, "red"), 1000000);
    ck_assert_int_eq(deficit_of(site, "red"), 1000000);
    ck_assert_int_eq(usage_of(site, "red/ann"), 1000000);
    ck_assert_int_eq(deficit_of(site, "red/ann"), 1000000);
    site_free(site);
}

START_TEST(removed_project_goes_on_recovering)
{
    TestSite *site = site_create(8);
    set_rate(site, "red", "2");
    add_usage(site, "red/ann", 1000);
    ASSERT_DONE(site, try_remove(site, "red", true));
    ASSERT_REFUSED(site, project_require(engine_site(site->engine), "red", &site->error),
                   ERROR_NOT_FOUND);
    advance_to(site, 100);
    add_project(site, "red", "blue", NULL);
    ASSERT_REFUSED(site, membership_require(engine_site(site->engine), "red", "ann", &site->error),
                   ERROR_NOT_FOUND);
    ck_assert_int_eq(deficit_of(site, "red"), 800);
    ck_assert_int_eq(usage_of(site, "blue"), 0);
    site_free(site);
}

START_TEST(partial_edit)
{
    TestSite *site = site_create(8);
    add_project(site, "sub", "red", "5/2");
    const AccountSpec *spec = &standing_of(site, "sub").account->spec;
    change_node(site, "sub", (AccountEdit){.shares = amount_given(7)});
    ck_assert(spec->has_rate && fraction_equal(spec->rate, (Fraction){5, 2}));
    set_rate(site, "sub", "3");
    ck_assert_int_eq(amount_or(spec->shares, -1), 7);
    change_node(site, "sub", (AccountEdit){.clears_shares = true});
    ck_assert(!spec->shares.given);
    ck_assert(spec->has_rate && fraction_equal(spec->rate, (Fraction){3, 1}));
    ck_assert_ptr_eq(node_of(site, "sub")->parent, node_of(site, "red"));
    site_free(site);
}

START_TEST(past_usage_stays_behind_when_a_project_moves)
{
    TestSite *site = site_create(8);
    add_project(site, "sub", "red", NULL);
    add_user(site, "sub", "cat");
    add_usage(site, "sub/cat", 500);
    ASSERT_DONE(site, try_move(site, "sub", "blue"));
    add_usage(site, "sub/cat", 30);
    ck_assert_int_eq(usage_of(site, "red"), 500);
    ck_assert_int_eq(usage_of(site, "blue"), 30);
    ck_assert_int_eq(usage_of(site, "sub"), 530);
    site_free(site);
}

START_TEST(pending_jobs_follow_a_moved_project)
{
    TestSite *site = site_create(8);
    add_project(site, "sub", "red", NULL);
    add_user(site, "sub", "cat");
    add_usage(site, "red/ann", 9000);
    add_usage(site, "blue/bob", 10);
    submit(site, "c", "sub/cat", 1, 100);
    submit(site, "b", "blue/bob", 1, 100);
    ASSERT_PROJECTED(site, "b c");
    ASSERT_DONE(site, try_move(site, "sub", NULL));
    ASSERT_PROJECTED(site, "c b");
    ck_assert_int_eq(standing_of(site, "red").jobs.pending, 0);
    site_free(site);
}

START_TEST(moved_user_takes_shares_and_jobs_but_not_usage)
{
    TestSite *site = site_create(8);
    change_node(site, "red/ann", (AccountEdit){.shares = amount_given(7)});
    add_usage(site, "red/ann", 500);
    submit(site, "a", "red/ann", 1, 100);
    ASSERT_DONE(site, try_move_user(site, "red/ann", "blue"));
    report(site, EVENT_START, "a");
    ck_assert_int_eq(deficit_of(site, "red"), 500);
    ck_assert_int_eq(deficit_of(site, "blue/ann"), 100);
    ck_assert_int_eq(standing_of(site, "blue/ann").account->spec.shares.value, 7);
    ck_assert_uint_eq(node_of(site, "red")->children.count, 0);
    site_free(site);
}

START_TEST(jobs_keep_nodes_in_place)
{
    TestSite *site = site_create(8);
    submit(site, "a", "red/ann", 1, 100);
    ASSERT_REFUSED(site, try_remove(site, "red", true), ERROR_FAILED_PRECONDITION);
    report(site, EVENT_START, "a");
    report(site, EVENT_SUSPEND, "a");
    ASSERT_REFUSED(site, try_move(site, "red", "blue"), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_move_user(site, "red/ann", "blue"), ERROR_FAILED_PRECONDITION);
    ASSERT_REFUSED(site, try_remove(site, "red/ann", false), ERROR_FAILED_PRECONDITION);
    ASSERT_CONTAINS(site->error.message, "1 running job;");
    report(site, EVENT_FINISH, "a");
    ASSERT_DONE(site, try_move(site, "red", "blue"));
    site_free(site);
}

START_TEST(depth_is_bounded)
{
    TestSite *site = site_create(8);
    ShortText deepest = {"red"};
    for (int depth = 2; depth <= PROJECT_DEPTH_MAX; depth++) {
        ShortText name = units_format("level%d", depth);
        add_project(site, name.text, deepest.text, NULL);
        deepest = name;
    }
    add_user(site, deepest.text, "cat");
    ASSERT_REFUSED(site,
                   tree_add(site->engine, ENTITY_PROJECT, "deeper", node_of(site, deepest.text),
                            &(AccountEdit){0}, &site->error),
                   ERROR_RESOURCE_EXHAUSTED);
    ASSERT_REFUSED(site, try_move(site, "red", "blue"), ERROR_RESOURCE_EXHAUSTED);
    ASSERT_DONE(site, try_move(site, "level2", "blue"));
    site_free(site);
}

static ShortText list_standings(TestSite *site, const ShareNode *top)
{
    Standings standings =
        standings_list(site->engine, site->partition->domain, &recovery_policy, top);
    ShortText list = {""};
    for (size_t i = 0; i < standings.count; i++) {
        const Standing *standing = &standings.items[i];
        list = units_format("%s%.*s%s%zu ", list.text, (int)standing->depth, "..",
                            standing->account->node->entity.name, standing->rank);
    }
    ARRAY_FREE(standings);
    return list;
}

START_TEST(standings_list_siblings_by_rank_then_name)
{
    TestSite *site = site_create(8);
    add_project(site, "aqua", NULL, "0");
    add_user(site, "blue", "cat");
    add_usage(site, "blue/bob", 1);
    ShortText all = list_standings(site, NULL);
    ck_assert_str_eq(all.text, "aqua1 red1 .ann1 blue3 .cat1 .bob2 ");
    ShortText part = list_standings(site, node_of(site, "blue"));
    ck_assert_str_eq(part.text, "blue3 .cat1 .bob2 ");
    site_free(site);
}

Suite *tree_suite(void)
{
    const TTest *tests[] = {
        removed_user,
        removed_project_goes_on_recovering,
        partial_edit,
        past_usage_stays_behind_when_a_project_moves,
        pending_jobs_follow_a_moved_project,
        moved_user_takes_shares_and_jobs_but_not_usage,
        jobs_keep_nodes_in_place,
        depth_is_bounded,
        standings_list_siblings_by_rank_then_name,
    };
    return suite_of("tree", tests, COUNT_OF(tests));
}
