#include "client/compare/workers.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/replay/child.h"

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

bool workers_replay(ReplaySite site, Trace *trace, const Variants *variants, ScheduleTaker *take,
                    void *context, Error *error)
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
