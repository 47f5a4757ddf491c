/* The machine's limits: what the same work costs with no daemon in it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/benchmark/baselines/bare_jobs.h"
#include "tests/benchmark/baselines/database.h"
#include "tests/benchmark/benchmark.h"

enum {
    REPEATS = 1000,
    MESSAGE_BYTES = 64,
    BLOCK_BYTES = 4096,
    ROWS_PER_COMMIT = 1024, /* as the daemon has */
};

static bool fail_system(Bench *bench, const char *what)
{
    return FAIL(bench->error, ERROR_UNAVAILABLE, "%s: %s", what, strerror(errno));
}

static bool tabulate(Bench *bench, const char *name, Baseline baseline, Samples *samples,
                     bool is_done)
{
    if (is_done) {
        table_add_times(bench->table, &(Measure){.name = name, .serves_as = baseline}, samples);
    }
    samples_free(samples);
    return is_done;
}

static bool measure_round_trip(Bench *bench)
{
    int ends[2];
    pid_t echo = 0;
    char message[MESSAGE_BYTES] = "";
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (echo = fork()) < 0) {
        return fail_system(bench, "cannot start an echo");
    }
    if (echo == 0) {
        close(ends[0]);
        while (read(ends[1], message, MESSAGE_BYTES) > 0 &&
               write(ends[1], message, MESSAGE_BYTES) > 0) {
        }
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    Samples samples = {0};
    bool is_going = true;
    for (int i = 0; is_going && i < REPEATS; i++) {
        Stopwatch watch = stopwatch_start(0);
        is_going = (write(ends[0], message, MESSAGE_BYTES) > 0 &&
                    read(ends[0], message, MESSAGE_BYTES) > 0) ||
                   fail_system(bench, "no echo");
        stopwatch_stop(&watch, &samples);
    }
    close(ends[0]);
    waitpid(echo, NULL, 0);
    return tabulate(bench, "round trip on a Unix socket", BASELINE_ROUND_TRIP, &samples, is_going);
}

static bool measure_fdatasync(Bench *bench)
{
    int file = open("bare.block", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    char block[BLOCK_BYTES] = "";
    Samples samples = {0};
    bool is_going = true;
    for (size_t i = 0; is_going && i < bench_rounds(bench, REPEATS).wanted; i++) {
        Stopwatch watch = stopwatch_start(0);
        is_going = (pwrite(file, block, BLOCK_BYTES, 0) > 0 && fdatasync(file) == 0) ||
                   fail_system(bench, "cannot write");
        stopwatch_stop(&watch, &samples);
    }
    close(file);
    return tabulate(bench, "overwriting 4 KiB, and fdatasync", BASELINE_FDATASYNC, &samples,
                    is_going);
}

static bool measure_inserts(Bench *bench, BareJobs *jobs)
{
    sqlite3 *database = jobs->database;
    size_t count = bench->workload->pending_count;
    Stopwatch watch = stopwatch_start(0);
    bool is_going = database_run(database, "BEGIN", bench->error);
    for (size_t i = 1; is_going && i <= count; i++) {
        is_going =
            bare_jobs_insert(jobs) &&
            (i % ROWS_PER_COMMIT != 0 || database_run(database, "COMMIT; BEGIN", bench->error));
    }
    if (!is_going || !database_run(database, "COMMIT", bench->error)) {
        return false;
    }
    Samples samples = {0};
    stopwatch_stop(&watch, &samples);
    Measure measure = {"bare indexed SQLite inserts, 1,024 to a commit", UNIT_PER_SECOND,
                       .serves_as = BASELINE_INSERTS};
    table_add_rate(bench->table, &measure, &samples, count);
    samples_free(&samples);
    return true;
}

static bool measure_scan(Bench *bench, sqlite3 *database)
{
    Stopwatch watch = stopwatch_start(0);
    sqlite3_stmt *scan = NULL;
    sqlite3_prepare_v2(database, "SELECT * FROM jobs", -1, &scan, NULL);
    size_t count = 0;
    for (; sqlite3_step(scan) == SQLITE_ROW; count++) {
        sqlite3_column_text(scan, 0);
        for (int column = 1; column < sqlite3_column_count(scan); column++) {
            sqlite3_column_int64(scan, column);
        }
    }
    sqlite3_finalize(scan);
    Samples samples = {0};
    stopwatch_stop(&watch, &samples);
    bool is_whole =
        count == bench->workload->pending_count || database_fail(database, bench->error);
    return tabulate(bench, "bare scan of those rows", BASELINE_SCAN, &samples, is_whole);
}

static bool measure_sqlite(Bench *bench)
{
    BareJobs jobs;
    bool is_done = bare_jobs_open(&jobs, bench->workload, bench->error) &&
                   measure_inserts(bench, &jobs) && measure_scan(bench, jobs.database);
    bare_jobs_close(&jobs);
    return is_done;
}

bool measure_machine(Bench *bench)
{
    return measure_round_trip(bench) && measure_fdatasync(bench) && measure_sqlite(bench);
}
