/* Queues that are hard on a planner, each on a site of its own. */
#include <inttypes.h>

#include "tests/benchmark/benchmark.h"

enum {
    ROUND_COUNT = 200,
    JOBS_PER_USER = 10,
    FREE_CORES = 64,
    LONG_LIMIT = 400 * SECONDS_PER_DAY,
    SHORT_LIMIT = 60,
    GPUS = 8,
    ONE_FREE_IN = 1000,
    GROUP_LEVELS = 8, /* above the projects and their users */
    BOOKING_COUNT = 100,
};

typedef Fairshare__V1__JobEvent Event;

static void give_to_one_user(BenchmarkSite *site, size_t place, Event *event)
{
    (void)site;
    (void)place;
    event->submit->project = "p0";
    event->submit->user = "u0";
}

static void give_to_many_users(BenchmarkSite *site, size_t place, Event *event)
{
    size_t user = place % (site->workload->pending_count / JOBS_PER_USER);
    ShortText project = units_format("p%zu", user % site->workload->project_count);
    event->submit->project = arena_copy_text(&site->arena, project.text);
    event->submit->user = arena_copy_text(&site->arena, units_format("u%zu", user).text);
}

static bool add_urgent_class(BenchmarkSite *site)
{
    return TELL(site->caller, add_class, "{'name': 'urgent', 'edit': {'tier': 1}}");
}

/* The first job waits for the whole machine. The narrow ones would delay it. */
static void make_narrow_or_wide(BenchmarkSite *site, size_t place, Event *event)
{
    Fairshare__V1__SubmitEvent *submit = event->submit;
    if (place == 0) {
        submit->job_class = "urgent";
        submit->size->cores = site->workload->trace.cores + FREE_CORES;
    } else if (place % 2 == 0) {
        submit->size->cores = 1 + submit->size->cores % FREE_CORES;
        submit->time_limit += LONG_LIMIT;
    } else {
        submit->size->cores = FREE_CORES + 1 + submit->size->cores % FREE_CORES;
        submit->time_limit = SHORT_LIMIT;
    }
}

static void let_last_fit(BenchmarkSite *site, size_t place, Event *event)
{
    make_narrow_or_wide(site, place, event);
    if (place + 1 == site->workload->pending_count) {
        event->submit->size->cores = 1;
        event->submit->time_limit = SHORT_LIMIT;
    }
}

static void take_all_but_one_gpu(Event *event)
{
    event->submit->size->gpus = GPUS - 1;
}

static void ask_for_two_gpus(BenchmarkSite *site, size_t place, Event *event)
{
    (void)site;
    (void)place;
    event->submit->size->cores = 1 + event->submit->size->cores % FREE_CORES;
    event->submit->size->gpus = 2;
}

static void hold_nearly_all(BenchmarkSite *site, size_t place, Event *event)
{
    (void)site;
    event->submit->held = place % ONE_FREE_IN != 0;
}

static bool allow_one_job_each(BenchmarkSite *site)
{
    return TELL(site->caller, set_limits,
                "{'scope': {'each_user': true}, 'most': {'running_jobs': 1}}");
}

static bool set_max_wait(BenchmarkSite *site)
{
    return site_set(site, "order.max_wait", "1h");
}

static void submit_days_ago(BenchmarkSite *site, size_t place, Event *event)
{
    if (place % ONE_FREE_IN != 0) {
        size_t seconds = SECONDS_PER_DAY * place / site->workload->pending_count;
        event->time = amount_min(site->now, site->now - 2 * SECONDS_PER_DAY + (int64_t)seconds);
    }
}

/* Group n is beneath group n / 2, and the projects are beneath the lowest. */
static bool deepen_tree(BenchmarkSite *site)
{
    size_t lowest_count = (size_t)1 << GROUP_LEVELS;
    bool is_going = true;
    for (size_t group = 2; is_going && group < 2 * lowest_count; group++) {
        is_going = TELL_AHEAD(site->caller, add_project, "{'name': 'g%zu', 'parent': '%s'}", group,
                              group < 4 ? "" : units_format("g%zu", group / 2).text);
    }
    for (size_t i = 0; is_going && i < site->workload->project_count; i++) {
        is_going = TELL_AHEAD(site->caller, move_project, "{'name': 'p%zu', 'parent': 'g%zu'}", i,
                              lowest_count + i % lowest_count);
    }
    return is_going && await_replies(site->caller);
}

