/* A class: a kind of job, such as a quality of service. */
#pragma once

#include "lib/common/amount.h"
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

typedef struct {
    OptionalAmount tier;
    const char *charge_factor; /* NULL or empty for no change; "none" to unset it */
    const char *usage_factor;  /* NULL or empty for no change */
    OptionalAmount max_time;
    OptionalAmount max_value;

    bool replaces_access;
    char *const *projects;
    size_t project_count;
    char *const *users;
    size_t user_count;
} JobClassEdit;

/* The commands. Each changes nothing when it fails. */
JobClass *job_class_add(struct Engine *engine, const char *name, const JobClassEdit *edit,
                        Error *error);
bool job_class_change(struct Engine *engine, JobClass *job_class, const JobClassEdit *edit,
                      Error *error);
bool job_class_remove(struct Engine *engine, JobClass *job_class, Error *error);

/* The factor of a run for which the resource manager may have stated one, in millionths. */
Fraction job_class_factor(const JobClassSpec *spec, OptionalAmount stated);

/* `project` is NULL for one that is yet to be created. */
bool job_class_check_access(const JobClass *job_class, const ShareNode *project, const char *user,
                            Error *error);

/* For registry_free. */
void job_class_release(void *entity);
