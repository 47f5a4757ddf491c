#include "tests/benchmark/slurm/calls.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <unistd.h>

void slurm_calls_begin(void)
{
    slurm_init(NULL);
}

void slurm_calls_end(void)
{
    slurm_fini();
}

bool slurm_calls_submit(char *account, int64_t cores, int64_t minutes, Error *error)
{
    char *environment[] = {"PATH=/bin"};
    job_desc_msg_t request;
    slurm_init_job_desc_msg(&request);
    request.account = account;
    request.min_cpus = (uint32_t)cores;
    request.num_tasks = (uint32_t)cores;
    request.time_limit = (uint32_t)minutes;
    request.script = "#!/bin/sh\n";
    request.work_dir = "/";
    request.std_out = "/dev/null";
    request.environment = environment;
    request.env_size = 1;
    request.user_id = getuid();
    request.group_id = getgid();
    submit_response_msg_t *response = NULL;
    if (slurm_submit_batch_job(&request, &response) != SLURM_SUCCESS) {
        return FAIL(error, ERROR_UNAVAILABLE, "Slurm refused a job: %s", slurm_strerror(errno));
    }
    slurm_free_submit_response_response_msg(response);
    return true;
}

bool slurm_calls_are_answered(void)
{
    return slurm_ping(0) == SLURM_SUCCESS;
}
