/* Partitions that share nodes, in cases that are small enough to follow by eye. */
#include "lib/engine/commands/limits.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/nodes.h"

/* "main" and "other" share the node c1, which has 4 cores. "other" has that setting. */
static TestSite *create_site(const char *key, const char *value)
{
    static const char *const both[] = {"main", "other"};
    TestSite *site = site_create_on_nodes();
    Partition *other = add_partition(site, "other", (PartitionLocation){0}, 0);
    PartitionEdit edit = {.settings = &(SettingEdit){key, value}, .setting_count = 1};
    ASSERT_DONE(site, partition_change(site->engine, other, &edit, &site->error));
    NodeEdit node = {"c1", {amount_given(4)}, .partitions = both, .partition_count = 2};
    ASSERT_DONE(site, try_nodes(site, NODES_ADD, node));
    return site;
}

static void use_partition(TestSite *site, const char *name)
{
    site->partition = name_find(&engine_site(site->engine)->partitions.names, name);
}

START_TEST(a_blocked_head_does_not_cost_its_partition_a_turn)
{
    TestSite *site = create_site("order.policy", "fifo");
    submit(site, "early", "red/ann", 4, 100);
    use_partition(site, "other");
    submit(site, "rival", "blue/bob", 4, 100);
    use_partition(site, "main");
    JobEvent late = submission(site, "late", "red/ann", 4, 100);
    late.edit.priority = amount_given(PRIORITY_MAX);
    late.held = true;
    apply_event(site, late);
    ASSERT_OFFERS(site, "early:start");
    ASSERT_QUEUE(site, "late:blocked early:start");
    site_free(site);
}

START_TEST(a_partition_that_ignores_priorities_counts_the_default_one)
{
    TestSite *site = create_site("order.within_user", "llv");
    use_partition(site, "other");
    submit(site, "first", "red/ann", 4, 100);
    use_partition(site, "main");
    submit(site, "second", "red/ann", 4, 100);
    ASSERT_QUEUE(site, "second:reserved@100");
    site_free(site);
}

START_TEST(a_booking_lets_its_project_overtake_only_in_its_own_partition)
{
    TestSite *site = create_site("backfill.enabled", "false");
    add_nodes(site, "c2", "cores=4", NULL);
    Booking booking = {.partition = site->partition, .project = node_of(site, "blue")};
    booking.span = (Span){0, 1000};
    booking.author = booking.reason = "";
    ASSERT_DONE(site, booking_add_with(site->engine, booking, &(Requirements){.nodes = "c2"},
                                       &site->error));
    use_partition(site, "other");
    set_setting(site, "order.policy", "fifo");
    launch(site, "running", "red/ann", 2, 100);
    submit(site, "wide", "red/ann", 4, 100);
    submit(site, "short", "blue/bob", 1, 10);
    ASSERT_QUEUE(site, "wide:reserved@100 short:waiting");
    site_free(site);
}

START_TEST(a_job_whose_whole_node_exceeds_a_limit_gets_no_reservation)
{
    TestSite *site = create_site("order.policy", "recovery");
    LimitsEdit limits = {.most[LIMIT_CORES] = amount_given(2)};
    LimitScope scope = {.project = node_of(site, "blue"), .user = ""};
    ASSERT_DONE(site, limits_change(site->engine, scope, &limits, &site->error));
    launch(site, "running", "red/ann", 2, 100);
    for (int i = 1; i <= 2; i++) {
        ShortText id = units_format("whole%d", i);
        JobEvent event = submission(site, id.text, "blue/bob", 1, 100);
        event.edit.exclusive = amount_given(1);
        apply_event(site, event);
    }
    submit(site, "wide", "red/ann", 4, 100);
    ASSERT_QUEUE(site, "whole1:blocked whole2:blocked wide:reserved@100");
    site_free(site);
}

Suite *shared_nodes_suite(void)
{
    const TTest *tests[] = {
        a_blocked_head_does_not_cost_its_partition_a_turn,
        a_partition_that_ignores_priorities_counts_the_default_one,
        a_booking_lets_its_project_overtake_only_in_its_own_partition,
        a_job_whose_whole_node_exceeds_a_limit_gets_no_reservation,
    };
    return suite_of("shared_nodes", tests, COUNT_OF(tests));
}
