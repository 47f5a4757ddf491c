/* Whoever follows a piece of advice, or submits a job within a slot, is started by the naive
 * planner. That holds in pools and on nodes. */
#include "lib/engine/analysis/explanation.h"
#include "lib/engine/analysis/slots.h"
#include "tests/unit/properties/scenario.h"
#include "tests/unit/suites.h"

enum {
    ROUNDS = 25,
    JOBS_EXPLAINED = 4, /* in each round */
};

typedef struct {
    Scenario scenario;
    TestSite *site;
    int seed;
    int round;
    int followed;
} Case;

#define REQUIRE(test, condition)                                                                   \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            ck_abort_msg("seed %d, round %d: %s", (test)->seed, (test)->round, #condition);        \
        }                                                                                          \
    } while (0)

/* Probes take serial numbers too. */
static void add_stopwatches(Case *test)
{
    while ((int64_t)test->scenario.stopwatches.count <=
           engine_site(test->site->engine)->last_serial) {
        ARRAY_PUSH(test->scenario.stopwatches, (Stopwatch){0});
    }
}

static bool naive_planner_starts(Case *test, const Job *job)
{
    Engine *engine = test->site->engine;
    add_stopwatches(test);
    engine_refresh(engine);
    NaivePlan plan = naive_plan(engine, job->partition, test->scenario.stopwatches.items, false);
    bool starts = false;
    for (size_t i = 0; i < plan.count; i++) {
        starts = starts || (plan.items[i].job == job && action_starts(plan.items[i].action));
    }
    naive_plan_free(&plan);
    return starts;
}

static char *copy_or_none(const char *text)
{
    return memory_copy_text(text_is_given(text) ? text : "none");
}

/* It owns its texts and lists, since a change may free the job's requirements. */
static JobEdit edit_back_to(const Job *job)
{
    const Requirements *wanted = requirements_or_none(job->requirements);
    JobEdit edit = {
        .partition = job->partition->entity.name,
        .job_class = job->job_class->entity.name,
        .time_limit = amount_given(job->has_own_limit ? job->shape.time_limit : 0),
        .priority = amount_given(job->priority),
        .not_before = amount_given(job->not_before),
        .resources = resource_list_copy(&wanted->resources),
        .features = copy_or_none(wanted->features),
        .nodes = copy_or_none(wanted->nodes),
        .excluded_nodes = copy_or_none(wanted->excluded_nodes),
        .exclusive = amount_given(wanted->exclusive),
    };
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        edit.size[i] = amount_given(job->shape.size.of[i]);
    }
    return edit;
}

/* By events, as a resource manager would report them. The job is then put back. */
static bool starts_after(Case *test, const Job *job, const Remedy *remedy)
{
    TestSite *site = test->site;
    JobEvent back = {EVENT_CHANGE, .id = job->id, .is_already_accepted = true,
                     .edit = edit_back_to(job)};
    NamedAmount gpus;
    change_job(site, job->id, remedy_edit(remedy, &gpus));
    if (remedy->releases) {
        report(site, EVENT_RELEASE, job->id);
    }
    bool starts = naive_planner_starts(test, job);
    if (remedy->releases) {
        report(site, EVENT_HOLD, job->id);
    }
    apply_event(site, back);
    job_edit_free(&back.edit);
    free((char *)back.edit.features);
    free((char *)back.edit.nodes);
    free((char *)back.edit.excluded_nodes);
    return starts;
}

/* Whether a smaller job never has a later turn. */
static bool is_monotonic(const Partition *partition)
{
    const Settings *settings = &partition->settings;
    return !settings_appraise_jobs(settings) &&
           !(settings->learns_durations && settings_backfill_by_length(settings));
}

static void follow_advice(Case *test, const Job *job, Remedy remedy)
{
    REQUIRE(test, starts_after(test, job, &remedy));
    test->followed++;
    OptionalAmount *cuts[] = {&remedy.edit.time_limit, &remedy.edit.size[RESOURCE_CORES]};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        if (cuts[i]->given && is_monotonic(job->partition) && test->scenario.node_count == 0) {
            cuts[i]->value++;
            REQUIRE(test, !starts_after(test, job, &remedy));
            cuts[i]->value--;
        }
    }
}

static void check_leads(const Case *test, const Explanation *explanation)
{
    const Decision *decision = &explanation->planned.decision;
    int64_t ahead = explanation->blocked_ahead;
    for (size_t i = 0; i < explanation->leads.count; i++) {
        const Lead *lead = &explanation->leads.items[i];
        ahead += lead->job_count;
        /* It is also what is left when no other key fits. */
        REQUIRE(test, lead->key != KEY_NET_LOST_VALUE ||
                          settings_appraise_jobs(&decision->job->partition->settings));
        REQUIRE(test, lead->key != KEY_NO_SHARES ||
                          decision->job->partition->settings.policy == &recovery_policy);
        REQUIRE(test, lead->key != KEY_VALUE || lead->rival.is_padding ||
                          lead->margin == lead->own.share.deficit - lead->rival.share.deficit);
    }
    REQUIRE(test, decision->action == ACTION_BLOCKED || ahead == explanation->planned.position - 1);
}

