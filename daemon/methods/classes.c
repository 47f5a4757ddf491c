#include "lib/engine/commands/classes.h"
#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"

static JobClassEdit read_edit(const Fairshare__V1__JobClassEdit *message)
{
    JobClassEdit edit = {0};
    if (message == NULL) {
        return edit;
    }
    edit.tier = OPTIONAL_FIELD(message, tier);
    edit.charge_factor = message->charge_factor;
    edit.usage_factor = message->usage_factor;
    edit.max_time = OPTIONAL_FIELD(message, max_time);
    edit.max_value = OPTIONAL_FIELD(message, max_value);
    if (message->access != NULL) {
        edit.replaces_access = true;
        edit.projects = message->access->projects;
        edit.project_count = message->access->n_projects;
        edit.users = message->access->users;
        edit.user_count = message->access->n_users;
    }
    return edit;
}

bool handle_add_class(Call *call)
{
    const Fairshare__V1__AddClassRequest *request = call->request;
    JobClassEdit edit = read_edit(request->edit);
    return job_class_add(call->engine, request->name, &edit, call->error) != NULL;
}

bool handle_change_class(Call *call)
{
    const Fairshare__V1__ChangeClassRequest *request = call->request;
    JobClass *job_class = call_class(call, request->name);
    JobClassEdit edit = read_edit(request->edit);
    return job_class != NULL && job_class_change(call->engine, job_class, &edit, call->error);
}

bool handle_remove_class(Call *call)
{
    const Fairshare__V1__RemoveClassRequest *request = call->request;
    JobClass *job_class =
        name_require(&call->site->classes.names, ENTITY_CLASS, request->name, call->error);
    return job_class != NULL && job_class_remove(call->engine, job_class, call->error);
}

/* A user on the list may use the class in any project, which is that user's own business. */
static Fairshare__V1__Access *access_to_message(Arena *arena, const Access *access,
                                                const Visibility *visibility)
{
    Fairshare__V1__Access *message = ARENA_MESSAGE(arena, access);
    message->users = arena_new(arena, access->users.count, sizeof(*message->users));
    for (size_t i = 0; i < access->users.count; i++) {
        if (visibility_is_full(visibility) ||
            strcmp(access->users.items[i], visibility->name) == 0) {
            message->users[message->n_users++] = access->users.items[i];
        }
    }
    message->projects = arena_new(arena, access->projects.count, sizeof(*message->projects));
    for (size_t i = 0; i < access->projects.count; i++) {
        const Entity *project = &access->projects.items[i]->entity;
        if (visibility_has_node(visibility, project->id)) {
            message->projects[message->n_projects++] = project->name;
        }
    }
    return message;
}

static Fairshare__V1__JobClass *class_to_message(Arena *arena, const JobClass *job_class,
                                                 const Visibility *visibility)
{
    Fairshare__V1__JobClass *message = ARENA_MESSAGE(arena, job_class);
    message->name = job_class->entity.name;
    message->tier = (int32_t)job_class->spec.tier;
    message->charge_factor = fraction_to_text(arena, job_class->spec.charge_factor);
    message->charge_factor_is_set = job_class->spec.charge_factor_is_set;
    if (job_class->spec.usage_factor.given) {
        Fraction stated = fraction_make((Wide)job_class->spec.usage_factor.value, MILLIONTHS);
        message->usage_factor = fraction_to_text(arena, stated);
    }
    message->max_time = job_class->spec.max_time;
    message->max_value = job_class->spec.max_value;
    const Access *access = &job_class->access;
    message->access = access_to_message(arena, access, visibility);
    size_t shown = message->access->n_projects + message->access->n_users;
    message->hidden_access_entries =
        (int64_t)(access->projects.count + access->users.count - shown);
    message->pending_jobs = job_class->jobs.pending;
    message->running_jobs = job_class->jobs.running;
    return message;
}

bool handle_list_classes(Call *call)
{
    Fairshare__V1__ListClassesResponse *response = call->response;
    const Registry *classes = &call->site->classes;
    Visibility visibility = visibility_of_activity(call);
    response->classes = arena_new(call->arena, classes->all.count, sizeof(*response->classes));
    for (size_t i = 0; i < classes->all.count; i++) {
        if (!classes->all.items[i]->removed) {
            response->classes[response->n_classes++] =
                class_to_message(call->arena, (const JobClass *)classes->all.items[i], &visibility);
        }
    }
    return true;
}
