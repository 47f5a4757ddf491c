/* A class: a kind of job, such as a quality of service. It gives its jobs a tier, a charge factor
 * and caps, and may be open only to some users and projects. */
#pragma once

#include "lib/engine/model/share_node.h"

/* Who may use a class: these users, and everybody beneath these projects. If both lists are empty,
 * everybody may. */
typedef struct {
    ARRAY(ShareNode *) projects;
    ARRAY(char *) users;
} Access;

typedef struct {
    int64_t tier;
    Fraction charge_factor;      /* the operator's factor if set, or else usage_factor, or else 1 */
    bool charge_factor_is_set;   /* an operator has set charge_factor */
    OptionalAmount usage_factor; /* the resource manager's, in millionths */
    int64_t max_time;            /* 0 for none */
    int64_t max_value;           /* the most value that a job can lose; 0 for no cap */
} JobClassSpec;

typedef struct JobClass {
    Entity entity;
    JobClassSpec spec;
    Access access;
    JobCounts jobs;
} JobClass;

/* The charge factor of a run. `stated` is the resource manager's factor for the run, in
 * millionths. */
Fraction job_class_factor(const JobClassSpec *spec, OptionalAmount stated);

/* `project` is NULL if the job's project is yet to be created. */
bool job_class_check_access(const JobClass *job_class, const ShareNode *project, const char *user,
                            Error *error);

void access_free(Access *access);
