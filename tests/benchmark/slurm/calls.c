#include "tests/benchmark/slurm/calls.h"

#include <errno.h>
#include <inttypes.h>
#include <slurm/slurm.h>
#include <unistd.h>

#include "lib/common/units.h"

void slurm_calls_begin(void)
{
    slurm_init(NULL);
}

void slurm_calls_end(void)
{
    slurm_fini();
}

/* The request borrows `gpus`. */
static job_desc_msg_t describe(const SlurmJob *job, ShortText *gpus)
{
    job_desc_msg_t request;
    slurm_init_job_desc_msg(&request);
    request.account = (char *)job->account;
    request.partition = (char *)job->partition;
    request.features = (char *)job->features;
    request.req_nodes = (char *)job->node_list;
    request.num_tasks = (uint32_t)job->tasks;
    request.cpus_per_task = (uint16_t)job->cores_per_task;
    request.min_cpus = (uint32_t)(job->tasks * job->cores_per_task);
    request.time_limit = (uint32_t)job->minutes;
    request.user_id = getuid();
    request.group_id = getgid();
    request.work_dir = "/";
    if (job->nodes > 0) {
        request.min_nodes = request.max_nodes = (uint32_t)job->nodes;
    }
    if (job->gpus_per_task > 0) {
        *gpus = units_format("gres:gpu:%" PRId64, job->gpus_per_task);
        *(job->nodes > 0 ? &request.tres_per_node : &request.tres_per_task) = gpus->text;
    }
    if (job->core_memory > 0) {
        request.pn_min_memory = (uint64_t)job->core_memory | MEM_PER_CPU;
    } else if (job->node_memory > 0) {
        request.pn_min_memory = (uint64_t)job->node_memory;
    }
    if (job->is_exclusive) {
        request.shared = JOB_SHARED_NONE;
    }
    return request;
}

bool slurm_calls_submit(const SlurmJob *job, Error *error)
{
    char *environment[] = {"PATH=/bin"};
    ShortText gpus;
    job_desc_msg_t request = describe(job, &gpus);
    request.script = "#!/bin/sh\n";
    request.std_out = "/dev/null";
    request.environment = environment;
    request.env_size = 1;
    submit_response_msg_t *response = NULL;
    if (slurm_submit_batch_job(&request, &response) != SLURM_SUCCESS) {
        return FAIL(error, ERROR_UNAVAILABLE, "Slurm refused a job: %s", slurm_strerror(errno));
    }
    slurm_free_submit_response_response_msg(response);
    return true;
}

bool slurm_calls_allocate(const SlurmJob *job, Error *error)
{
    ShortText gpus;
    job_desc_msg_t request = describe(job, &gpus);
    request.immediate = true;
    resource_allocation_response_msg_t *response = NULL;
    if (slurm_allocate_resources(&request, &response) != SLURM_SUCCESS) {
        return FAIL(error, ERROR_UNAVAILABLE, "Slurm started no job on %s: %s", job->node_list,
                    slurm_strerror(errno));
    }
    slurm_free_resource_allocation_response_msg(response);
    return true;
}

bool slurm_calls_are_answered(void)
{
    return slurm_ping(0) == SLURM_SUCCESS;
}
