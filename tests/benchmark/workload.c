#include <errno.h>
#include <stdio.h>

#include "tests/benchmark/benchmark.h"

enum {
    CORES = 16384,
    SUBMIT_INTERVAL = 30, /* only sets the projects' rates: the jobs are submitted all at once */
};

/* Jobs have 1 to 512 cores and limits of 10 minutes to 3 days, the smaller being more common. */
static void write_jobs(FILE *file, long user_count)
{
    unsigned short seed[3] = {1, 2, 3};
    fprintf(file, "; MaxProcs: %d\n", CORES);
    for (long i = 0; i < JOB_COUNT; i++) {
        long cores = 1 + nrand48(seed) % (1L << (nrand48(seed) % 10));
        long limit = 600 + nrand48(seed) % (1000L << (nrand48(seed) % 9));
        long user = i % user_count;
        fprintf(file, "%ld %ld -1 %ld %ld -1 -1 -1 %ld -1 1 %ld %ld -1 -1 -1 -1 -1\n", i,
                i * SUBMIT_INTERVAL, limit / 2, cores, limit, user,
                user % (user_count * PROJECT_COUNT / USER_COUNT));
    }
}

bool workload_generate(Trace *workload, long user_count, Error *error)
{
    FILE *file = tmpfile();
    if (file == NULL) {
        return FAIL(error, ERROR_UNAVAILABLE, "cannot write the workload: %s", strerror(errno));
    }
    write_jobs(file, user_count);
    fflush(file);
    bool is_read =
        trace_read(workload, units_format("/proc/self/fd/%d", fileno(file)).text, 0, error);
    fclose(file);
    return is_read;
}
