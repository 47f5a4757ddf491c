/* Values and usage are exact: they match a model that adds up fractions second by second. */
#include <inttypes.h>

#include "tests/unit/suites.h"
#include "tests/unit/support/jobs.h"
#include "tests/unit/support/random.h"

enum {
    PARTS = 27720, /* of a core-second: a multiple of every denominator up to 12 */
    JOB_SLOTS = 4,
    MAXIMUM = 2000, /* low, so that values go below zero */
};

enum {
    TOP,
    SUB,
    TOP_USER,
    SUB_USER,
    NODE_COUNT,
    NO_PARENT = -1,
};

static const char *const paths[NODE_COUNT] = {"top", "sub", "top/ann", "sub/bob"};
static const int parents[NODE_COUNT] = {NO_PARENT, TOP, TOP, SUB};

typedef struct {
    ShortText id;
    JobState state;
    int owner;
    int64_t cores;
    int64_t limit;
    int64_t ran;
} ModelJob;

typedef struct {
    TestSite *site;
    Random random;
    int64_t values[NODE_COUNT]; /* in parts */
    int64_t rates[NODE_COUNT];  /* likewise */
    int64_t usage[NODE_COUNT];
    ModelJob jobs[JOB_SLOTS];
    int job_count;
} Model;

static void raise_value(Model *model, int node, int64_t parts)
{
    model->values[node] = amount_min(model->values[node] + parts, (int64_t)MAXIMUM * PARTS);
}

static void charge(Model *model, int owner, int64_t amount, int64_t usage)
{
    for (int node = owner; node != NO_PARENT; node = parents[node]) {
        raise_value(model, node, -amount * PARTS);
        model->usage[node] += usage;
    }
}

static int64_t whole_part(int64_t parts)
{
    return parts / PARTS - (parts % PARTS < 0);
}

static void pass_one_second(Model *model)
{
    for (int node = 0; node < NODE_COUNT; node++) {
        raise_value(model, node, model->rates[node]);
    }
    for (ModelJob *job = model->jobs; job < model->jobs + JOB_SLOTS; job++) {
        if (job->state == JOB_RUNNING) {
            job->ran++;
            charge(model, job->owner, 0, job->cores);
        }
    }
}

/* The engine takes in one step what the model takes in many. */
static void pass_time(Model *model)
{
    int64_t most = random_one_in(&model->random, 10) ? 1500 : 30;
    int64_t seconds = random_between(&model->random, 1, most);
    advance_to(model->site, engine_now(model->site->engine) + seconds);
    for (; seconds > 0; seconds--) {
        pass_one_second(model);
    }
}

/* A new rate drops the carried fraction. It lasts a while, since one that is undone within the
 * second need not. */
static void change_rate(Model *model, int project)
{
    int64_t numerator = random_between(&model->random, 0, 90);
    int64_t denominator = random_between(&model->random, 1, 12);
    ShortText rate = units_format("%" PRId64 "/%" PRId64, numerator, denominator);
    set_rate(model->site, paths[project], rate.text);

    int64_t parts = numerator * PARTS / denominator;
    const int nodes[] = {project, project == TOP ? TOP_USER : SUB_USER};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        if (model->rates[nodes[i]] != parts) {
            model->rates[nodes[i]] = parts;
            model->values[nodes[i]] = whole_part(model->values[nodes[i]]) * PARTS;
        }
    }
    pass_time(model);
}

static void start_job(Model *model, ModelJob *job)
{
    *job = (ModelJob){.id = units_format("j%d", model->job_count++), .state = JOB_RUNNING};
    job->owner = (int)random_between(&model->random, TOP_USER, SUB_USER);
    job->cores = random_between(&model->random, 1, 8);
    job->limit = random_between(&model->random, 1, 300);
    launch(model->site, job->id.text, paths[job->owner], job->cores, job->limit);
    charge(model, job->owner, job->cores * job->limit, 0);
}

static void move_job_on(Model *model, ModelJob *job)
{
    if (job->state != JOB_RUNNING && job->state != JOB_SUSPENDED) {
        start_job(model, job);
    } else if (random_one_in(&model->random, 4)) {
        int64_t limit = random_between(&model->random, 1, 300);
        change_job(model->site, job->id.text, (JobEdit){.time_limit = amount_given(limit)});
        charge(model, job->owner, job->cores * (limit - job->limit), 0);
        job->limit = limit;
    } else if (random_one_in(&model->random, 3)) {
        bool suspends = job->state == JOB_RUNNING;
        report(model->site, suspends ? EVENT_SUSPEND : EVENT_RESUME, job->id.text);
        job->state = suspends ? JOB_SUSPENDED : JOB_RUNNING;
    } else {
        report(model->site, EVENT_FINISH, job->id.text);
        charge(model, job->owner, job->cores * (job->ran - job->limit), 0);
        job->state = JOB_FINISHED;
    }
}

static void take_a_step(Model *model)
{
    int64_t roll = random_between(&model->random, 1, 20);
    if (roll == 1) {
        change_rate(model, (int)random_between(&model->random, TOP, SUB));
    } else if (roll == 2) {
        int64_t amount = random_between(&model->random, 1, 500);
        add_usage(model->site, paths[SUB_USER], amount);
        charge(model, SUB_USER, amount, amount);
    } else if (roll <= 10) {
        move_job_on(model, &model->jobs[random_index(&model->random, JOB_SLOTS)]);
    } else {
        pass_time(model);
    }
}

static void compare_nodes(const Model *model, int seed, int step)
{
    for (int node = 0; node < NODE_COUNT; node++) {
        Standing actual = standing_of(model->site, paths[node]);
        int64_t value = whole_part(model->values[node]);
        if (actual.value != value || actual.usage != model->usage[node]) {
            ck_abort_msg("seed %d, step %d, %s: expected value %" PRId64 " and usage %" PRId64
                         ", got %" PRId64 " and %" PRId64,
                         seed, step, paths[node], value, model->usage[node], actual.value,
                         actual.usage);
        }
    }
}

START_TEST(values_match_a_model_of_every_second)
{
    Model model = {.site = site_create_empty(64), .random = {(uint64_t)_i}};
    set_setting(model.site, "recovery.maximum", units_format("%d", MAXIMUM).text);
    add_project(model.site, "top", NULL, "0");
    add_project(model.site, "sub", "top", "0");
    add_user(model.site, "top", "ann");
    add_user(model.site, "sub", "bob");
    for (int node = 0; node < NODE_COUNT; node++) {
        model.values[node] = (int64_t)MAXIMUM * PARTS;
    }
    change_rate(&model, TOP);
    change_rate(&model, SUB);
    for (int step = 0; step < 400; step++) {
        take_a_step(&model);
        compare_nodes(&model, _i, step);
    }
    site_free(model.site);
}

Suite *value_property_suite(void)
{
    Suite *suite = suite_create("value_property");
    suite_add_seeded(suite, values_match_a_model_of_every_second, 40);
    return suite;
}
