/* Where the use of a busy machine settles when some leave their shares unused. */
#include "tests/unit/suites.h"
#include "tests/unit/support/history.h"
#include "tests/unit/support/jobs.h"

enum {
    CORES = 10,
    RUN_TIME = 600,
    WARM_UP_ROUNDS = 100,
    ROUNDS = 200,
    USERS_MAX = 5,
};

typedef struct {
    const char *path;
    double expected_part;
} User;

typedef struct {
    TestSite *site;
    const User *users;
    int starts[USERS_MAX];
} ConvergenceRun;

static void submit_for(ConvergenceRun *simulation, size_t user)
{
    ShortText id =
        units_format("%zu_%d", user, (int)engine_site(simulation->site->engine)->last_serial);
    submit(simulation->site, id.text, simulation->users[user].path, 1, RUN_TIME);
}

/* Fills the machine as the plan says, replaces what started, and lets it all run to its limit. */
static void run_round(ConvergenceRun *simulation)
{
    TestSite *site = simulation->site;
    ShortText ids[CORES];
    Decision decision;
    engine_refresh(site->engine);
    plan_begin(engine_planner(site->engine), engine_site(site->engine), site->partition,
               PLAN_OFFERS);
    for (size_t i = 0; i < CORES; i++) {
        if (!plan_next(engine_planner(site->engine), &decision) ||
            decision.action != ACTION_START) {
            ck_abort_msg("the plan leaves cores idle");
        }
        ids[i] = units_format("%s", decision.job->id);
    }
    for (size_t i = 0; i < CORES; i++) {
        size_t user = (size_t)(ids[i].text[0] - '0');
        report(site, EVENT_START, ids[i].text);
        simulation->starts[user]++;
        submit_for(simulation, user);
    }
    int64_t end = engine_now(site->engine) + RUN_TIME;
    for (size_t i = 0; i < CORES; i++) {
        report_at(site, end, EVENT_FINISH, ids[i].text);
    }
    /* Every submission would search it. */
    history_free(&site->history);
}

/* Frees the site. */
static void assert_settles(TestSite *site, const char *policy, const User *users, size_t count)
{
    ConvergenceRun simulation = {site, users, {0}};
    set_setting(site, "order.policy", policy);
    for (size_t i = 0; i < count * CORES; i++) {
        submit_for(&simulation, i % count);
    }
    for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        if (round == WARM_UP_ROUNDS) {
            memset(simulation.starts, 0, sizeof(simulation.starts));
        }
        run_round(&simulation);
    }
    for (size_t i = 0; i < count; i++) {
        double part = (double)simulation.starts[i] / (ROUNDS * CORES);
        ck_assert_double_eq_tol(part, users[i].expected_part, 0.002);
    }
    site_free(site);
}

static void add_shared_project(TestSite *site, const char *name, const char *parent, int64_t shares)
{
    add_project(site, name, parent, NULL);
    change_node(site, name, (AccountEdit){.shares = amount_given(shares)});
}

static void add_shared_user(TestSite *site, const char *project, const char *user, int64_t shares)
{
    add_user(site, project, user);
    change_node(site, units_format("%s/%s", project, user).text,
                (AccountEdit){.shares = amount_given(shares)});
}

static void assert_split(const char *policy, double part_of_small)
{
    TestSite *site = site_create_empty(CORES);
    add_shared_project(site, "idle", NULL, 50);
    add_shared_project(site, "small", NULL, 20);
    add_shared_project(site, "large", NULL, 30);
    add_user(site, "small", "u");
    add_user(site, "large", "u");
    const User users[] = {{"small/u", part_of_small}, {"large/u", 1 - part_of_small}};
    assert_settles(site, policy, users, COUNT_OF(users));
}

START_TEST(relative_hands_out_unused_share_in_proportion)
{
    assert_split("relative", 0.40);
}

START_TEST(absolute_and_recovery_hand_out_unused_share_in_equal_parts)
{
    assert_split("absolute", 0.45);
    assert_split("recovery", 0.45);
}

START_TEST(relative_is_proportional_at_each_of_three_levels)
{
    TestSite *site = site_create_empty(CORES);
    add_shared_project(site, "idle", NULL, 50);
    add_shared_user(site, "idle", "away", 1);
    add_shared_project(site, "a", NULL, 20);
    add_shared_project(site, "a_idle", "a", 6);
    add_shared_project(site, "a1", "a", 1);
    add_shared_user(site, "a1", "u", 1);
    add_shared_project(site, "a2", "a", 3);
    add_shared_user(site, "a2", "away", 7);
    add_shared_user(site, "a2", "u", 1);
    add_shared_user(site, "a2", "v", 2);
    add_shared_project(site, "b", NULL, 30);
    add_shared_user(site, "b", "away", 5);
    add_shared_user(site, "b", "u", 1);
    add_shared_project(site, "b1", "b", 4);
    add_shared_user(site, "b1", "away", 9);
    add_shared_user(site, "b1", "u", 1);
    const User users[] = {
        {"a1/u", 0.4 / 4}, {"a2/u", 0.4 * 3 / 4 / 3}, {"a2/v", 0.4 * 3 / 4 * 2 / 3},
        {"b/u", 0.6 / 5},  {"b1/u", 0.6 * 4 / 5},
    };
    assert_settles(site, "relative", users, COUNT_OF(users));
}

Suite *convergence_suite(void)
{
    const TTest *tests[] = {
        relative_hands_out_unused_share_in_proportion,
        absolute_and_recovery_hand_out_unused_share_in_equal_parts,
        relative_is_proportional_at_each_of_three_levels,
    };
    return suite_of("convergence", tests, COUNT_OF(tests));
}
