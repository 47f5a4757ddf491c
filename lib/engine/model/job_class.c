#include "lib/engine/model/job_class.h"

void access_free(Access *access)
{
    for (size_t i = 0; i < access->users.count; i++) {
        free(access->users.items[i]);
    }
    ARRAY_FREE(access->users);
    ARRAY_FREE(access->projects);
}

Fraction job_class_factor(const JobClassSpec *spec, OptionalAmount stated)
{
    if (spec->charge_factor_is_set || !stated.given) {
        return spec->charge_factor;
    }
    return fraction_make((Wide)stated.value, MILLIONTHS);
}

bool job_class_check_access(const JobClass *job_class, const ShareNode *project, const char *user,
                            Error *error)
{
    const Access *access = &job_class->access;
    bool allowed = access->projects.count == 0 && access->users.count == 0;
    for (size_t i = 0; !allowed && i < access->projects.count; i++) {
        allowed = share_node_is_within(project, access->projects.items[i]);
    }
    for (size_t i = 0; !allowed && i < access->users.count; i++) {
        allowed = strcmp(access->users.items[i], user) == 0;
    }
    if (!allowed) {
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "class '%s' is open neither to user '%s' nor to the job's project; choose "
                    "another class, or have one of them added to it",
                    job_class->entity.name, user);
    }
    return true;
}
