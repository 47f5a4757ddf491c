/* Real Slurm with the nodes, the running jobs and the queue of the part `nodes`' small machine.
 *
 * The nodes are cloud nodes that never finish booting. So they need no slurmd, and Slurm's
 * scheduler counts their jobs as running. Their address is that of the cluster's one slurmd. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/benchmark/site/scratch.h"
#include "tests/benchmark/slurm/calls.h"
#include "tests/benchmark/slurm/cluster.h"

#define NODES_PARTITION "nodes"

enum {
    PLAN_COUNT = 11,
    MANY_RESERVATIONS = 100,
};

/* slurm-up would start a slurmd for each node that these named themselves. */
static const char settings[] =
    "SchedulerParameters=bf_interval=1,bf_max_time=30,bf_continue,bf_window=2880\n"
    "SelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=1\nGresTypes=gpu\nMessageTimeout=100\n"
    "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendExcNodes=node1\n"
    "SuspendTime=30000\nResumeTimeout=30000\nResumeRate=0\nInclude nodes.conf";

static const char *type_of(const char *gpu_type)
{
    return strchr(gpu_type, ':') + 1;
}

/* A GPU's type is a feature too, since that is how Slurm says "a100 or h100". */
static void describe_nodes(const NodeRange *range, FILE *nodes, FILE *devices)
{
    const int64_t *capacity = range->capacity.of;
    /* In Slurm, a job that asks for no memory takes 1 MiB for each core. */
    int64_t memory = capacity[RESOURCE_MEMORY] + capacity[RESOURCE_CORES];
    ShortText names = node_range_names(range);
    fprintf(nodes,
            "NodeName=%s NodeAddr=127.0.0.1 State=CLOUD CPUs=%" PRId64 " RealMemory=%" PRId64
            " Weight=%" PRId64 " Features=%s",
            names.text, capacity[RESOURCE_CORES], memory, 1 + range->weight, range->features);
    if (range->gpu_type != NULL) {
        fprintf(nodes, ",%s Gres=%s:%" PRId64, type_of(range->gpu_type), range->gpu_type,
                capacity[RESOURCE_GPUS]);
        fprintf(devices, "NodeName=%s Name=gpu Type=%s File=/nonexistent/gpu[1-%" PRId64 "]\n",
                names.text, type_of(range->gpu_type), capacity[RESOURCE_GPUS]);
    }
    fprintf(nodes, "\n");
}

static bool describe_machine(const Machine *machine, Error *error)
{
    mkdir(SLURM_FOLDER, 0755);
    FILE *nodes = fopen(SLURM_FOLDER "/nodes.conf", "we");
    FILE *devices = fopen(SLURM_FOLDER "/gres.conf", "we");
    bool is_written = nodes != NULL && devices != NULL;
    if (is_written) {
        ARRAY_FOREACH(const NodeRange, range, machine->ranges) {
            describe_nodes(range, nodes, devices);
        }
        fprintf(nodes, "PartitionName=" NODES_PARTITION " Nodes=n[0-%zu] MaxTime=UNLIMITED\n",
                machine->node_count - 1);
    }
    is_written = nodes != NULL && fclose(nodes) == 0 && is_written;
    is_written = devices != NULL && fclose(devices) == 0 && is_written;
    return is_written || FAIL(error, ERROR_UNAVAILABLE, "cannot write Slurm's list of nodes");
}

static ShortText account_of(const Journal *journal, size_t job)
{
    return journal_project_name(journal_project_of(journal, journal->jobs.items[job].user));
}

static int compare_sizes(const void *a, const void *b)
{
    return memcmp(&((const Piece *)a)->size, &((const Piece *)b)->size, sizeof(Resources));
}

/* The pieces have one size. */
static bool hold_pieces(Bench *bench, SlurmJob job, const Piece *pieces, size_t count)
{
    TextBuffer names = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&names, "%s%s", i > 0 ? "," : "", machine_node_name(pieces[i].node).text);
    }
    job.node_list = names.items;
    job.nodes = job.tasks = (int64_t)count;
    job.cores_per_task = pieces->size.of[RESOURCE_CORES];
    job.node_memory = pieces->size.of[RESOURCE_MEMORY];
    job.gpus_per_task = pieces->size.of[RESOURCE_GPUS];
    bool is_held = slurm_calls_allocate(&job, bench->error);
    ARRAY_FREE(names);
    return is_held;
}

/* Slurm cannot be told to take different amounts on a job's nodes, so each amount gets a job. */
static bool start_job(Bench *bench, const Manager *manager, const JobEnd *end)
{
    const Journal *journal = &manager->journal;
    const JournalJob *started = &journal->jobs.items[end->job];
    ShortText account = account_of(journal, end->job);
    SlurmJob job = {account.text, NODES_PARTITION,
                    .minutes = 1 + (end->limit_time - manager->now) / SECONDS_PER_MINUTE};
    Pieces pieces = {0};
    for (size_t i = 0; i < started->piece_count; i++) {
        ARRAY_PUSH(pieces, journal->pieces.items[started->first_piece + i]);
    }
    ARRAY_SORT(pieces, compare_sizes);
    bool is_going = true;
    for (size_t first = 0, next = 1; is_going && first < pieces.count; next++) {
        if (next == pieces.count || compare_sizes(&pieces.items[first], &pieces.items[next]) != 0) {
            is_going = hold_pieces(bench, job, &pieces.items[first], next - first);
            first = next;
        }
    }
    ARRAY_FREE(pieces);
    return is_going;
}

