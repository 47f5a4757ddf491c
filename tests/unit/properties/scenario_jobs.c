/* The resource manager's part of a scenario, and the clock's. */
#include <inttypes.h>

#include "tests/unit/properties/scenario.h"

static void pick_size(Scenario *scenario, JobEdit *edit)
{
    Random *random = &scenario->random;
    int64_t most = random_one_in(random, 4) ? 24 : 6;
    edit->size[RESOURCE_CORES] = amount_given(random_between(random, 1, most));
    for (int i = RESOURCE_CORES + 1; i < scenario->resource_count; i++) {
        int64_t amount = random_one_in(random, 3) ? 0 : random_between(random, 1, most);
        edit->size[i] = amount_given(amount);
    }
}

static ManagerWait *manager_wait_of(const char *reason)
{
    ManagerWait *wait = memory_new(1, sizeof(*wait) + strlen(reason) + 1);
    memcpy(wait->reason, reason, strlen(reason));
    return wait;
}

/* apply_with_expectations frees what the result owns. */
static JobEdit pick_job(Scenario *scenario)
{
    Random *random = &scenario->random;
    JobEdit edit = {.job_class = scenario_class_name(scenario)};
    edit.partition = scenario_partition_name(scenario);
    if (scenario->node_count > 0) {
        scenario_pick_request(scenario, &edit);
        edit.sets_manager_wait = true;
        edit.manager_wait = random_one_in(random, 20) ? manager_wait_of("Dependency") : NULL;
    } else {
        pick_size(scenario, &edit);
    }
    edit.time_limit = amount_given(random_one_in(random, 15) ? 0 : scenario_duration(scenario, 20));
    if (random_one_in(random, 3)) {
        edit.priority = amount_given(random_between(random, 0, 3) * PRIORITY_MAX / 3);
    }
    if (random_one_in(random, 10)) {
        edit.not_before =
            amount_given(engine_now(scenario->site->engine) + scenario_duration(scenario, 9));
    }
    if (random_one_in(random, 8)) {
        edit.work_done = amount_given(scenario_duration(scenario, 10));
    }
    return edit;
}

/* Gives some jobs a value curve, and some a duration. */
static void apply_with_expectations(Scenario *scenario, JobEvent event)
{
    Random *random = &scenario->random;
    int64_t weight = random_between(random, 1, 5);
    int64_t early = scenario_duration(scenario, 12);
    int64_t late = early + scenario_duration(scenario, 20);
    const ShortText values[] = {
        units_format("%" PRId64 "*deadline:%" PRId64, weight, late),
        units_format("%" PRId64 ":%" PRId64 ",%" PRId64 ":-1", early, weight, late),
    };
    const ShortText durations[] = {
        units_format("fixed:%" PRId64, early),
        units_format("histogram:%" PRId64 "=%" PRId64 ",%" PRId64 "=1", early, weight, late),
    };
    const char *value = random_one_in(random, 2) ? RANDOM_ITEM(random, values).text : NULL;
    const char *duration = random_one_in(random, 3) ? RANDOM_ITEM(random, durations).text : NULL;
    /* Jobs on nodes may ask for what does not exist, and a change may contradict what stays. */
    event.is_already_accepted = scenario->node_count > 0;
    bool may_be_refused = scenario->node_count > 0 && event.kind == EVENT_CHANGE;
    if (!try_valued(scenario->site, event, value, duration) && !may_be_refused) {
        ck_abort_msg("an event was refused: %s", scenario->site->error.message);
    }
    resource_list_free(&event.edit.resources);
    free(event.edit.manager_wait);
}

