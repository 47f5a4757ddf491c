/* The commands on classes of jobs. A command that fails fills in `error` and changes nothing. */
#pragma once

#include "lib/engine/commands/engine.h"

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

JobClass *job_class_add(Engine *engine, const char *name, const JobClassEdit *edit, Error *error);
bool job_class_change(Engine *engine, JobClass *job_class, const JobClassEdit *edit, Error *error);
bool job_class_remove(Engine *engine, JobClass *job_class, Error *error);
