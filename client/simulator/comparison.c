#include "client/simulator/comparison.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/simulator/child.h"
#include "lib/engine/commands/engine.h"

typedef struct {
    int64_t start_time;
    Width width; /* on nodes it differs between schedules */
} WorkerJob;

/* Memory that a worker shares with its parent. A MachineUse follows the jobs. */
typedef struct {
    Error error;
    WorkerJob jobs[];
} WorkerOutput;

typedef struct {
    pid_t pid;
    size_t variant_position;
    WorkerOutput *output;
} Worker;

typedef struct {
    ReplaySite site;
    Trace *trace;
    const Variants *variants;
    const Engine *share_tree; /* from create_engine_at_year_start */
    Result *results;          /* one for each variant */
    ReplayProgress *progress; /* or NULL */
    size_t ended_count;
    ARRAY(Worker) running;
    size_t first_failed; /* its position; the count of variants if none has failed */
    Error *error;
} Pool;

static void measure_schedule(Result *result, const Trace *trace, const Engine *share_tree)
{
    result->summary = summary_of(trace);
    result->entitlements = entitlements_of(trace, engine_site(share_tree), result->summary.span);
    result->load = load_of(trace, result->summary.span);
}

/* Shares that come from an award depend on the award's date. In a replay every award covers a
 * whole year, so the engine is set up at the start of one. */
static Engine *create_engine_at_year_start(ReplaySite site, Error *error)
{
    Months months = {0};
    months_begin(&months, site.settings);
    site.months = &months;
    return site_engine_create(site, error);
}

bool result_measure(Result *result, ReplaySite site, Error *error)
{
    Engine *engine = create_engine_at_year_start(site, error);
    if (engine == NULL) {
        return false;
    }
    measure_schedule(result, site.trace, engine);
    result->use = machine_use_of(site.trace, result->summary.span);
    engine_free(engine);
    return true;
}

void result_clear(Result *result)
{
    summary_free(&result->summary);
    free(result->entitlements.projects);
    free(result->use);
}

static void show_progress(const Pool *pool)
{
    if (pool->progress != NULL) {
        pool->progress(pool->ended_count, pool->variants->count);
    }
}

static size_t cpu_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
        return (size_t)CPU_COUNT(&allowed);
    }
    return (size_t)amount_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static size_t output_size(const Pool *pool)
{
    return sizeof(WorkerOutput) + pool->trace->jobs.count * sizeof(WorkerJob) +
           machine_use_size(pool->trace);
}

/* Where the worker's use of the machine goes, or NULL if that is not measured. The jobs before a
 * history's window have no known nodes. */
static void *use_in_output(const Pool *pool, WorkerOutput *output)
{
    bool is_measured = pool->trace->machine != NULL && pool->site.recorded == NULL;
    return is_measured ? &output->jobs[pool->trace->jobs.count] : NULL;
}

static void note_failure(Pool *pool, size_t variant_position, const Error *cause)
{
    if (variant_position < pool->first_failed) {
        pool->first_failed = variant_position;
        *pool->error = *cause;
        error_add_context(pool->error, "%s", pool->variants->items[variant_position].name);
    }
}

static _Noreturn void run_worker(const Pool *pool, Worker worker, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ReplaySite site = pool->site;
    site.settings = &pool->variants->items[worker.variant_position].settings;
    Months months = {0};
    if (getppid() != parent || !replay_site(site, pool->trace, &months, scheduler_in_process, NULL,
                                            &worker.output->error)) {
        _exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < pool->trace->jobs.count; i++) {
        const TraceJob *job = &pool->trace->jobs.items[i];
        worker.output->jobs[i] = (WorkerJob){job->start_time, trace_job_width(job)};
    }
    void *use = use_in_output(pool, worker.output);
    if (use != NULL) {
        Span span = summary_of(pool->trace).span;
        memcpy(use, machine_use_of(pool->trace, span), machine_use_size(pool->trace));
    }
    _exit(EXIT_SUCCESS);
}

