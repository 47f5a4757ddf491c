#include "lib/engine/analysis/slots.h"
#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/methods/member.h"
#include "daemon/reads/scan.h"

enum {
    JOBS_SEEN_MAX = 4000000, /* by the plans of one request: a few seconds */
};

typedef struct {
    const Call *call;
    Planner *planner;
    ARRAY(Fairshare__V1__Slot *) slots;
    ARRAY(char *) warnings;
    int64_t jobs_seen;
    bool is_incomplete;
} Findings;

static void add_slots(Findings *findings, const SlotQuery *query)
{
    const Call *call = findings->call;
    Planner *planner = findings->planner;
    const char *project = query->membership ? query->membership->parent->entity.name : "";
    if (findings->jobs_seen >= JOBS_SEEN_MAX) {
        findings->is_incomplete = true;
        return;
    }
    Slots slots;
    Error cause;
    if (query->membership == NULL) {
        slots = slots_of_anybody(call->engine, planner, query);
    } else if (!slots_of_member(call->engine, planner, query, &slots, &cause)) {
        error_add_context(&cause, "no job of %s can start in %s", project,
                          query->partition->entity.name);
        ARRAY_PUSH(findings->warnings, arena_copy_text(call->arena, cause.message));
    }
    for (size_t i = 0; i < slots.count; i++) {
        Fairshare__V1__Slot *slot = ARENA_MESSAGE(call->arena, slot);
        slot->partition = query->partition->entity.name;
        slot->project = (char *)project;
        slot->size = resources_to_message(call->arena, &slots.items[i].size);
        slot->capacity = resources_to_message(call->arena, &query->partition->spec.capacity);
        slot->time_limit = slots.items[i].time_limit;
        ARRAY_PUSH(findings->slots, slot);
    }
    ARRAY_FREE(slots);
}

/* `wanted` has the class, and a partition unless all are wanted. */
static void answer(const Call *call, Planner *planner, SlotQuery wanted,
                   const ShareNodeList *memberships)
{
    const Engine *engine = call->engine;
    Findings findings = {.call = call, .planner = planner};
    for (Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        if (wanted.partition != NULL && at != wanted.partition) {
            continue;
        }
        if (memberships->count == 0) {
            add_slots(&findings, &(SlotQuery){at, .job_class = wanted.job_class});
        }
        for (size_t i = 0; i < memberships->count; i++) {
            add_slots(&findings, &(SlotQuery){at, wanted.job_class, memberships->items[i],
                                              &findings.jobs_seen});
        }
    }
    if (findings.is_incomplete) {
        ARRAY_PUSH(findings.warnings, "the queue is too long to try every project in every "
                                      "partition; name a project and a partition");
    }
    Fairshare__V1__ListSlotsResponse *response = call->response;
    response->incomplete = findings.is_incomplete;
    response->time = engine_now(engine);
    if (memberships->count > 0) {
        response->user = memberships->items[0]->entity.name;
    }
    response->n_slots = findings.slots.count;
    response->slots = arena_take_pointers(call->arena, findings.slots.items, findings.slots.count);
    response->n_warnings = findings.warnings.count;
    response->warnings =
        arena_take_pointers(call->arena, findings.warnings.items, findings.warnings.count);
}

static bool list_slots(Call *call, void *part)
{
    (void)part;
    const Fairshare__V1__ListSlotsRequest *request = call->request;
    SlotQuery wanted = {.job_class = call_class(call, request->job_class)};
    if (wanted.job_class == NULL) {
        return false;
    }
    if (text_is_given(request->partition)) {
        wanted.partition = call_partition(call, request->partition);
        if (wanted.partition == NULL) {
            return false;
        }
    }
    const char *user = member_name(call, request->user);
    if (!member_check_trial(call, user)) {
        return false;
    }
    ShareNodeList memberships = member_memberships(call, user, request->project);
    if (memberships.count == 0 &&
        (text_is_given(request->user) || text_is_given(request->project))) {
        return member_refuse(call, user, request->project);
    }
    answer(call, engine_planner(call->engine), wanted, &memberships);
    ARRAY_FREE(memberships);
    return true;
}

bool handle_list_slots(Call *call, Analysis *analysis)
{
    return scan_answer_on_copy(analysis->tasks, call, list_slots, analysis);
}
