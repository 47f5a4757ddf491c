/* Settings: their defaults, their values and who may set them. */
#include "lib/config/config.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/fairshare/policy.h"
#include "tests/unit/suites.h"
#include "tests/unit/support/site.h"

static bool try_edit(Overrides *overrides, SettingScope scope, const char *key, const char *value)
{
    Error error;
    return overrides_edit(overrides, scope, &(SettingEdit){key, value}, 1, &error);
}

START_TEST(defaults)
{
    Settings settings = settings_resolve(&(Overrides){0}, NULL);
    ck_assert_ptr_eq(settings.policy, &recovery_policy);
    ck_assert_int_eq(settings.max_wait, SETTING_OFF);
    ck_assert_int_eq(settings.reservations, 1);
    ck_assert_int_eq(settings.recovery_maximum, 1000000000000);
    ck_assert(settings.backfill_enabled);
    ck_assert(settings.backfill_order == BACKFILL_BY_POLICY && !settings.has_user_rate &&
              !settings.auto_create);
}

START_TEST(every_setting_can_be_assigned)
{
    const char *const assignments[CONFIG_SETTING_COUNT] = {
        "Order.Policy=FIFO",
        "order.max_wait=3d",
        "order.within_user=llv",
        "durations.learn=true",
        "llv.default_value=deadline:1d",
        "llv.horizon=max",
        "usage.half_life=1d",
        "backfill.enabled=no",
        "backfill.reservations=all",
        "backfill.order=shortest",
        "recovery.maximum=500",
        "recovery.user_rate=2.5",
        "tree.auto_create=on",
        "allocation.year_start=4",
        "allocation.time_zone=Asia/Tokyo",
        "allocation.when_exhausted=block",
        "allocation.yearly_reset=no",
        "jeopardy.small_project=12000000",
        "jeopardy.grace_months=0",
        "jeopardy.reserve=360",
        "jeopardy.reserve_months=10",
        "jeopardy.reward_basis=year",
        "jeopardy.annualize=months-elapsed",
        "access.privacy=yes",
        "network.listen=tls://0.0.0.0:7440",
        "tls.certificate=/etc/daemon.crt",
        "tls.key=/etc/daemon.key",
        "tls.client_ca=/etc/ca.crt",
        "munge.socket=/run/munge/munge.socket.2",
        "page.url=https://hpc.example.org/status",
        "page.proxy=page-proxy",
        "connections.total=10",
        "connections.per_user=2",
        "connections.idle_time=1h",
        "database.log_limit=1G",
        "etcd.endpoints=https://etcd1:2379, https://[::1]:2379",
        "etcd.prefix=/hpc/fairshared/",
        "etcd.ca=/etc/etcd-ca.crt",
        "etcd.certificate=/etc/etcd.crt",
        "etcd.key=/etc/etcd.key",
        "etcd.user=fairshared",
        "etcd.password_file=/etc/etcd.password",
        "etcd.compact=no",
        "group.member=ctl1",
        "group.address=tls://ctl1:7440",
        "group.lease_time=10s",
        "group.journal_limit=1G",
    };
    Overrides overrides = {0};
    Error error;
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        ck_assert_msg(config_assign_site(&overrides, assignments[i], &error), "%s", error.message);
    }
    Settings settings = settings_resolve(&overrides, NULL);
    ck_assert_ptr_eq(settings.policy, &fifo_policy);
    ck_assert_int_eq(settings.max_wait, 259200);
    ck_assert_int_eq(settings.reservations, RESERVATIONS_ALL);
    ck_assert_int_eq(settings.recovery_maximum, 500);
    ck_assert(settings.has_user_rate && fraction_equal(settings.user_rate, (Fraction){5, 2}));
    ck_assert(!settings.backfill_enabled && settings.backfill_order == BACKFILL_SHORTEST &&
              settings.auto_create);
    ck_assert_int_eq(settings.year_start, 4);
    ck_assert_str_eq(settings.time_zone, "Asia/Tokyo");
    ck_assert_int_eq(settings.when_exhausted, EXHAUSTED_BLOCK);
    ck_assert_int_eq(settings.small_project, 12000000 * HOUR);
    ck_assert_int_eq(settings.grace_months, 0);
    ck_assert_int_eq(settings.reserve, 360 * HOUR);
    ck_assert_int_eq(settings.reserve_months, 10);
    ck_assert(!settings.resets_at_year_start);
    ck_assert(settings.rewards_by_year && settings.annualizes_by_elapsed);
    overrides_clear(&overrides);
}

