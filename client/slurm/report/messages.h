/* A job's size, rate and raw id as the API has them. */
#pragma once

#include <fairshare.h>
#include <inttypes.h>

#include "client/slurm/source/job.h"
#include "lib/common/units.h"

/* Empty if it is unknown. */
static inline ShortText message_billing_rate(const SlurmJob *job)
{
    return job->billing == BILLING_UNKNOWN ? (ShortText){0}
                                           : units_format("%" PRId64, job->billing);
}

/* Empty for a job that has no other id, and for a task that has no number of its own yet. */
static inline ShortText message_raw_id(const SlurmJob *job)
{
    ShortText number = units_format("%u", job->number);
    return job->shares_record || strcmp(number.text, job->id) == 0 ? (ShortText){0} : number;
}

static inline Fairshare__V1__Resources message_size(Size size)
{
    Fairshare__V1__Resources message = FAIRSHARE__V1__RESOURCES__INIT;
    message.cores = size.cores;
    message.gpus = size.gpus;
    message.memory_mib = size.memory_mib;
    message.nodes = size.nodes;
    return message;
}

static inline Fairshare__V1__ResourcesEdit message_size_edit(Size size)
{
    Fairshare__V1__ResourcesEdit edit = FAIRSHARE__V1__RESOURCES_EDIT__INIT;
    edit.optional_cores_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_CORES_CORES;
    edit.optional_gpus_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_GPUS_GPUS;
    edit.optional_memory_mib_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_MEMORY_MIB_MEMORY_MIB;
    edit.optional_nodes_case = FAIRSHARE__V1__RESOURCES_EDIT__OPTIONAL_NODES_NODES;
    edit.cores = size.cores;
    edit.gpus = size.gpus;
    edit.memory_mib = size.memory_mib;
    edit.nodes = size.nodes;
    return edit;
}
