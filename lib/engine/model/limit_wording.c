#include "lib/engine/model/limit_wording.h"

#include <stdio.h>

#include "lib/engine/model/job_class.h"

static void add_part(ScopeText *whole, const char *kind, const char *name)
{
    size_t used = strlen(whole->text);
    snprintf(whole->text + used, sizeof(whole->text) - used, "%s%s %s", used > 0 ? " in " : "",
             kind, name);
}

ScopeText limit_scope_describe(const LimitScope *scope)
{
    ScopeText whole = {""};
    if (scope->each_user) {
        add_part(&whole, "each", "user");
    }
    if (text_is_given(scope->user)) {
        add_part(&whole, "user", scope->user);
    }
    if (scope->project != NULL) {
        add_part(&whole, "project", scope->project->entity.name);
    }
    if (scope->job_class != NULL) {
        add_part(&whole, "class", scope->job_class->entity.name);
    }
    return whole;
}
