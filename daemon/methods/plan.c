#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"

bool handle_get_plan(Call *call, Plans *plans)
{
    const Fairshare__V1__GetPlanRequest *request = call->request;
    const Partition *partition = call_partition(call, request->partition);
    if (partition != NULL) {
        plans_answer(plans, call, partition);
    }
    return partition != NULL;
}

bool handle_watch_plan(Call *call, Plans *plans)
{

    const Fairshare__V1__WatchPlanRequest *request = call->request;
    return plans_watch(plans, call, request->partition);
}

static bool read_queue_query(const Call *call, QueueQuery *query)
{
    const Fairshare__V1__ListQueueRequest *request = call->request;
    if (request->limit < 0) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "the limit is negative; give 0 for all");
    }
    if (text_is_given(request->partition)) {
        query->partition = call_partition(call, request->partition);
        if (query->partition == NULL) {
            return false;
        }
    }
    ShareNode *project = NULL;
    bool is_valid = call_optional_project(call, request->project, &project) &&
                    call_optional_user(call, request->user) &&
                    page_size_of(request->page_size, &query->page_size, call->error);
    query->project = project;
    query->visibility = visibility_of_activity(call);
    return is_valid;
}

bool handle_list_queue(Call *call, Listings *listings)
{
    QueueQuery query = {.request = call->request};
    if (text_is_given(query.request->page_token)) {
        return listings_send_page(listings, call, query.request->page_token);
    }
    if (!read_queue_query(call, &query)) {
        return false;
    }
    listings_begin(listings, call, &query);
    return true;
}
