#include "daemon/api/messages.h"
#include "daemon/daemon.h"
#include "daemon/methods/handlers.h"
#include "daemon/plans/offers.h"
#include "daemon/plans/queue_pages.h"
#include "daemon/rpc/visibility_of.h"

/* Postpones the call if its task is slow and there is no room for it. */
static bool find_room(Call *call, bool is_slow)
{
    if (is_slow && !tasks_have_room(&call->daemon->tasks, call->is_guest)) {
        call->answer = ANSWER_POSTPONED;
    }
    return call->answer != ANSWER_POSTPONED;
}

static void send_plan(void *deferred, const Offers *offers, const Error *failure)
{
    Reply reply = {.error = failure};
    if (offers != NULL) {
        reply.body = offers->response;
    }
    deferred_reply_send(deferred, &reply);
    free(deferred);
}

bool handle_get_plan(Call *call)
{
    const Fairshare__V1__GetPlanRequest *request = call->request;
    const Partition *partition = call_partition(call, request->partition);
    if (partition == NULL) {
        return false;
    }
    if (find_room(call, offers_are_slow(partition))) {
        DeferredReply *deferred = memory_new(1, sizeof(*deferred));
        *deferred = call_defer(call);
        offers_request(call->daemon, partition, call->is_guest, send_plan, deferred);
    }
    return true;
}

bool handle_watch_plan(Call *call)
{
    if (!group_check_leads(call->daemon->group, call->error)) {
        return false;
    }
    const Fairshare__V1__WatchPlanRequest *request = call->request;
    const Partition *partition = call_partition(call, request->partition);
    return partition != NULL && watches_add(call, partition);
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

bool handle_list_queue(Call *call)
{
    Daemon *daemon = call->daemon;
    QueueQuery query = {.daemon = daemon, .request = call->request};
    if (text_is_given(query.request->page_token)) {
        return listings_send_page(&daemon->listings, call, query.request->page_token);
    }
    if (!read_queue_query(call, &query)) {
        return false;
    }
    if (query.request->with_forecast && !forecaster_is_ready(call, NULL)) {
        return true;
    }
    bool is_slow = queue_pages_are_slow(&query);
    if (find_room(call, is_slow)) {
        Listing *listing = listings_begin(&daemon->listings, call);
        query.listing_id = listing_id(listing);
        task_run(&daemon->tasks, &(Task){queue_pages_produce, &query, is_slow, call->is_guest,
                                         listing_finish, listing, .take_part = listing_take_pages});
    }
    return true;
}
