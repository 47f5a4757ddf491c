/* A table of nodes, and a table of jobs on a few nodes. Whatever is read must replay to its end.
 * The target `histories` imports tables of jobs. */
#include <unistd.h>

#include "client/simulator/machine_use.h"
#include "client/simulator/replay.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

/* Larger inputs are only read, because replaying them would slow every run. */
enum {
    REPLAYED_NODES_MAX = 1000
};

static const char fixed_nodes[] = "node,cores,memory,gpus,gpu_type,resources,features,partitions\n"
                                  "c[1-3],8,16G,0,,,ib,cpu\n"
                                  "g1,16,64G,4,a100,fpga=1,ib avx,gpu cpu\n"
                                  "g2,8,0,3,,gpu:t4=1 gpu:v100=1,,gpu\n";

static const char fixed_jobs[] = "job_id,submit,run,cores,memory,gpus,nodes,exclusive\n"
                                 "1,0,60,1,0,0,0,no\n"
                                 "2,0,60,4,1G,1,1,no\n"
                                 "3,5,60,2,0,0,2,yes\n"
                                 "4,5,60,2,0,2,0,no\n";

static void require_all_remarks(const Remarks *remarks)
{
    require_remarks(remarks->problems.items, remarks->problems.count);
    require_remarks(remarks->notes.items, remarks->notes.count);
}

static void require_sound_use(const Trace *trace)
{
    Span span = {trace->first_submit_time, 0};
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        REQUIRE(job->start_time >= job->submit_time && job->placement->nodes.count > 0);
        span.until = amount_max(span.until, trace_job_end_time(job));
    }
    MachineUse *use = machine_use_of(trace, span);
    for (size_t i = 0; i < use->count; i++) {
        REQUIRE_OF(use->of[i].name, machine_use_fraction(use, i) <= 1 + 1e-9);
    }
    REQUIRE(use->stranded_fraction >= 0 && use->stranded_fraction <= 1);
    free(use);
}

static void replay_jobs(const ReplayMachine *machine, const char *path)
{
    Trace trace;
    Error error = {0};
    if (explained(trace_read(&trace, path, machine, &error), &error)) {
        REQUIRE(trace.remarks.problems.count == 0);
        Months months = {0};
        Overrides settings = {.values = {NULL}};
        ReplaySite site = {.settings = &settings};
        if (replay_site(site, &trace, &months, scheduler_in_process, NULL, &error)) {
            require_sound_use(&trace);
        } else {
            /* Only a charge or a time that is too large may stop a job that was admitted. */
            REQUIRE_OF(error.message, error.code == ERROR_INVALID_ARGUMENT);
        }
    }
    require_all_remarks(&trace.remarks);
    trace_free(&trace);
}

static void replay_files(const char *nodes_path, const char *jobs_path)
{
    ReplayMachine machine = {0};
    Remarks remarks = {0};
    Error error = {0};
    if (explained(node_table_read(&machine.nodes, nodes_path, &remarks, &error), &error)) {
        REQUIRE(remarks.problems.count == 0);
        resource_list_add(&machine.pooled, "license:matlab", 2);
        if (explained(machine_prepare(&machine, REPLAY_PARTITION, &error), &error) &&
            machine.capacity.size.of[RESOURCE_NODES] <= REPLAYED_NODES_MAX) {
            replay_jobs(&machine, jobs_path);
        }
    }
    require_all_remarks(&remarks);
    remarks_free(&remarks);
    replay_machine_free(&machine);
}

static void test(const Input *input)
{
    MemoryFile nodes = memory_file_create(fixed_nodes, strlen(fixed_nodes));
    MemoryFile jobs = memory_file_create(fixed_jobs, strlen(fixed_jobs));
    replay_files(input->path, jobs.path);
    replay_files(nodes.path, input->path);
    close(nodes.descriptor);
    close(jobs.descriptor);
}

const Target tables_target = {.name = "tables", .test = test, .short_runs = 200};
