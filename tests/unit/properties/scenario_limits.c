/* What an operator enforces in a scenario. Some of it is refused; plans must be right either way.
 */
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/limits.h"
#include "lib/engine/commands/partitions.h"
#include "tests/unit/properties/scenario.h"

static const ShareNode *pick_project_or_none(Scenario *scenario)
{
    const ShareNodeList *projects = &scenario->projects;
    size_t position = random_index(&scenario->random, projects->count);
    return random_one_in(&scenario->random, 4) ? NULL : projects->items[position];
}

static void try_limits(Scenario *scenario)
{
    static const char *const users[] = {"", "", "ann", "bob"};
    Random *random = &scenario->random;
    TestSite *site = scenario->site;
    LimitScope scope = {.project = pick_project_or_none(scenario)};
    scope.user = RANDOM_ITEM(random, users);
    scope.each_user = random_one_in(random, 4);
    if (random_one_in(random, 3)) {
        scope.job_class =
            name_find(&engine_site(site->engine)->classes.names, scenario_class_name(scenario));
    }
    LimitsEdit edit = {.suspended = amount_given(random_one_in(random, 12))};
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        int64_t most = kind == LIMIT_JOB_TIME
                           ? scenario_duration(scenario, 60)
                           : random_between(random, 0, kind == LIMIT_RUNNING_JOBS ? 4 : 16);
        edit.clears[kind] = true;
        edit.most[kind] =
            (OptionalAmount){kind != LIMIT_SUBMITTED_JOBS &&
                                 random_one_in(random, kind < LIMIT_KINDS_ON_TOTALS ? 3 : 8),
                             most};
    }
    if (random_one_in(random, 4)) {
        edit.start_time = amount_given(engine_now(site->engine) + scenario_duration(scenario, 10));
        edit.end_time = amount_given(edit.start_time.value + scenario_duration(scenario, 60));
    }
    limits_change(site->engine, scope, &edit, &site->error);
}

/* Books whole nodes by name or by count, or the amounts that a job might ask. */
static void try_booking_on_machine(Scenario *scenario, Booking booking)
{
    Random *random = &scenario->random;
    TestSite *site = scenario->site;
    JobEdit request = {.partition = booking.partition->entity.name};
    scenario_pick_request(scenario, &request);
    ShortText names = scenario_node_names(scenario, 1 + scenario->node_count / 3);
    Requirements requirements = {0};
    int64_t roll = partition_has_nodes(booking.partition) ? random_between(random, 0, 4) : 4;
    if (roll == 0 || roll == 2) {
        requirements.nodes = names.text;
    }
    if (roll == 1) {
        booking.size.of[RESOURCE_NODES] = random_between(random, 1, 3);
    } else if (roll > 1) {
        requirements.resources = request.resources;
        for (int i = 0; i < RESOURCE_COUNT; i++) {
            booking.size.of[i] = request.size[i].value;
        }
    }
    booking_add_with(site->engine, booking, &requirements, &site->error);
    resource_list_free(&request.resources);
}

static void try_booking(Scenario *scenario)
{
    Random *random = &scenario->random;
    Engine *engine = scenario->site->engine;
    Booking booking = {.author = "", .reason = "", .project = pick_project_or_none(scenario)};
    booking.partition = scenario_partition(scenario);
    booking.is_whole = random_one_in(random, 5);
    booking.span.from =
        engine_now(engine) + scenario_duration(scenario, 40) - 10 * scenario->time_step;
    booking.span.until = booking.span.from + scenario_duration(scenario, 80);
    if (scenario->node_count > 0 && !booking.is_whole) {
        try_booking_on_machine(scenario, booking);
        return;
    }
    for (int i = 0; i < scenario->resource_count; i++) {
        booking.size.of[i] = random_between(random, 0, booking.partition->spec.capacity.of[i] / 2);
    }
    booking_add(engine, booking, &scenario->site->error);
}

static void toggle_expedited(Scenario *scenario)
{
    TestSite *site = scenario->site;
    for (Job *job = site->partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (random_one_in(&scenario->random, 8)) {
            job_set_expedited(site->engine, job, !job->expedited);
        }
    }
}

void scenario_enforce(Scenario *scenario)
{
    TestSite *site = scenario->site;
    int64_t roll = random_between(&scenario->random, 0, 7);
    if (roll < 2) {
        try_limits(scenario);
    } else if (roll < 6) {
        try_booking(scenario);
    } else if (roll == 6) {
        booking_remove(site->engine, engine_site(site->engine)->last_booking_id, &site->error);
    } else {
        toggle_expedited(scenario);
    }
    site_commit(site);
}