static void start_worker(Pool *pool, size_t variant_position)
{
    pid_t parent = getpid();
    Worker worker = {.variant_position = variant_position};
    worker.output =
        mmap(NULL, output_size(pool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    worker.pid = worker.output != MAP_FAILED ? child_fork() : -1;
    if (worker.pid == 0) {
        run_worker(pool, worker, parent);
    }
    if (worker.pid > 0) {
        ARRAY_PUSH(pool->running, worker);
        return;
    }
    Error cause;
    error_set(&cause, ERROR_RESOURCE_EXHAUSTED, "cannot start a process: %s", strerror(errno));
    note_failure(pool, variant_position, &cause);
    if (worker.output != MAP_FAILED) {
        munmap(worker.output, output_size(pool));
    }
}

static void read_worker_output(Pool *pool, Worker worker, int status)
{
    WorkerOutput *output = worker.output;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS) {
        for (size_t i = 0; i < pool->trace->jobs.count; i++) {
            trace_set_start(pool->trace, i, output->jobs[i].start_time);
            if (pool->trace->machine != NULL) {
                pool->trace->jobs.items[i].details->demand.width = output->jobs[i].width;
            }
        }
        Result *result = &pool->results[worker.variant_position];
        measure_schedule(result, pool->trace, pool->share_tree);
        const void *use = use_in_output(pool, output);
        if (use != NULL) {
            size_t size = machine_use_size(pool->trace);
            result->use = memcpy(memory_new(1, size), use, size);
        }
        pool->ended_count++;
        show_progress(pool);
        return;
    }
    /* If a worker failed without an error or a signal, memory_exhausted has ended it. */
    if (output->error.code == ERROR_NONE) {
        error_set(&output->error, ERROR_INTERNAL, "the replay's process ended early: %s",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ran out of memory");
    }
    note_failure(pool, worker.variant_position, &output->error);
}

static void await_worker(Pool *pool)
{
    int status = 0;
    pid_t pid = wait(&status);
    for (size_t i = 0; i < pool->running.count; i++) {
        Worker worker = pool->running.items[i];
        if (worker.pid == pid) {
            ARRAY_REMOVE(pool->running, i);
            read_worker_output(pool, worker, status);
            munmap(worker.output, output_size(pool));
            return;
        }
    }
}

/* Runs as many workers at a time as there are CPUs. Starts no more after a failure. */
static bool run_workers(Pool *pool)
{
    size_t running_max = cpu_count();
    size_t next = 0;
    while (next < pool->first_failed || pool->running.count > 0) {
        if (next < pool->first_failed && pool->running.count < running_max) {
            start_worker(pool, next++);
        } else {
            await_worker(pool);
        }
    }
    ARRAY_FREE(pool->running);
    return pool->first_failed == pool->variants->count;
}

static void add_real_schedule(Comparison *comparison, Trace *trace, const Engine *share_tree)
{
    for (size_t i = 0; i < trace->jobs.count; i++) {
        trace_set_start(trace, i, trace->jobs.items[i].record->start_time);
    }
    Result actual = {.name = ACTUAL_NAME};
    measure_schedule(&actual, trace, share_tree);
    ARRAY_PUSH(*comparison, actual);
}

/* On nodes, the projects' usage and so their order may differ between schedules. */
static void order_projects_as_first(Comparison *comparison)
{
    const Summary *first = &comparison->items[0].summary;
    Figures *by_id = memory_new(first->projects.count, sizeof(*by_id));
    for (size_t i = 1; i < comparison->count; i++) {
        Figures *projects = comparison->items[i].summary.projects.items;
        for (size_t j = 0; j < first->projects.count; j++) {
            by_id[projects[j].project->entity.id - 1] = projects[j];
        }
        for (size_t j = 0; j < first->projects.count; j++) {
            projects[j] = by_id[first->projects.items[j].project->entity.id - 1];
        }
    }
    free(by_id);
}

static bool is_project_in_window(const Comparison *comparison, size_t position)
{
    ARRAY_FOREACH(const Result, result, *comparison) {
        Entitlement entitlement = result_entitlement(result, position);
        if (result->summary.projects.items[position].job_count > 0 || entitlement.delivered > 0 ||
            entitlement.entitled > 0) {
            return true;
        }
    }
    return false;
}

/* Removes the projects of a history that ran only outside its window. */
static void drop_absent_projects(Comparison *comparison)
{
    for (size_t end = comparison->items[0].summary.projects.count; end > 0; end--) {
        if (is_project_in_window(comparison, end - 1)) {
            continue;
        }
        for (size_t i = 0; i < comparison->count; i++) {
            ARRAY_REMOVE(comparison->items[i].summary.projects, end - 1);
        }
    }
}

bool comparison_run(Comparison *comparison, ReplaySite site, Trace *trace, const Variants *variants,
                    ReplayProgress *progress, Error *error)
{
    Engine *engine = create_engine_at_year_start(site, error);
    if (engine == NULL) {
        return false;
    }
    Pool pool = {
        .site = site,
        .trace = trace,
        .variants = variants,
        .share_tree = engine,
        .progress = progress,
        .first_failed = variants->count,
        .error = error,
    };
    show_progress(&pool);
    if (site.recorded != NULL) {
        add_real_schedule(comparison, trace, engine);
    }
    size_t first = comparison->count;
    for (size_t i = 0; i < variants->count; i++) {
        Result result = {.name = variants->items[i].name, .settings = &variants->items[i].settings};
        ARRAY_PUSH(*comparison, result);
    }
    pool.results = comparison->items + first;
    bool is_done = run_workers(&pool);
    engine_free(engine);
    if (is_done) {
        order_projects_as_first(comparison);
        drop_absent_projects(comparison);
    }
    return is_done;
}

void comparison_free(Comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        result_clear(&comparison->items[i]);
    }
    ARRAY_FREE(*comparison);
}
