#include "lib/engine/commands/classes.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/queue/live_jobs.h"

static bool access_fill(Access *access, const Engine *engine, const JobClassEdit *edit,
                        Error *error)
{
    for (size_t i = 0; i < edit->project_count; i++) {
        ShareNode *project = project_require(&engine->site, edit->projects[i], error);
        if (project == NULL) {
            return false;
        }
        ARRAY_PUSH(access->projects, project);
    }
    for (size_t i = 0; i < edit->user_count; i++) {
        if (!name_check("user", edit->users[i], error)) {
            return false;
        }
        ARRAY_PUSH(access->users, memory_copy_text(edit->users[i]));
    }
    return true;
}

static bool edit_factors(JobClassSpec *spec, const JobClassEdit *edit, Error *error)
{
    if (text_is_given(edit->usage_factor) &&
        !billing_parse_stated(edit->usage_factor, &spec->usage_factor, error)) {
        return FAIL_IN(error, "the usage factor");
    }
    if (text_is_given(edit->charge_factor)) {
        spec->charge_factor_is_set = strcmp(edit->charge_factor, "none") != 0;
        if (spec->charge_factor_is_set &&
            !billing_parse_factor(edit->charge_factor, &spec->charge_factor, error)) {
            return FAIL_IN(error, "the charge factor");
        }
    }
    int64_t stated = amount_or(spec->usage_factor, MILLIONTHS);
    spec->charge_factor = job_class_factor(spec, amount_given(stated));
    return true;
}

/* Fills the empty `access` only on success. */
static bool apply_edit(JobClassSpec *spec, Access *access, const Engine *engine,
                       const JobClassEdit *edit, Error *error)
{
    spec->tier = amount_or(edit->tier, spec->tier);
    spec->max_time = amount_or(edit->max_time, spec->max_time);
    if (!time_limit_check(spec->max_time, error)) {
        return false;
    }
    spec->max_value = amount_or(edit->max_value, spec->max_value);
    if (spec->max_value < 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the cap on values is negative; give 0 for none");
    }
    if (!edit_factors(spec, edit, error)) {
        return false;
    }
    if (edit->replaces_access && !access_fill(access, engine, edit, error)) {
        access_free(access);
        return false;
    }
    return true;
}

JobClass *job_class_add(Engine *engine, const char *name, const JobClassEdit *edit, Error *error)
{
    Registry *classes = &engine->site.classes;
    JobClassSpec spec = {.charge_factor = FRACTION_ONE};
    Access access = {0};
    if (!name_check_unused(&classes->names, ENTITY_CLASS, name, error) ||
        !apply_edit(&spec, &access, engine, edit, error)) {
        return NULL;
    }
    JobClass *job_class =
        registry_ensure(classes, &classes->names, ENTITY_CLASS, name, sizeof(JobClass));
    access_free(&job_class->access);
    job_class->entity.removed = false;
    job_class->spec = spec;
    job_class->access = access;
    changes_note_entity(&engine->site.changes, &job_class->entity);
    return job_class;
}

bool job_class_change(Engine *engine, JobClass *job_class, const JobClassEdit *edit, Error *error)
{
    JobClassSpec spec = job_class->spec;
    Access access = {0};
    if (!apply_edit(&spec, &access, engine, edit, error)) {
        return false;
    }
    job_class->spec = spec;
    if (edit->replaces_access) {
        access_free(&job_class->access);
        job_class->access = access;
    }
    changes_note_entity(&engine->site.changes, &job_class->entity);
    REGISTRY_FOREACH(Partition, at, &engine->site.partitions) {
        queue_note_tiers(at->queue);
    }
    if (edit->max_time.given) {
        live_jobs_refresh_all(&engine->site);
    }
    return true;
}

bool job_class_remove(Engine *engine, JobClass *job_class, Error *error)
{
    if (!entity_check_no_jobs(&job_class->entity, job_class->jobs, "remove", error) ||
        !registry_check_not_last(&engine->site.classes, &job_class->entity, error)) {
        return false;
    }
    job_class->entity.removed = true;
    changes_note_entity(&engine->site.changes, &job_class->entity);
    return true;
}
