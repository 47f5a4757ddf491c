/* Converts the fields of libslurm's records, for both the controller and accounting. Every function
 * accepts NULL for a text or a list. The texts that they return are in the arena. */
#pragma once

#include "client/bridges/core/source.h"

/* The amount after "KEY=" in a list of TRES like "cpu=4,mem=1.5G", or 0. Memory comes in MiB. */
int64_t field_tres(const char *list, const char *key);

/* The GPUs in a list of TRES. Where both are tracked, "gres/gpu" includes "gres/gpu:TYPE". */
int64_t field_tres_gpus(const char *list);

/* The amount of "billing" in a list of TRES, or BILLING_UNKNOWN if the list is empty. */
int64_t field_billing(const char *list);

/* The GPUs in a list of GRES like "gpu:a100:2(S:0-1),nic:1" or "gres:gpu:2". */
int64_t field_gpus(const char *list);

/* Seconds, or 0 for unlimited and unset. */
int64_t field_time_limit(uint32_t minutes);

/* Rounds to six decimal places, as accounting does. An unset factor is 1. */
Fraction field_usage_factor(double factor);

Phase field_phase(uint32_t job_state);

/* The first item of a list with commas. */
const char *field_first(Arena *arena, const char *list);

/* "default" for a job that has no account. */
const char *field_account(Arena *arena, const char *account);

/* If Slurm gives no name, the uid is looked up on this host, or else written as a number. */
const char *field_user(Arena *arena, const char *name, uint32_t uid);

typedef struct {
    uint32_t number;
    uint32_t array;
    uint32_t task;   /* NO_VAL unless the job is a task of an array */
    uint32_t leader; /* of a heterogeneous job */
    uint32_t offset;
} JobNumbers;

/* The id as sacct shows it: 123, 10_3 or 21+0. */
const char *field_job_id(Arena *arena, JobNumbers numbers);
