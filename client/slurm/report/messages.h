/* Sizes as the API has them. */
#pragma once

#include <fairshare.h>

#include "client/slurm/source/job.h"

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
