/* Usage: benchmark [TRACE], benchmark --forecasts or benchmark --year JOBS. Its files go under
 * $TMPDIR, so point that at the disk to measure. */
#include <stdio.h>

#include "tests/benchmark/benchmark.h"

/* `trace_path` may be NULL. */
static bool measure_scheduling(const char *trace_path, Error *error)
{
    Trace workload = {0};
    bool is_right = workload_generate(&workload, USER_COUNT, error) &&
                    measure_submits(&workload, error) && measure_plans(&workload, error) &&
                    measure_other_orders(&workload, error) && measure_llv(&workload, error);
    trace_free(&workload);
    if (is_right && trace_path == NULL) {
        puts("Replay: skipped; give a trace as the argument");
    }
    return is_right && (trace_path == NULL || measure_replay(trace_path, error));
}

static bool measure_as_asked(int argc, char **argv, Error *error)
{
    int64_t job_count = 0;
    if (argc == 3 && strcmp(argv[1], "--year") == 0) {
        return units_parse_count(argv[2], &job_count, error) && measure_year(job_count, error);
    }
    if (argc == 2 && strcmp(argv[1], "--forecasts") == 0) {
        return measure_forecasts(error);
    }
    return measure_scheduling(argv[1], error);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    Error error;
    bool is_right = measure_as_asked(argc, argv, &error);
    if (!is_right) {
        fprintf(stderr, "benchmark: %s\n", error.message);
    }
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
