#include "client/simulator/comparison.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/simulator/child.h"
#include "client/simulator/site.h"
#include "lib/engine/commands/engine.h"

/* Called as each replay ends, in no fixed order, with the trace's start times set by that replay.
 */
typedef void ScheduleTaker(void *context, size_t variant_position);

/* Memory that a worker shares with its parent. */
typedef struct {
    Error error;
    int64_t start_times[];
} Answer;

typedef struct {
    pid_t pid;
    size_t variant_position;
    Answer *answer;
} Worker;

typedef struct {
    ReplaySite site;
    Trace *trace;
    const Variants *variants;
    ScheduleTaker *take;
    void *context;
    ARRAY(Worker) running;
    size_t first_failed; /* the position of a variant, or their count */
    Error *error;
} Pool;

static size_t cpu_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
        return (size_t)CPU_COUNT(&allowed);
    }
    return (size_t)amount_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static size_t answer_size(const Pool *pool)
{
    return sizeof(Answer) + pool->trace->jobs.count * sizeof(int64_t);
}

static void note_failure(Pool *pool, size_t variant_position, const Error *cause)
{
    if (variant_position < pool->first_failed) {
        pool->first_failed = variant_position;
        *pool->error = *cause;
        error_add_context(pool->error, "%s", pool->variants->items[variant_position].name);
    }
}

static _Noreturn void work(const Pool *pool, Worker worker, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ReplaySite site = pool->site;
    site.settings = &pool->variants->items[worker.variant_position].settings;
    Months months = {0};
    if (getppid() != parent || !replay_site(site, pool->trace, &months, scheduler_in_process, NULL,
                                            &worker.answer->error)) {
        _exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < pool->trace->jobs.count; i++) {
        worker.answer->start_times[i] = pool->trace->jobs.items[i].start_time;
    }
    _exit(EXIT_SUCCESS);
}

