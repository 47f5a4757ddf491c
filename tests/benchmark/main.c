/* Usage: benchmark [TRACE]. Its files go under $TMPDIR, so point that at the disk to measure. */
#include <stdio.h>

#include "tests/benchmark/benchmark.h"

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    Trace workload = {0};
    Error error;
    bool is_right = workload_generate(&workload, &error) && measure_submits(&workload, &error) &&
                    measure_plans(&workload, &error);
    trace_free(&workload);
    if (is_right && argc > 1) {
        is_right = measure_replay(argv[1], &error);
    } else if (is_right) {
        puts("Replay: skipped; give a trace as the argument");
    }
    if (!is_right) {
        fprintf(stderr, "benchmark: %s\n", error.message);
    }
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
