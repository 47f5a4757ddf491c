/* How a handler is defined, and what the handlers of several files share.
 *
 * A handler converts its request, calls the engine or reads the store, and converts the result. The
 * .proto files say what each method does, and rpc/call.h says what a handler may do. The guard in
 * table.h has passed before the handler runs. */
#pragma once

#include "daemon/api/fields.h"
#include "daemon/api/messages.h"
#include "daemon/methods/parts.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/commands/events.h"

/* HANDLER(AddClass) { ... } defines the handler of that method. Its parameters are `call`, and the
 * call's typed `request` and `response`. HANDLER_OF adds a part of the daemon (parts.h). */
#define HANDLER(name) bool handle_##name(HANDLER_PARAMETERS(name))
#define HANDLER_OF(name, part) bool handle_##name(HANDLER_PARAMETERS(name), part)
#define HANDLER_PARAMETERS(name)                                                                   \
    Call *call, const Fairshare__V1__##name##Request *request __attribute__((unused)),             \
        Fairshare__V1__##name##Response *response __attribute__((unused))

#define METHOD(name, kind, guard) HANDLER(name);
#define METHOD_OF(Part, name, kind, guard) HANDLER_OF(name, Part *);
#include "daemon/methods/table.h"
#undef METHOD
#undef METHOD_OF

/* Has a reader thread answer the call. Evaluates to true, so that a handler can return it. */
#define ANSWER_WITH_REPORT(readers, call, function, input)                                         \
    (readers_answer(readers, call, function, &(input), sizeof(input)), true)

/* --- Look-ups, besides those of rpc/lookups.h. A failed look-up sets the call's error. --- */

static inline ShareNode *call_project(const Call *call, const char *name)
{
    return project_require(call->site, name, call->error);
}

static inline ShareNode *call_membership(const Call *call, const char *project, const char *user)
{
    return membership_require(call->site, project, user, call->error);
}

/* An empty name is not an error: `*partition` is then NULL. */
static inline bool call_optional_partition(const Call *call, const char *name,
                                           Partition **partition)
{
    *partition = text_is_given(name) ? call_partition(call, name) : NULL;
    return *partition != NULL || !text_is_given(name);
}

/* Converts an event and finds its cluster. The caller frees the value and the duration of the
 * event's edit, even if this fails. */
bool call_read_event(const Call *call, const char *cluster, const Fairshare__V1__JobEvent *message,
                     JobEvent *event);

/* The serial of a live or ended job, or 0. A `submit_time` of 0 means the id's latest job. */
int64_t call_job_serial(const Call *call, const char *cluster_name, const char *id,
                        int64_t submit_time);

/* A live or ended job with its runs. NULL if the job is unknown or hidden from the caller. */
Fairshare__V1__Job *call_read_job(const Call *call, const char *cluster, const char *id,
                                  int64_t submit_time);

/* --- Parts of several responses --- */

Fairshare__V1__Partition *partition_to_message(Arena *arena, const Partition *partition);

/* Whether the caller may see the award of `holder`, and the award covers `project` or is beneath
 * it. A NULL project stands for all projects. */
static inline bool award_is_listed(const Account *holder, const ShareNode *project,
                                   const Visibility *visibility)
{
    return visibility_has_node(visibility, holder->node->entity.id) &&
           (project == NULL || share_node_is_within(project, holder->node) ||
            share_node_is_within(holder->node, project));
}

/* These two responses have only the awards for which award_is_listed is true. */
Fairshare__V1__ListBalancesResponse balances_to_message(const Call *call, const Domain *domain,
                                                        const ShareNode *project);
Fairshare__V1__GetJeopardyForecastResponse
closing_forecast_to_message(const Call *call, const Domain *domain, const ShareNode *project);
