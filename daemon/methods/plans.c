/* The methods that show a partition's plan: to its resource manager (GetPlan, WatchPlan), as a
 * queue (ListQueue) and as a chart (GetTimeline). daemon/plans/ does the work. */
#include "daemon/methods/handlers.h"
#include "daemon/reads/scan.h"
#include "lib/engine/analysis/blocks.h"

HANDLER_OF(GetPlan, Plans *plans)
{
    PlanScope scope = call_plan_scope(call, request->partition, request->together);
    if (scope.partition != NULL) {
        plans_answer(plans, call, scope);
    }
    return scope.partition != NULL;
}

HANDLER_OF(WatchPlan, Plans *plans)
{
    return plans_watch(plans, call, request);
}

HANDLER_OF(ListQueue, Listings *listings)
{
    if (text_is_given(request->page_token)) {
        return listings_send_page(listings, call, request->page_token);
    }
    if (request->limit < 0) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "the limit is negative; give 0 for all");
    }
    Partition *partition = NULL;
    ShareNode *project = NULL;
    size_t page_size = 0;
    if (!call_optional_partition(call, request->partition, &partition) ||
        !call_optional_project(call, request->project, &project) ||
        !call_optional_user(call, request->user) ||
        !page_size_of(request->page_size, &page_size, call->error)) {
        return false;
    }
    QueueQuery query = {request, partition, project, visibility_of_activity(call), page_size};
    listings_begin(listings, call, &query);
    return true;
}

enum {
    BLOCK_NODES_MAX = 100 /* that are named, so that a chart stays small */
};

static void add_block_nodes(Arena *arena, const Placement *placement, Fairshare__V1__Block *message)
{
    message->node_count = placement != NULL ? (int64_t)placement->nodes.count : 0;
    if (message->node_count > 0 && message->node_count <= BLOCK_NODES_MAX) {
        TextBuffer nodes = {0};
        placement_format_nodes(placement, &nodes);
        message->nodes = arena_copy_text(arena, nodes.items);
        ARRAY_FREE(nodes);
    }
}

static Fairshare__V1__Block *block_to_message(Arena *arena, const Block *block,
                                              const Visibility *visibility)
{
    Fairshare__V1__Block *message = ARENA_MESSAGE(arena, block);
    message->kind = (Fairshare__V1__BlockKind)block->kind;
    message->start_time = block->span.from;
    message->end_time = block->span.until;
    message->cores = block->cores;
    message->jobs = block->jobs;
    message->offered = block->is_offered;
    message->partition = block->other != NULL ? block->other->entity.name : "";
    for (size_t i = 0; i < block->bands.count; i++) {
        Fairshare__V1__Band *band = MESSAGE_ADD(arena, message, bands, band);
        band->first_core = block->bands.items[i].first_core;
        band->cores = block->bands.items[i].cores;
    }
    if (block->job != NULL && visibility_has_job(visibility, block->job)) {
        message->id = (char *)block->job->id;
        message->user = block->job->membership->entity.name;
        message->project = block->job->membership->parent->entity.name;
        add_block_nodes(arena, block->placement, message);
    }
    if (block->booking != NULL) {
        const ShareNode *project = block->booking->project;
        message->project = project != NULL ? project->entity.name : message->project;
        message->reason =
            visibility_has_booking(visibility, block->booking) ? block->booking->reason : "";
        add_block_nodes(arena, block->booking->placement, message);
    }
    return message;
}

static bool get_timeline(Call *call, UNUSED void *part)
{
    const Fairshare__V1__GetTimelineRequest *request = call->request;
    const Partition *partition = call_partition(call, request->partition);
    Blocks blocks = blocks_of(call->engine, engine_planner(call->engine), partition);
    Fairshare__V1__GetTimelineResponse *response = call->response;
    response->partition = partition->entity.name;
    response->time = engine_now(call->engine);
    response->cores = partition->spec.capacity.of[RESOURCE_CORES];
    response->available_cores = partition_available(partition).of[RESOURCE_CORES];
    response->omitted_jobs = blocks.omitted_jobs;
    Visibility visibility = visibility_of_activity(call);
    for (size_t i = 0; i < blocks.list.count; i++) {
        MESSAGE_APPEND(call->arena, response, blocks,
                       block_to_message(call->arena, &blocks.list.items[i], &visibility));
    }
    blocks_free(&blocks);
    return true;
}

HANDLER_OF(GetTimeline, Analysis *analysis)
{
    const Partition *partition = call_partition(call, request->partition);
    if (partition == NULL) {
        return false;
    }
    return plans_are_slow(partition)
               ? scan_answer_on_copy(analysis->tasks, call, get_timeline, analysis)
               : scan_answer(analysis->tasks, call, get_timeline, analysis);
}
