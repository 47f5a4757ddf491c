/* A class: a kind of job, such as a quality of service. */
#pragma once

#include "lib/engine/model/share_node.h"

/* Who may use a class: these users, and everybody beneath these projects. Empty allows all. */
typedef struct {
    ARRAY(ShareNode *) projects;
    ARRAY(char *) users;
} Access;

typedef struct {
    int64_t tier;
    Fraction charge_factor;      /* the operator's if one is set, else usage_factor, else 1 */
    bool charge_factor_is_set;   /* by an operator */
    OptionalAmount usage_factor; /* the resource manager's, in millionths */
    int64_t max_time;            /* 0 for none */
    int64_t max_value;           /* the most that a job can stand to lose; 0 for any */
} JobClassSpec;

typedef struct JobClass {
    Entity entity;
    JobClassSpec spec;
    Access access;
    JobCounts jobs;
} JobClass;

/* The factor of a run for which the resource manager may have stated one, in millionths. */
Fraction job_class_factor(const JobClassSpec *spec, OptionalAmount stated);

/* `project` is NULL for one that is yet to be created. */
bool job_class_check_access(const JobClass *job_class, const ShareNode *project, const char *user,
                            Error *error);

void access_free(Access *access);