START_TEST(core_hours_are_written_as_in_commands)
{
    const char *const assignments[][2] = {
        {"jeopardy.reserve=1500000", "jeopardy.small_project=1.5"},
        {"jeopardy.reserve=1.5M", "jeopardy.small_project=1.500"},
        {"jeopardy.reserve=1,500,000", "jeopardy.small_project=0.0015k"},
    };
    for (size_t i = 0; i < COUNT_OF(assignments); i++) {
        Overrides overrides = {0};
        Error error;
        ck_assert_msg(config_assign_site(&overrides, assignments[i][0], &error) &&
                          config_assign_site(&overrides, assignments[i][1], &error),
                      "%s", error.message);
        Settings settings = settings_resolve(&overrides, NULL);
        ck_assert_int_eq(settings.reserve, 1500000 * HOUR);
        ck_assert_int_eq(settings.small_project, 3 * HOUR / 2);
        overrides_clear(&overrides);
    }
}

START_TEST(bad_assignment_names_the_cause)
{
    const char *const cases[][2] = {
        {"order.policy", "write KEY=VALUE"},
        {"order.policy=", "has no value"},
        {"order.polcy=fifo", "did you mean 'order.policy'?"},
        {"order.policy=best", "choose from recovery, relative"},
        {"order.max_wait=soon", "order.max_wait: 'soon' is not a length of time"},
        {"backfill.enabled=maybe", "neither true nor false"},
        {"backfill.reservations=-1", "neither a whole number nor all"},
        {"backfill.order=longest", "none of policy, shortest and smallest"},
        {"allocation.year_start=13", "from 1 to 12"},
        {"allocation.time_zone=Europe/Atlantis", "unknown time zone"},
        {"allocation.time_zone=Europe", "unknown time zone"},
        {"allocation.when_exhausted=stop", "none of last, block and ignore"},
        {"jeopardy.reserve=plenty", "write it like 1500, 0.5, 500k or 12M"},
        {"jeopardy.reserve_months=0", "from 1 to 12"},
        {"page.url=head.example.org", "neither https://HOST"},
        {"page.url=tls://head:7440", "neither https://HOST"},
        {"page.url=https:///status", "neither https://HOST"},
        {"page.url=https://head/#top", "neither https://HOST"},
        {"page.url=https://head/a b", "neither https://HOST"},
        {"page.url=http://head", "loopback only"},
        {"page.url=http://localhost.example.org", "loopback only"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        ck_assert_msg(!config_assign_site(&(Overrides){0}, cases[i][0], &error), "%s", cases[i][0]);
        ASSERT_CONTAINS(error.message, cases[i][1]);
    }
}

START_TEST(each_scope_sets_only_its_own)
{
    Overrides overrides = {0};
    ck_assert(try_edit(&overrides, SCOPE_PARTITION, "order.policy", "fifo"));
    ck_assert(try_edit(&overrides, SCOPE_DOMAIN, "recovery.maximum", "5"));
    ck_assert(!try_edit(&overrides, SCOPE_DOMAIN, "order.policy", "fifo"));
    ck_assert(!try_edit(&overrides, SCOPE_PARTITION, "recovery.maximum", "5"));
    ck_assert(!try_edit(&overrides, SCOPE_PARTITION, "tree.auto_create", "true"));
    overrides_clear(&overrides);
}

START_TEST(partition_overrides_the_site_until_it_inherits_again)
{
    TestSite *site = site_create(8);
    SettingEdit own = {"backfill.reservations", "7"};
    PartitionEdit edit = {.settings = &own, .setting_count = 1};
    change_partition(site, edit);
    set_setting(site, "backfill.reservations", "3");
    ck_assert_int_eq(site->partition->settings.reservations, 7);
    own.value = "";
    change_partition(site, edit);
    ck_assert_int_eq(site->partition->settings.reservations, 3);
    site_free(site);
}

START_TEST(edit_may_borrow_the_text_that_it_replaces)
{
    Overrides overrides = {0};
    ck_assert(try_edit(&overrides, SCOPE_SITE, setting_definitions[0].key, "fifo"));
    ck_assert(try_edit(&overrides, SCOPE_SITE, setting_definitions[0].key, overrides.values[0]));
    ck_assert_str_eq(overrides.values[0], "fifo");
    overrides_clear(&overrides);
}

Suite *settings_suite(void)
{
    const TTest *tests[] = {
        defaults,
        every_setting_can_be_assigned,
        core_hours_are_written_as_in_commands,
        bad_assignment_names_the_cause,
        each_scope_sets_only_its_own,
        partition_overrides_the_site_until_it_inherits_again,
        edit_may_borrow_the_text_that_it_replaces,
    };
    return suite_of("settings", tests, COUNT_OF(tests));
}
