/* Real Slurm with the same pending jobs, under Fair Tree with an account for each project. It has
 * one user, and one node that a single job fills. The partition is closed until the backfill is
 * timed, so nothing else competes. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/benchmark/site/scratch.h"
#include "tests/benchmark/slurm/calls.h"
#include "tests/benchmark/slurm/cluster.h"

#define POLL_SECONDS 0.02

enum {
    LISTING_COUNT = 3,
    PATIENCE_SECONDS = 300,
};

static const char fill_script[] =
    "set -e; sbatch -A p0 --exclusive -t 60 -o /dev/null --wrap 'exec sleep 1h';"
    "timeout 60 sh -c 'until squeue -h -t running | grep -q .; do sleep 0.1; done';"
    "scontrol update PartitionName=batch State=DOWN";

static bool measure_slurm_submits(Bench *bench, pid_t controller)
{
    const Workload *workload = bench->workload;
    Stopwatch watch = stopwatch_start(controller);
    for (size_t i = 0; i < workload->pending_count; i++) {
        const TraceJob *job = workload_job(workload, workload->running_count + i);
        SlurmJob request = {job->user->project->entity.name, "batch",
                            .minutes = 1 + job->time_limit / SECONDS_PER_MINUTE,
                            .tasks = amount_min(job->cores, SLURM_NODE_CORES), .cores_per_task = 1};
        if (!slurm_calls_submit(&request, bench->error)) {
            return false;
        }
    }
    Samples samples = {0};
    stopwatch_stop(&watch, &samples);
    Measure rate = {"submits through libslurm, not durable", UNIT_PER_SECOND,
                    .serves_as = BASELINE_SLURM_SUBMITS};
    table_add_rate(bench->table, &rate, &samples, workload->pending_count);
    samples_free(&samples);
    Measure memory = {"all resident memory of slurmctld, per pending job", UNIT_BYTES,
                      .serves_as = BASELINE_SLURM_MEMORY};
    double bytes = process_resident_bytes(controller) / (double)workload->pending_count;
    table_add(bench->table, &memory, (Figure){.value = bytes});
    return true;
}

static bool measure_squeue(Bench *bench, pid_t controller)
{
    const char *command[] = {"squeue", "--states=pending", "--sort=-p,i", NULL};
    Samples samples = {0};
    bool is_going = true;
    for (int i = 0; is_going && i < LISTING_COUNT; i++) {
        Stopwatch watch = stopwatch_start(controller);
        is_going = program_run(command, SLURM_LOG, bench->error);
        stopwatch_stop(&watch, &samples);
    }
    if (is_going) {
        Measure measure = {"sorted `squeue`", .serves_as = BASELINE_SLURM_QUEUE};
        table_add_times(bench->table, &measure, &samples);
    }
    samples_free(&samples);
    return is_going;
}

/* After an orderly stop, since a kill loses jobs. Sets `controller` to the new process. */
static bool measure_slurm_restart(Bench *bench, pid_t *controller)
{
    kill(*controller, SIGTERM);
    double deadline = seconds_now() + PATIENCE_SECONDS;
    while (process_resident_bytes(*controller) > 0 && seconds_now() < deadline) {
        sleep_until(seconds_now() + POLL_SECONDS);
    }
    const char *command[] = {SLURM_FOLDER "/on-loopback", SLURMCTLD, "-D", NULL};
    Stopwatch watch = stopwatch_start(0);
    *controller = program_start(command, "slurmctld.log");
    while (!slurm_calls_are_answered()) {
        if (seconds_now() > deadline) {
            return fail_with_log("slurmctld", "slurmctld.log", bench->error);
        }
        sleep_until(seconds_now() + POLL_SECONDS);
    }
    Samples samples = {0};
    stopwatch_stop(&watch, &samples);
    Measure measure = {"restart, after an orderly stop", .serves_as = BASELINE_SLURM_RESTART};
    table_add_times(bench->table, &measure, &samples);
    samples_free(&samples);
    return true;
}

bool measure_slurm(Bench *bench)
{
    if (bench->workload->pending_count > SLURM_PENDING_MAX) {
        return true;
    }
    pid_t controller = 0;
    return slurm_cluster_start(bench, "SchedulerParameters=bf_interval=1,bf_max_time=30",
                               &controller) &&
           slurm_cluster_run(bench, fill_script) && measure_slurm_submits(bench, controller) &&
           measure_squeue(bench, controller) && measure_slurm_restart(bench, &controller) &&
           slurm_cluster_measure_backfill(bench, "batch", BASELINE_SLURM_BACKFILL) &&
           slurm_cluster_stop(bench) && waitpid(controller, NULL, 0) == controller;
}