static bool reserve_for_a_hundred(BenchmarkSite *site)
{
    return site_set(site, "backfill.reservations", "100");
}

/* An hour of every two, from tomorrow. */
static bool add_bookings(BenchmarkSite *site)
{
    bool is_going = true;
    for (int64_t i = 0; is_going && i < BOOKING_COUNT; i++) {
        int64_t start = site->now + SECONDS_PER_DAY + 2 * i * SECONDS_PER_HOUR;
        is_going = TELL(site->caller, add_booking,
                        "{'partition': '" PARTITION "', 'project': 'p%zu', 'size': {'cores': %d}, "
                        "'start_time': %" PRId64 ", 'end_time': %" PRId64 "}",
                        (size_t)i % site->workload->project_count, FREE_CORES, start,
                        start + SECONDS_PER_HOUR);
    }
    return is_going;
}

/* Half of the machine, from now on, for the group that has half of the projects. */
static bool book_half(BenchmarkSite *site)
{
    return TELL(site->caller, add_booking,
                "{'partition': '" PARTITION "', 'project': 'g2', 'size': {'cores': %" PRId64 "}, "
                "'start_time': %" PRId64 ", 'end_time': %" PRId64 "}",
                site->workload->trace.cores / 2, site->now, site->now + LONG_LIMIT);
}

typedef struct {
    const char *name;
    const char *title;
    Variation variation;
    bool is_still;
    int64_t offers; /* in each plan of a still queue */
} Load;

static const Load loads[] = {
    {"one-user", "one user owns every job", .variation = {.reshape = give_to_one_user}},
    {"many-users", "ten jobs to a user", .variation = {.reshape = give_to_many_users}},
    {"none-fits",
     "narrow long and wide short jobs, of which none fits",
     {FREE_CORES, .prepare = add_urgent_class, .reshape = make_narrow_or_wide},
     .is_still = true},
    {"gpus",
     "none fits for lack of GPUs alone",
     {FREE_CORES, GPUS, .reshape_first = take_all_but_one_gpu, .reshape = ask_for_two_gpus},
     .is_still = true},
    {"last-fits",
     "only the last job fits",
     {FREE_CORES, .prepare = add_urgent_class, .reshape = let_last_fit},
     .is_still = true,
     .offers = 1},
    {"held", "nearly all are held", .variation = {.reshape = hold_nearly_all}},
    {"limited", "nearly all are over a limit",
     .variation = {FREE_CORES, .prepare = allow_one_job_each}},
    {"overdue", "nearly all are past `max_wait`",
     .variation = {.prepare = set_max_wait, .reshape = submit_days_ago}},
    {"deep", "a tree ten deep", .variation = {.prepare = deepen_tree}},
    {"reservations", "100 reservations", .variation = {.prepare = reserve_for_a_hundred}},
    {"bookings", "100 bookings", .variation = {.once_running = add_bookings}},
    {"booked", "half of the running jobs use one booking",
     .variation = {.prepare = deepen_tree, .once_running = book_half}},
};

static bool measure_load(Bench *bench, const Load *load)
{
    BenchmarkSite site;
    Rounds rounds = bench_rounds(bench, ROUND_COUNT);
    rounds.is_still = load->is_still;
    bool is_right = site_open(&site, load->name, bench->workload, load->variation, bench->error) &&
                    site_fill_queue(&site, BATCH_EVENTS) && rounds_run(&rounds, &site);
    int64_t plan_count = (int64_t)rounds.plans.seconds.count;
    if (is_right && load->is_still && rounds.offer_count != load->offers * plan_count) {
        is_right = FAIL(bench->error, ERROR_INTERNAL, "%" PRId64 " offers in %" PRId64 " plans",
                        rounds.offer_count, plan_count);
    }
    if (is_right) {
        Measure measure = {load->title, .target = 0.05, .tail_target = 0.05};
        rounds_tabulate(&rounds, &rounds.wholes, bench->table, &measure);
    }
    rounds_free(&rounds);
    site_close(&site);
    return is_right || FAIL_IN(bench->error, "%s", load->name);
}

const char *awkward_load_name(size_t index)
{
    return index < COUNT_OF(loads) ? loads[index].name : NULL;
}

bool measure_awkward_loads(Bench *bench)
{
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        bool is_chosen = bench->load_name == NULL || strcmp(bench->load_name, loads[i].name) == 0;
        if (is_chosen && !measure_load(bench, &loads[i])) {
            return false;
        }
    }
    return true;
}