/* Each of its units is a task. */
static bool submit_job(Bench *bench, const Journal *journal, size_t number)
{
    const JobShape *shape = journal_shape(journal, number);
    const int64_t *size = shape->size.of;
    ShortText account = account_of(journal, number);
    SlurmJob job = {
        .account = account.text,
        .partition = NODES_PARTITION,
        .minutes = shape->time_limit / SECONDS_PER_MINUTE,
        .nodes = size[RESOURCE_NODES],
        .tasks = job_shape_units(shape),
        .core_memory = size[RESOURCE_MEMORY] / size[RESOURCE_CORES],
        .features = shape->gpu_type != NULL ? type_of(shape->gpu_type) : shape->feature,
        .is_exclusive = shape->is_exclusive,
    };
    job.cores_per_task = size[RESOURCE_CORES] / job.tasks;
    job.gpus_per_task = size[RESOURCE_GPUS] / job.tasks;
    return slurm_calls_submit(&job, bench->error);
}

static bool copy_jobs(Bench *bench, const Manager *manager)
{
    const Journal *journal = &manager->journal;
    bool is_going = true;
    ARRAY_FOREACH(const JobEnd, end, manager->ends) {
        is_going = is_going && start_job(bench, manager, end);
    }
    is_going = is_going && slurm_cluster_run(bench, "scontrol update PartitionName=" NODES_PARTITION
                                                    " State=DOWN");
    for (size_t job = manager->first_queued; is_going && job < journal->jobs.count; job++) {
        is_going = journal->jobs.items[job].piece_count > 0 || submit_job(bench, journal, job);
    }
    return is_going;
}

static bool check_cores_in_use(Bench *bench, const Manager *manager)
{
    long cores = 0;
    long jobs = 0;
    if (!slurm_cluster_count(bench, "squeue -h -t r,cf -o %C | awk '{n += $1} END {print n}'",
                             &cores) ||
        !slurm_cluster_count(bench, "squeue -h -t r,cf -o %i | wc -l", &jobs)) {
        return false;
    }
    table_add_count(bench->table, "nodes", (int64_t)manager->size.node_count);
    table_add_count(bench->table, "running jobs", (int64_t)manager->ends.count);
    table_add_count(bench->table, "jobs that stand for those in Slurm", jobs);
    return cores == manager->in_use.of[RESOURCE_CORES] ||
           FAIL(bench->error, ERROR_INTERNAL, "Slurm's jobs hold %ld cores, and ours %" PRId64,
                cores, manager->in_use.of[RESOURCE_CORES]);
}

static bool measure_our_plan(Bench *bench, Manager *manager, int64_t reservations)
{
    bool is_going = manager_step(manager, NODE_STEP_RESERVATIONS, reservations);
    samples_free(&manager->engine->plans);
    for (int i = 0; is_going && i < PLAN_COUNT; i++) {
        is_going = manager_plan(manager);
    }
    if (is_going) {
        Sentence name = sentence_format(
            "our plan, in process, with `backfill.reservations = %" PRId64 "`", reservations);
        Measure measure = {name.text, .baselines = {BASELINE_SLURM_ON_NODES}};
        table_add_times(bench->table, &measure, &manager->engine->plans);
    }
    return is_going;
}

/* With its controller there, slurm-up would cancel the running jobs one by one. */
static bool stop_cluster(Bench *bench, pid_t controller)
{
    kill(controller, SIGKILL);
    return slurm_cluster_stop(bench);
}

static bool measure_their_plan(Bench *bench, const Manager *manager)
{
    pid_t controller = 0;
    return describe_machine(&manager->journal.machine, bench->error) &&
           slurm_cluster_start(bench, settings, &controller) && copy_jobs(bench, manager) &&
           check_cores_in_use(bench, manager) &&
           slurm_cluster_measure_backfill(bench, NODES_PARTITION, BASELINE_SLURM_ON_NODES) &&
           stop_cluster(bench, controller);
}

bool measure_slurm_on_nodes(Bench *bench)
{
    if (bench->workload->pending_count > SLURM_PENDING_MAX) {
        return true;
    }
    NodeSiteSize size = node_site_small(bench->workload);
    Manager manager;
    bool is_right = manager_open(&manager, &size, bench->error) && manager_warm_up(&manager) &&
                    manager_fill_queue(&manager, QUEUE_USUAL) && manager_settle(&manager) &&
                    manager_end_jobs(&manager, 1) && measure_our_plan(bench, &manager, 1) &&
                    measure_our_plan(bench, &manager, MANY_RESERVATIONS) &&
                    measure_their_plan(bench, &manager);
    manager_close(&manager);
    return is_right;
}