void scenario_submit(Scenario *scenario)
{
    Random *random = &scenario->random;
    int64_t now = engine_now(scenario->site->engine);
    int64_t delay = random_one_in(random, 5) ? scenario_duration(scenario, 10) : 0;
    size_t owners =
        scenario->is_deep && !random_one_in(random, 10) ? 1 : scenario->memberships.count;
    const ShareNode *membership = scenario->memberships.items[random_index(random, owners)];
    ShortText id = units_format("j%zu", scenario->stopwatches.count);
    JobEvent event = {
        .kind = EVENT_SUBMIT,
        .id = id.text,
        .submit_time = amount_given(now - delay),
        .project = membership->parent->entity.name,
        .user = membership->entity.name,
        .held = random_one_in(random, 15),
    };
    event.edit = pick_job(scenario);
    bool has_manager_wait = event.edit.manager_wait != NULL;
    apply_with_expectations(scenario, event);

    bool has_waited = !event.held && !has_manager_wait && !event.edit.not_before.given;
    ARRAY_PUSH(scenario->stopwatches, (Stopwatch){.waited = has_waited ? delay : 0});
}

static JobList list_jobs(const Scenario *scenario, bool started)
{
    JobList jobs = {0};
    for (Job *job = scenario->site->partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job_is_started(job) == started) {
            ARRAY_PUSH(jobs, job);
        }
    }
    return jobs;
}

static void report_for(Scenario *scenario, const Job *job)
{
    static const EventKind when_pending[] = {EVENT_CANCEL, EVENT_HOLD,   EVENT_RELEASE,
                                             EVENT_CHANGE, EVENT_CHANGE, EVENT_START};
    static const EventKind when_started[] = {EVENT_FINISH,  EVENT_FINISH, EVENT_FINISH,
                                             EVENT_SUSPEND, EVENT_RESUME, EVENT_REQUEUE,
                                             EVENT_CHANGE,  EVENT_HOLD,   EVENT_CANCEL};
    Random *random = &scenario->random;
    ShortText id = units_format("%s", job->id);
    JobEvent event = {.id = id.text, .edit = pick_job(scenario)};
    if (job_is_started(job)) {
        event.kind = RANDOM_ITEM(random, when_started);
        event.edit.partition = NULL;
    } else {
        event.kind = RANDOM_ITEM(random, when_pending);
    }
    ShortText nodes;
    if (event.kind == EVENT_START && partition_has_nodes(job->partition) &&
        random_one_in(random, 2)) {
        nodes = scenario_node_names(scenario, 3);
        event.nodes = nodes.text;
    }
    if (event.kind == EVENT_REQUEUE) {
        scenario->stopwatches.items[job->serial].ran = 0;
    }
    apply_with_expectations(scenario, event);
}

void scenario_report(Scenario *scenario)
{
    JobList jobs = list_jobs(scenario, !random_one_in(&scenario->random, 3));
    if (jobs.count > 0) {
        report_for(scenario, jobs.items[random_index(&scenario->random, jobs.count)]);
    }
    ARRAY_FREE(jobs);
}

void scenario_start_offers(Scenario *scenario)
{
    TestSite *site = scenario->site;
    ARRAY(const Job *) offers = {0};
    Decision decision;
    engine_refresh(site->engine);
    plan_begin_together(engine_planner(site->engine), engine_site(site->engine), site->partition);
    while (plan_next(engine_planner(site->engine), &decision)) {
        if (decision.action != ACTION_RESERVED && random_one_in(&scenario->random, 2)) {
            ARRAY_PUSH(offers, decision.job);
        }
    }
    for (size_t i = 0; i < offers.count; i++) {
        report(site, EVENT_START, offers.items[i]->id);
    }
    ARRAY_FREE(offers);
}

void scenario_advance(Scenario *scenario)
{
    TestSite *site = scenario->site;
    int64_t from = engine_now(site->engine);
    int64_t until = from + scenario_duration(scenario, 4);
    for (const Job *job = site->partition->cluster->jobs.first; job != NULL; job = job->next) {
        Stopwatch *stopwatch = &scenario->stopwatches.items[job->serial];
        if (job->state == JOB_RUNNING) {
            stopwatch->ran += until - from;
        } else if (job->state == JOB_PENDING && !job->held && job->manager_wait == NULL &&
                   job->not_before < until) {
            stopwatch->waited += until - amount_max(from, job->not_before);
        }
    }
    advance_to(site, until);
}

void scenario_repeat(Scenario *scenario, int64_t most, void (*happening)(Scenario *))
{
    for (int64_t left = random_between(&scenario->random, 0, most); left > 0; left--) {
        happening(scenario);
    }
}
