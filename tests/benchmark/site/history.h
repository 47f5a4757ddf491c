/* A site's past, in rounds of one job for each user. The daemon runs the first round, on the first
 * day of the year. The others are copies of its rows on other days, made by SQL, since ten million
 * jobs through the daemon would take longer than all the rest. */
#pragma once

#include "tests/benchmark/site/site.h"

enum {
    PAST_JOB_CORES = 4,
    PAST_JOB_SECONDS = 600,
};

/* Runs the first round, and moves the clock to the site's present. */
bool history_begin(BenchmarkSite *site);

/* Kills the daemon, adds rounds until there are so many jobs, and starts it again. */
bool history_grow(BenchmarkSite *site, size_t job_count);