static void start_worker(Pool *pool, size_t variant_position)
{
    pid_t parent = getpid();
    Worker worker = {.variant_position = variant_position};
    worker.answer =
        mmap(NULL, answer_size(pool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    worker.pid = worker.answer != MAP_FAILED ? child_fork() : -1;
    if (worker.pid == 0) {
        work(pool, worker, parent);
    }
    if (worker.pid > 0) {
        ARRAY_PUSH(pool->running, worker);
        return;
    }
    Error cause;
    error_set(&cause, ERROR_RESOURCE_EXHAUSTED, "cannot start a process: %s", strerror(errno));
    note_failure(pool, variant_position, &cause);
    if (worker.answer != MAP_FAILED) {
        munmap(worker.answer, answer_size(pool));
    }
}

static void take_answer(Pool *pool, Worker worker, int status)
{
    Answer *answer = worker.answer;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS) {
        for (size_t i = 0; i < pool->trace->jobs.count; i++) {
            trace_set_start(pool->trace, i, answer->start_times[i]);
        }
        pool->take(pool->context, worker.variant_position);
        return;
    }
    /* A worker that exits with no error has been ended by memory_exhausted. */
    if (answer->error.code == ERROR_NONE) {
        error_set(&answer->error, ERROR_INTERNAL, "the replay's process ended early: %s",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ran out of memory");
    }
    note_failure(pool, worker.variant_position, &answer->error);
}

static void await_worker(Pool *pool)
{
    int status = 0;
    pid_t pid = wait(&status);
    for (size_t i = 0; i < pool->running.count; i++) {
        Worker worker = pool->running.items[i];
        if (worker.pid == pid) {
            ARRAY_REMOVE(pool->running, i);
            take_answer(pool, worker, status);
            munmap(worker.answer, answer_size(pool));
            return;
        }
    }
}

/* `site` has the trace, and its settings are not used. If replays fail, the error is that of the
 * first variant among them. No process outlives the call, or the caller. */
static bool workers_replay(ReplaySite site, Trace *trace, const Variants *variants,
                           ScheduleTaker *take, void *context, Error *error)
{
    Pool pool = {site,          trace, variants, take, context, .first_failed = variants->count,
                 .error = error};
    size_t running_max = cpu_count();
    size_t next = 0;
    while (next < pool.first_failed || pool.running.count > 0) {
        if (next < pool.first_failed && pool.running.count < running_max) {
            start_worker(&pool, next++);
        } else {
            await_worker(&pool);
        }
    }
    ARRAY_FREE(pool.running);
    return pool.first_failed == variants->count;
}

typedef struct {
    const Trace *trace;
    const Engine *site;
    Result *results; /* one for each variant */
    size_t variant_count;
    size_t ended_count;
    ReplayProgress *progress;
} Measuring;

static void measure(Result *result, const Trace *trace, const Engine *site)
{
    result->summary = summary_of(trace);
    result->entitlements = entitlements_of(trace, site, result->summary.span);
    result->load = load_of(trace, result->summary.span);
}

/* An award's part of the shares depends on its time, which in a replay is a whole year. */
static Engine *create_engine_at_year_start(ReplaySite site, Error *error)
{
    Months months = {0};
    months_begin(&months, site.settings);
    site.months = &months;
    Engine *engine = site_engine_create(site, error);
    months_free(&months);
    return engine;
}

bool result_measure(Result *result, ReplaySite site, Error *error)
{
    Engine *engine = create_engine_at_year_start(site, error);
    if (engine == NULL) {
        return false;
    }
    measure(result, site.trace, engine);
    engine_free(engine);
    return true;
}

void result_clear(Result *result)
{
    summary_free(&result->summary);
    free(result->entitlements.projects);
}

static void show_progress(const Measuring *measuring)
{
    if (measuring->progress != NULL) {
        measuring->progress(measuring->ended_count, measuring->variant_count);
    }
}

static void take_schedule(void *context, size_t variant_position)
{
    Measuring *measuring = context;
    measure(&measuring->results[variant_position], measuring->trace, measuring->site);
    measuring->ended_count++;
    show_progress(measuring);
}

static void add_actual(Comparison *comparison, Trace *trace, const Measuring *measuring)
{
    for (size_t i = 0; i < trace->jobs.count; i++) {
        trace_set_start(trace, i, trace->jobs.items[i].record->start_time);
    }
    Result actual = {.name = ACTUAL_NAME};
    measure(&actual, trace, measuring->site);
    ARRAY_PUSH(comparison->results, actual);
}

static bool took_part(const Comparison *comparison, size_t position)
{
    for (size_t i = 0; i < comparison->results.count; i++) {
        const Result *result = &comparison->results.items[i];
        Entitlement entitlement = result_entitlement(result, position);
        if (result->summary.projects.items[position].job_count > 0 || entitlement.delivered > 0 ||
            entitlement.entitled > 0) {
            return true;
        }
    }
    return false;
}

/* A history also has the projects that ran only outside its window. */
static void drop_absent_projects(Comparison *comparison)
{
    for (size_t end = comparison->results.items[0].summary.projects.count; end > 0; end--) {
        if (took_part(comparison, end - 1)) {
            continue;
        }
        for (size_t i = 0; i < comparison->results.count; i++) {
            ARRAY_REMOVE(comparison->results.items[i].summary.projects, end - 1);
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
    Measuring measuring = {trace, engine, .variant_count = variants->count, .progress = progress};
    show_progress(&measuring);
    if (site.recorded != NULL) {
        add_actual(comparison, trace, &measuring);
    }
    size_t first = comparison->results.count;
    for (size_t i = 0; i < variants->count; i++) {
        Result result = {.name = variants->items[i].name, .settings = &variants->items[i].settings};
        ARRAY_PUSH(comparison->results, result);
    }
    measuring.results = comparison->results.items + first;
    bool is_done = workers_replay(site, trace, variants, take_schedule, &measuring, error);
    engine_free(engine);
    if (is_done) {
        drop_absent_projects(comparison);
    }
    return is_done;
}

void comparison_free(Comparison *comparison)
{
    for (size_t i = 0; i < comparison->results.count; i++) {
        result_clear(&comparison->results.items[i]);
    }
    ARRAY_FREE(comparison->results);
}
