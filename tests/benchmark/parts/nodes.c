/* Plans on two machines of nodes: in process, through the daemon, and by plain scan. */
#include "tests/benchmark/benchmark.h"

enum {
    ROUND_COUNT = 1000,
    MANY_RESERVATIONS = 100,
    MANY_KINDS = 500,
    BYTES_TARGET = 450,
};

typedef struct {
    const char *name;
    const char *section;
    size_t nodes_per_100_pending;
    /* Of the jobs. Both were found by trial, so that a tenth as many run as are pending. */
    double scale;
    double draining_scale;
} MachineSize;

static const MachineSize machine_sizes[] = {
    {"small", "on nodes: one for each 100 pending jobs", 1, 0.18, 0.035},
    {"large", "on nodes: 16 for each 100 pending jobs", 16, 8.9, 5.3},
};

typedef struct {
    const char *name;
    const char *title;
    double targets[COUNT_OF(machine_sizes)]; /* in seconds */
    size_t kind_count;
    bool is_draining;
    bool is_weighed;
    bool (*prepare)(Manager *manager);
    bool (*round)(Manager *manager); /* or NULL for a single plan */
} NodeLoad;

static bool prepare_usual(Manager *manager)
{
    return manager_warm_up(manager) && manager_fill_queue(manager, QUEUE_USUAL) &&
           manager_settle(manager);
}

static bool prepare_reservations(Manager *manager)
{
    return prepare_usual(manager) &&
           manager_step(manager, NODE_STEP_RESERVATIONS, MANY_RESERVATIONS);
}

static bool prepare_own_shapes(Manager *manager)
{
    return manager_warm_up(manager) && manager_fill_queue(manager, QUEUE_OWN_SHAPES);
}

static bool prepare_empty(Manager *manager)
{
    return manager_fill_queue(manager, QUEUE_USUAL);
}

/* Backfill would keep the machine full, so the queue has only jobs that are too long for it. A
 * third of the running jobs then end. */
static bool prepare_whole(Manager *manager)
{
    int64_t node_count = (int64_t)manager->size.node_count;
    JobShape whole = {.size.of = {[RESOURCE_CORES] = node_count, [RESOURCE_NODES] = node_count},
                      .time_limit = SECONDS_PER_DAY,
                      .is_exclusive = true};
    return manager_warm_up(manager) && manager_fill_queue(manager, QUEUE_LONG) &&
           manager_submit_new(manager, whole) &&
           manager_step(manager, NODE_STEP_EXPEDITE, (int64_t)manager->journal.jobs.count - 1) &&
           manager_end_jobs(manager, manager->ends.count / 3);
}

static bool round_usual(Manager *manager)
{
    return manager_end_jobs(manager, 1) && manager_plan(manager) && manager_follow(manager, true);
}

/* The job that ends is submitted again, so it is the one job in the queue that may backfill. */
static bool round_whole(Manager *manager)
{
    size_t next = manager->ends.count > 0 ? manager->ends.items[0].job : 0;
    return manager_end_jobs(manager, 1) &&
           manager_submit(manager, manager->journal.jobs.items[next].shape) &&
           manager_plan(manager) && manager_follow(manager, false);
}

static bool round_drain(Manager *manager)
{
    int64_t node = nrand48(manager->seed) % (int64_t)manager->size.node_count;
    return manager_step(manager, NODE_STEP_DRAIN, node) && manager_plan(manager) &&
           manager_follow(manager, true) && manager_step(manager, NODE_STEP_RESUME, node);
}

static const NodeLoad loads[] = {
    {"one",
     "one reservation",
     {0.002, 0.010},
     .is_weighed = true,
     .prepare = prepare_usual,
     .round = round_usual},
    {"whole",
     "the head wants the whole machine",
     {0.005, 0.040},
     .is_draining = true,
     .prepare = prepare_whole,
     .round = round_whole},
    {"hundred",
     "100 reservations",
     {0.060, 0.120},
     .prepare = prepare_reservations,
     .round = round_usual},
    {"kinds", "500 kinds of node", .kind_count = MANY_KINDS, .prepare = prepare_usual,
     .round = round_usual},
    {"empty", "the first plan on an empty machine", .prepare = prepare_empty},
    {"drain", "a plan after draining a node", .prepare = prepare_usual, .round = round_drain},
    {"shapes", "each job has its own shape", .prepare = prepare_own_shapes, .round = round_usual},
};

const char *node_load_name(size_t index)
{
    return index < COUNT_OF(loads) ? loads[index].name : NULL;
}

const char *node_machine_name(size_t index)
{
    return index < COUNT_OF(machine_sizes) ? machine_sizes[index].name : NULL;
}

static NodeSiteSize site_size(const Workload *workload, const MachineSize *machine,
                              const NodeLoad *load)
{
    int64_t hundreds = amount_max((int64_t)workload->pending_count / 100, MACHINE_NODES_MIN);
    return (NodeSiteSize){
        .pending_count = workload->pending_count,
        .node_count = (size_t)hundreds * machine->nodes_per_100_pending,
        .kind_count = load->kind_count,
        .scale = load->is_draining ? machine->draining_scale : machine->scale,
        .user_count = workload->user_count,
        .project_count = workload->project_count,
    };
}

NodeSiteSize node_site_small(const Workload *workload)
{
    return site_size(workload, &machine_sizes[0], &loads[0]);
}

