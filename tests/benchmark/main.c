/* Usage: benchmark [TRACE], or benchmark --year JOBS. Its files go under $TMPDIR, so point that at
 * the disk to measure. */
#include <stdio.h>

#include "tests/benchmark/benchmark.h"

/* `trace_path` may be NULL. */
static bool measure_scheduling(const char *trace_path, Error *error)
{
    Trace workload = {0};
    bool is_right = workload_generate(&workload, error) && measure_submits(&workload, error) &&
                    measure_plans(&workload, error) && measure_other_orders(&workload, error) &&
                    measure_llv(&workload, error);
    trace_free(&workload);
    if (is_right && trace_path == NULL) {
        puts("Replay: skipped; give a trace as the argument");
    }
    return is_right && (trace_path == NULL || measure_replay(trace_path, error));
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    Error error;
    int64_t job_count = 0;
    bool is_right =
        argc == 3 && strcmp(argv[1], "--year") == 0
            ? units_parse_count(argv[2], &job_count, &error) && measure_year(job_count, &error)
            : measure_scheduling(argv[1], &error);
    if (!is_right) {
        fprintf(stderr, "benchmark: %s\n", error.message);
    }
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
