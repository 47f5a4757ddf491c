#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/commands/partitions.h"

/* Whether the others' running jobs could leave the booking short when it begins. */
static bool is_in_doubt(const Booking *booking, int64_t now)
{
    Resources needed = booking_size(booking);
    for (const Run *run = booking->partition->runs; run != NULL; run = run->next) {
        bool is_insider =
            booking->project && share_node_is_within(run->job->membership, booking->project);
        if (!is_insider && job_assumed_end(run->job, now) > booking->span.from) {
            resources_add(&needed, &run->job->shape.size, 1);
        }
    }
    Resources room = partition_configured(booking->partition);
    return !resources_fit(&needed, &room);
}

bool handle_add_booking(Call *call)
{
    const Fairshare__V1__AddBookingRequest *request = call->request;
    Fairshare__V1__AddBookingResponse *response = call->response;
    ShareNode *project = NULL;
    Partition *partition = call_partition(call, request->partition);
    if (partition == NULL || !call_optional_project(call, request->project, &project)) {
        return false;
    }
    Booking booking = {
        .partition = partition,
        .project = project,
        .span = {request->start_time != 0 ? request->start_time : engine_now(call->engine),
                 request->end_time},
        .is_whole = request->size == NULL,
        .size = resources_of(request->size),
        .author = (char *)call->author,
        .reason = request->reason,
    };
    response->id = booking_add(call->engine, booking, call->error);
    if (response->id != 0 && is_in_doubt(&booking, engine_now(call->engine))) {
        response->warning = "running jobs may hold some of its resources when it begins; they are "
                            "not stopped";
    }
    return response->id != 0;
}

bool handle_remove_booking(Call *call)
{
    const Fairshare__V1__RemoveBookingRequest *request = call->request;
    return booking_remove(call->engine, request->id, call->error);
}

Fairshare__V1__Booking **bookings_to_messages(const Call *call, size_t *count)
{
    const Engine *engine = call->engine;
    Visibility visibility = visibility_of_activity(call);
    ARRAY(Fairshare__V1__Booking *) messages = {0};
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        for (size_t i = 0; i < at->bookings.count; i++) {
            if (at->bookings.items[i].span.until > engine_now(engine)) {
                ARRAY_PUSH(messages,
                           booking_to_message(call->arena, &at->bookings.items[i], &visibility));
            }
        }
    }
    *count = messages.count;
    return arena_take_pointers(call->arena, messages.items, messages.count);
}

bool handle_list_bookings(Call *call)
{
    Fairshare__V1__ListBookingsResponse *response = call->response;
    response->bookings = bookings_to_messages(call, &response->n_bookings);
    return true;
}
