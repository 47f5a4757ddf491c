/* Reads the fields that the controller's records and accounting's have in common. All take NULL. */
#pragma once

#include "client/slurm/source/job.h"

/* The amount after "KEY=" in a list like "cpu=4,mem=1.5G", or 0. Memory comes in MiB. */
int64_t field_tres(const char *list, const char *key);

/* The GPUs in such a list. Where both are tracked, "gres/gpu" includes "gres/gpu:TYPE". */
int64_t field_tres_gpus(const char *list);

/* The amount of "billing" in such a list, or BILLING_UNKNOWN if the list is empty. */
int64_t field_billing(const char *list);

/* The GPUs in a list like "gpu:a100:2(S:0-1),nic:1" or "gres:gpu:2". */
int64_t field_gpus(const char *list);

/* Seconds, or 0 for unlimited and unset. */
int64_t field_time_limit(uint32_t minutes);

Phase field_phase(uint32_t job_state);

/* Texts in the arena. */
const char *field_first(Arena *arena, const char *list);
const char *field_account(Arena *arena, const char *account);
const char *field_user(Arena *arena, const char *name, uint32_t uid);

typedef struct {
    uint32_t number;
    uint32_t array;
    uint32_t task;
    uint32_t leader; /* of a heterogeneous job */
    uint32_t offset;
} JobNumbers;

/* Sets the job's id, number and array. */
void field_identify(Arena *arena, SlurmJob *job, JobNumbers numbers);