static bool run_rounds(const Bench *bench, const NodeLoad *load, Manager *manager)
{
    if (load->round == NULL) {
        return manager_plan(manager) && manager_follow(manager, false);
    }
    size_t wanted = bench->nodes.round_count;
    if (wanted == 0) {
        wanted = (size_t)amount_min(ROUND_COUNT, (int64_t)manager->ends.count / 10 + 1);
    }
    double deadline = seconds_now() + bench->time_limit;
    do {
        if (!load->round(manager)) {
            return false;
        }
    } while (manager->engine->plans.seconds.count < wanted && seconds_now() < deadline);
    return true;
}

/* Adds the planner's rows. `measure` has all but their names. */
static void tabulate(const Bench *bench, const NodeLoad *load, NodePlanner *planner,
                     const char *how, Measure measure)
{
    Sentence name = sentence_format("%s, %s", load->title, how);
    measure.name = name.text;
    if (planner->is_over) {
        table_add(bench->table, &measure, (Figure){.value = bench->time_limit, .is_over = true});
    } else {
        table_add_times(bench->table, &measure, &planner->plans);
    }
    if (planner->drains.seconds.count > 0) {
        name = sentence_format("draining that node, %s", how);
        table_add_times(bench->table, &(Measure){.name = name.text}, &planner->drains);
    }
}

static void tabulate_count(const Bench *bench, const NodeLoad *load, const char *what,
                           int64_t count)
{
    table_add_count(bench->table, sentence_format("%s: %s", load->title, what).text, count);
}

/* So that a reader can tell that the site was what the row says. */
static void tabulate_site(const Bench *bench, const NodeLoad *load, const Manager *manager)
{
    int64_t cores = manager->journal.machine.capacity.of[RESOURCE_CORES];
    tabulate_count(bench, load, "running jobs afterwards", (int64_t)manager->ends.count);
    tabulate_count(bench, load, "idle cores in a million",
                   1000000 * (cores - manager->in_use.of[RESOURCE_CORES]) / cores);
    tabulate_count(bench, load, "plans", (int64_t)manager->engine->plans.seconds.count);
    tabulate_count(bench, load, "starts in them", (int64_t)manager->start_count);
}

static void tabulate_memory(const Bench *bench, const NodePlanner *daemon)
{
    double count = (double)bench->workload->pending_count;
    Measure whole = {"all of the daemon's resident memory, per pending job", UNIT_BYTES,
                     .target = BYTES_TARGET};
    table_add(bench->table, &whole, (Figure){.value = daemon->bytes[1] / count});
    Measure added = {"of that, what the queue added on nodes", UNIT_BYTES, .target = BYTES_TARGET};
    table_add(bench->table, &added,
              (Figure){.value = (daemon->bytes[1] - daemon->bytes[0]) / count});
}

static bool measure_daemon(Bench *bench, const NodeLoad *load, const Journal *journal,
                           Measure measure)
{
    NodePlanner *daemon = node_planner_through_daemon(journal, bench->time_limit, bench->error);
    bool is_right = daemon != NULL && journal_repeat(journal, daemon, bench->time_limit);
    if (is_right) {
        tabulate(bench, load, daemon, "through the daemon", measure);
    }
    if (is_right && load->is_weighed) {
        tabulate_memory(bench, daemon);
    }
    node_planner_free(daemon);
    return is_right || FAIL_IN(bench->error, "through the daemon");
}

static bool measure_scan(Bench *bench, const NodeLoad *load, const Journal *journal)
{
    NodePlanner *scan = node_planner_plain_scan(journal, bench->time_limit, bench->error);
    bool is_right = journal_repeat(journal, scan, bench->time_limit);
    if (is_right) {
        tabulate(bench, load, scan, "by plain scan", (Measure){.serves_as = BASELINE_NODE_SCAN});
        tabulate_count(bench, load, "plans that the scan checked",
                       (int64_t)scan->plans.seconds.count - scan->is_over);
    }
    node_planner_free(scan);
    return is_right || FAIL_IN(bench->error, "by plain scan");
}

static bool measure_load(Bench *bench, size_t machine, const NodeLoad *load)
{
    NodeSiteSize size = site_size(bench->workload, &machine_sizes[machine], load);
    Manager manager;
    Measure measure = {.target = load->targets[machine], .baselines = {BASELINE_NODE_SCAN}};
    bool is_right = manager_open(&manager, &size, bench->error) && load->prepare(&manager) &&
                    run_rounds(bench, load, &manager);
    if (is_right) {
        tabulate(bench, load, manager.engine, "in process", measure);
        is_right =
            (bench->nodes.skips_daemon || measure_daemon(bench, load, &manager.journal, measure)) &&
            (bench->nodes.skips_scan || measure_scan(bench, load, &manager.journal));
        tabulate_site(bench, load, &manager);
    }
    manager_close(&manager);
    return is_right || FAIL_IN(bench->error, "%s, on %zu nodes", load->title, size.node_count);
}

static bool is_chosen(const char *name, const char *only)
{
    return only == NULL || strcmp(name, only) == 0;
}

bool measure_nodes(Bench *bench)
{
    for (size_t machine = 0; machine < COUNT_OF(machine_sizes); machine++) {
        bench->table->section = machine_sizes[machine].section;
        for (size_t i = 0; i < COUNT_OF(loads); i++) {
            if (is_chosen(machine_sizes[machine].name, bench->nodes.machine_name) &&
                is_chosen(loads[i].name, bench->nodes.load_name) &&
                !measure_load(bench, machine, &loads[i])) {
                return false;
            }
        }
    }
    return true;
}
