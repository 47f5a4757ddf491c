/* A site at work. In each round the clock moves on by at least a second, to the end of the next
 * job. That end is reported, and a plan is asked for. The plan's offers are started, and as many
 * new jobs are submitted. */
#pragma once

#include "tests/benchmark/results/table.h"
#include "tests/benchmark/site/site.h"

typedef struct {
    size_t wanted;
    int time_limit; /* in seconds: for one plan, and no round begins after it */

    /* For a queue that must stay as it is: a pending job other than the first is cancelled in
     * place of an end, and nothing starts. */
    bool is_still;

    Samples plans;
    Samples wholes;        /* moving the clock, the event and the plan */
    bool is_over;          /* a plan took longer than the limit, so the daemon was started afresh */
    int64_t free_core_sum; /* as each plan was asked for */
    int64_t offer_count;
} Rounds;

bool rounds_run(Rounds *rounds, BenchmarkSite *site);

/* Either of its samples, or that a plan was over the limit. */
void rounds_tabulate(const Rounds *rounds, Samples *samples, Table *table, const Measure *measure);

void rounds_free(Rounds *rounds);
