/* A daemon with a workload, and the resource manager that reports to it. */
#pragma once

#include "tests/benchmark/results/samples.h"
#include "tests/benchmark/site/server.h"
#include "tests/benchmark/site/workload.h"

#define PARTITION "batch"
#define YEAR_START INT64_C(1782864000) /* 2026-07-01 */

enum {
    PAST_DAYS = 364, /* of the year, before the site's present */
    BATCH_EVENTS = 1000,
};

typedef struct BenchmarkSite BenchmarkSite;

/* Edits the submission of a job that is to wait, with memory from the site's arena. `place` counts
 * those jobs from 0. */
typedef void Reshaper(BenchmarkSite *site, size_t place, Fairshare__V1__JobEvent *event);

/* How a site differs from the usual one, which is all zeros. */
typedef struct {
    int64_t free_cores; /* beside the running jobs */
    int64_t gpus;
    bool has_real_clock;

    bool (*prepare)(BenchmarkSite *site);      /* once the tree is there */
    bool (*once_running)(BenchmarkSite *site); /* and once the first jobs are */

    /* Edits the submission of the first running job. */
    void (*reshape_first)(Fairshare__V1__JobEvent *event);
    Reshaper *reshape;
} Variation;

typedef enum {
    STEP_ADVANCE,
    STEP_SUBMIT,
    STEP_FINISH,
    STEP_PLAN,
    STEP_START,
} StepKind;

/* Something that the resource manager did. */
typedef struct {
    StepKind kind;
    int64_t value; /* the time, or a job's position */
} Step;

typedef struct {
    int64_t end_time;
    size_t position;
    int64_t cores;
} RunningJob;

struct BenchmarkSite {
    const Workload *workload;
    Variation variation;
    Server server;
    Caller *caller; /* the server's */
    Error *error;
    int64_t now;
    int64_t free_cores;
    size_t submitted_count;
    size_t pending_count;
    size_t past_rounds;        /* see history.h */
    ARRAY(RunningJob) running; /* the next to end is last */
    ARRAY(Step) steps;
    Arena arena;                             /* of the events that are yet to be sent */
    ARRAY(Fairshare__V1__JobEvent *) events; /* those */
};

/* Starts the daemon, with the tree and the running jobs but no queue. `name` tells its files from
 * those of other sites. The site must not move. Call site_close even if this fails. */
bool site_open(BenchmarkSite *site, const char *name, const Workload *workload, Variation variation,
               Error *error);
void site_close(BenchmarkSite *site);

/* Submits jobs until the queue has its full length, pipelined, so many to a request. */
bool site_fill_queue(BenchmarkSite *site, size_t per_request);

/* Overrides a setting in the partition. An empty value undoes that. */
bool site_set(BenchmarkSite *site, const char *key, const char *value);

/* Whether the daemon has as many pending and running jobs as the resource manager. */
bool site_check_counts(BenchmarkSite *site);

/* These make an event, for site_send_events. */
Fairshare__V1__JobEvent *site_add_event(BenchmarkSite *site, const char *id,
                                        Fairshare__V1__JobEvent__KindCase kind);
Fairshare__V1__JobEvent *site_add_submit(BenchmarkSite *site, const char *id, const TraceJob *job);
void site_submit_next(BenchmarkSite *site);
void site_cancel(BenchmarkSite *site, size_t position);
void site_finish_next(BenchmarkSite *site);
void site_follow(BenchmarkSite *site, const Fairshare__V1__Plan *plan);

/* As one request, if there are any. It is pipelined: see await_replies. */
bool site_send_events(BenchmarkSite *site);

bool site_set_clock(BenchmarkSite *site, int64_t time);

/* For response_free; or NULL. */
Fairshare__V1__GetPlanResponse *site_get_plan(BenchmarkSite *site);

/* Gets a plan, and reports its starts. */
bool site_plan_and_follow(BenchmarkSite *site);
