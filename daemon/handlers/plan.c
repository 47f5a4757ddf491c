#include "daemon/daemon.h"
#include "daemon/handlers/handlers.h"
#include "daemon/messages.h"
#include "daemon/plans/offers.h"
#include "daemon/plans/queue_pages.h"
#include "daemon/rpc/survey.h"

/* A call that waits for a task. */
typedef struct {
    Promise promise;
    Listings *listings;
    uint64_t listing_id;
    ListingOwner owner;
} Waiter;

/* NULL if the call was postponed, because the task is slow and there is no room for it. */
static Waiter *begin_waiting(Call *call, bool is_slow)
{
    if (is_slow && !tasks_have_room(&call->daemon->tasks, call->is_guest)) {
        call->answer = ANSWER_POSTPONED;
        return NULL;
    }
    Waiter *waiter = memory_new(1, sizeof(*waiter));
    waiter->promise = call_promise(call);
    waiter->listings = &call->daemon->listings;
    waiter->owner = (ListingOwner){call->peer->caller, call->is_guest};
    return waiter;
}

static void send_plan(void *context, const Offers *offers, const Error *failure)
{
    Waiter *waiter = context;
    Reply reply = {.error = failure};
    if (offers != NULL) {
        reply.body = offers->response;
    }
    promise_keep(&waiter->promise, &reply);
    free(waiter);
}

bool handle_get_plan(Call *call)
{
    const Fairshare__V1__GetPlanRequest *request = call->request;
    const Partition *partition = call_partition(call, request->partition);
    if (partition == NULL) {
        return false;
    }
    Waiter *waiter = begin_waiting(call, offers_are_slow(partition));
    if (waiter != NULL) {
        offers_request(call->daemon, partition, call->is_guest, send_plan, waiter);
    }
    return true;
}

bool handle_watch_plan(Call *call)
{
    const Fairshare__V1__WatchPlanRequest *request = call->request;
    const Partition *partition = call_partition(call, request->partition);
    return partition != NULL && watches_add(call, partition);
}

static bool send_later_page(Call *call, const char *token)
{
    Reply reply = {0};
    if (!listings_find_page(&call->daemon->listings, &call->peer->caller, token, &reply.body,
                            call->error)) {
        return false;
    }
    Promise promise = call_promise(call);
    promise_keep(&promise, &reply);
    free(reply.body.data);
    return true;
}

static void send_first_page(void *context, struct evbuffer *listing, const Error *failure)
{
    Waiter *waiter = context;
    Reply reply = {.error = failure};
    if (failure == NULL) {
        reply.body = listings_add(waiter->listings, waiter->listing_id, &waiter->owner, listing);
    }
    promise_keep(&waiter->promise, &reply);
    free(reply.body.data);
    free(waiter);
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
    Node *project = NULL;
    bool is_valid = call_optional_project(call, request->project, &project) &&
                    call_optional_user(call, request->user) &&
                    page_size_of(request->page_size, &query->page_size, call->error);
    query->project = project;
    query->sight = sight_of_activity(call);
    query->is_for_guest = call->is_guest;
    return is_valid;
}

bool handle_list_queue(Call *call)
{
    Daemon *daemon = call->daemon;
    QueueQuery query = {.daemon = daemon, .request = call->request};
    if (text_is_given(query.request->page_token)) {
        return send_later_page(call, query.request->page_token);
    }
    if (!read_queue_query(call, &query)) {
        return false;
    }
    if (query.request->with_forecast && !forecaster_is_ready(call, NULL)) {
        return true;
    }
    bool is_slow = queue_pages_are_slow(&query) || (call->is_guest && survey_is_slow(call->engine));
    Waiter *waiter = begin_waiting(call, is_slow);
    if (waiter != NULL) {
        query.listing_id = listings_new_id(&daemon->listings);
        waiter->listing_id = query.listing_id;
        task_run(&daemon->tasks, &(Task){queue_pages_produce, &query, is_slow, call->is_guest,
                                         send_first_page, waiter});
    }
    return true;
}