static void check_obstacle(const Case *test, const Explanation *explanation)
{
    const Decision *decision = &explanation->planned.decision;
    const Decision *obstacle = &explanation->obstacle.decision;
    if (decision->reason == REASON_RESERVATION) {
        REQUIRE(test, obstacle->action == ACTION_RESERVED);
        REQUIRE(test, obstacle->start_time <
                          engine_now(test->site->engine) + decision->job->shape.time_limit);
    }
    REQUIRE(test, decision->reason != REASON_BOOKING || decision->booking != NULL);
    REQUIRE(test, decision->reason != REASON_BACKFILL_OFF || obstacle->job != NULL);
}

/* The planner says that too little is free, so the figures must say so too. */
static void check_shortage(const Case *test, const Explanation *explanation)
{
    const Decision *decision = &explanation->planned.decision;
    const Shortage *shortage = &explanation->shortage;
    bool is_on_nodes = partition_has_nodes(decision->job->partition);
    if (is_on_nodes &&
        (decision->reason == REASON_TOO_LARGE || decision->reason == REASON_UNAVAILABLE)) {
        REQUIRE(test, text_starts_with(reason_describe(decision).text, "needs "));
    }
    if (shortage->request == NULL) {
        REQUIRE(test, !is_on_nodes || decision->reason != REASON_RESOURCES);
        return;
    }
    REQUIRE(test, text_starts_with(shortage_describe(shortage).text, "It needs "));
    REQUIRE(test, shortage->pooled != NULL ? shortage->total < shortage->needed
                                           : shortage->room < shortage->request->units.count);
    const Node *node = shortage->fullest;
    if (node != NULL && resource_name_common(shortage->resource) != RESOURCE_MEMORY) {
        ResourceSet used = node_in_use(node);
        int64_t capacity = resource_set_total(&node->kind->spec.capacity, shortage->resource);
        REQUIRE(test, node->state == NODE_UP && shortage->most <= capacity);
        REQUIRE(test,
                resource_name_common(shortage->resource) == RESOURCE_COUNT ||
                    shortage->most <= capacity - resource_set_total(&used, shortage->resource));
        resource_list_free(&used.named);
    }
}

/* The types are copied first, since following one piece may free the job's requirements. */
static void follow_all_advice(Case *test, const Job *job, const AdviceList *advice)
{
    Sentence *types = memory_new(advice->count + 1, sizeof(*types));
    for (size_t i = 0; i < advice->count; i++) {
        const char *type = advice->items[i].remedy.gpu_type;
        types[i] = sentence_format("%s", type != NULL ? type : "");
    }
    for (size_t i = 0; i < advice->count; i++) {
        Remedy remedy = advice->items[i].remedy;
        remedy.gpu_type = remedy.gpu_type != NULL ? types[i].text : NULL;
        follow_advice(test, job, remedy);
    }
    free(types);
}

static void explain(Case *test, Job *job)
{
    TestSite *site = test->site;
    char *queue = memory_copy_text(plan_of(site, PLAN_QUEUE));
    Explanation explanation = explanation_of(site->engine, engine_planner(site->engine), job);
    site_commit(site);
    REQUIRE(test, strcmp(queue, plan_of(site, PLAN_QUEUE)) == 0);
    check_leads(test, &explanation);
    check_obstacle(test, &explanation);
    check_shortage(test, &explanation);
    follow_all_advice(test, job, &explanation.advice);
    if (explanation.advice.count == 0 && !action_starts(explanation.planned.decision.action) &&
        requirements_or_none(job->requirements)->resources.count == 0) {
        Remedy least = {.edit.time_limit = amount_given(1), .releases = job->held};
        least.edit.size[RESOURCE_CORES] = amount_given(1);
        REQUIRE(test, !starts_after(test, job, &least));
    }
    explanation_free(&explanation);
    free(queue);
}

static void explain_some(Case *test)
{
    JobList pending = {0};
    for (Job *job = test->site->partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job->state == JOB_PENDING) {
            ARRAY_PUSH(pending, job);
        }
    }
    for (int i = 0; i < JOBS_EXPLAINED && pending.count > 0; i++) {
        explain(test, pending.items[random_index(&test->scenario.random, pending.count)]);
    }
    ARRAY_FREE(pending);
}

static bool new_job_starts(Case *test, const SlotQuery *query, Slot slot)
{
    Shape shape = slot.shape;
    NamedAmount gpus = {(char *)slot.gpu_type, shape.size.of[RESOURCE_GPUS]};
    ShortText id = units_format("new%zu", test->scenario.stopwatches.count);
    JobEvent event = {
        EVENT_SUBMIT,
        .id = id.text,
        .submit_time = amount_given(engine_now(test->site->engine)),
        .project = query->membership->parent->entity.name,
        .user = query->membership->entity.name,
        .edit = {query->partition->entity.name, .job_class = query->job_class->entity.name},
    };
    event.edit.resources = (ResourceList){.items = &gpus, .count = slot.gpu_type != NULL};
    event.edit.time_limit = amount_given(shape.time_limit);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        event.edit.size[i] = amount_given(shape.size.of[i]);
    }
    apply_event(test->site, event);
    bool starts = naive_planner_starts(test, job_of(test->site, id.text));
    report(test->site, EVENT_CANCEL, id.text);
    return starts;
}

/* A spread job keeps the size of its units, and any other job keeps all but its cores. */
static Slot pick_within(Random *random, Slot slot)
{
    int64_t *size = slot.shape.size.of;
    slot.shape.time_limit = random_between(random, 1, slot.shape.time_limit);
    int64_t units =
        size[RESOURCE_GPUS] > 0 && slot.is_spread ? size[RESOURCE_GPUS] : size[RESOURCE_CORES];
    int64_t kept = random_between(random, 1, units);
    for (int i = 0; i < (slot.is_spread ? RESOURCE_COUNT : 1); i++) {
        size[i] = amount_max(size[i] / units * kept, i == RESOURCE_CORES);
    }
    return slot;
}

static void fill_slots(Case *test, const SlotQuery *query, Slots *slots)
{
    add_stopwatches(test);
    ARRAY_FOREACH(const Slot, slot, *slots) {
        REQUIRE(test, new_job_starts(test, query, *slot));
        test->followed++;
        Slot smaller = pick_within(&test->scenario.random, *slot);
        REQUIRE(test, !is_monotonic(query->partition) || new_job_starts(test, query, smaller));
    }
    ARRAY_FREE(*slots);
}

static void try_slots(Case *test)
{
    Scenario *scenario = &test->scenario;
    TestSite *site = test->site;
    Engine *engine = site->engine;
    const ShareNodeList *members = &scenario->memberships;
    Partition *partition =
        scenario->node_count > 0 ? scenario_partition(scenario) : site->partition;
    SlotQuery query = {
        partition,
        name_find_present(&engine_site(engine)->classes.names, scenario_class_name(scenario)),
        .membership = members->items[random_index(&scenario->random, members->count)]};
    Slots slots;
    engine_refresh(engine);
    bool is_eligible =
        slots_of_member(engine, engine_planner(site->engine), &query, &slots, &site->error);
    site_commit(site);
    if (is_eligible && slots.count == 0 && !settings_appraise_jobs(&partition->settings)) {
        add_stopwatches(test);
        Shape least = {.size.of[RESOURCE_CORES] = 1, .time_limit = 1};
        REQUIRE(test, !new_job_starts(test, &query, (Slot){.shape = least}));
    }
    fill_slots(test, &query, &slots);
    if (is_eligible && query.membership->applied_limits->count == 0 &&
        !settings_appraise_jobs(&partition->settings)) {
        slots = slots_of_anybody(engine, engine_planner(site->engine), &query);
        fill_slots(test, &query, &slots);
    }
}

static void follow_answers(Scenario created, int seed)
{
    Case test = {created, .seed = seed};
    Scenario *scenario = &test.scenario;
    test.site = scenario->site;
    for (; test.round < ROUNDS || (test.followed == 0 && test.round < 10 * ROUNDS); test.round++) {
        scenario_repeat(scenario, 4, scenario_submit);
        scenario_repeat(scenario, 2, scenario_start_offers);
        explain_some(&test);
        try_slots(&test);
        scenario_repeat(scenario, 2, scenario_advance);
        scenario_repeat(scenario, 4, scenario_report);
        scenario_repeat(scenario, 1, scenario_change_site);
        scenario_repeat(scenario, seed % 2 == 1 ? 2 : 0, scenario_enforce);
    }
    ck_assert_int_gt(test.followed, 0);
    scenario_free(scenario);
}

START_TEST(advice_and_slots_lead_to_a_start)
{
    follow_answers(scenario_create(_i, false), _i);
}

START_TEST(advice_and_slots_lead_to_a_start_on_nodes)
{
    follow_answers(scenario_create_on_nodes(_i, 3 + _i % 8), _i);
}

Suite *advice_property_suite(void)
{
    Suite *suite = suite_create("advice_property");
    suite_add_seeded(suite, advice_and_slots_lead_to_a_start, 60);
    suite_add_seeded(suite, advice_and_slots_lead_to_a_start_on_nodes, 30);
    return suite;
}
