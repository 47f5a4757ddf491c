#include "daemon/methods/handlers.h"
#include "daemon/reads/scan.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/analysis/blocks.h"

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
    message->n_bands = block->bands.count;
    message->bands = arena_new(arena, block->bands.count, sizeof(*message->bands));
    for (size_t i = 0; i < block->bands.count; i++) {
        message->bands[i] = ARENA_MESSAGE(arena, band);
        message->bands[i]->first_core = block->bands.items[i].first_core;
        message->bands[i]->cores = block->bands.items[i].cores;
    }
    if (block->job != NULL && visibility_has_job(visibility, block->job)) {
        message->id = (char *)block->job->id;
        message->user = block->job->membership->entity.name;
        message->project = block->job->membership->parent->entity.name;
    }
    if (block->booking != NULL) {
        const ShareNode *project = block->booking->project;
        message->project = project != NULL ? project->entity.name : message->project;
        message->reason =
            visibility_has_booking(visibility, block->booking) ? block->booking->reason : "";
    }
    return message;
}

static const Partition *find_partition(const Call *call)
{
    const Fairshare__V1__GetTimelineRequest *request = call->request;
    return call_partition(call, request->partition);
}

static bool get_timeline(Call *call, void *part)
{
    (void)part;
    const Partition *partition = find_partition(call);
    Blocks blocks = blocks_of(call->engine, engine_planner(call->engine), partition);
    Fairshare__V1__GetTimelineResponse *response = call->response;
    response->partition = partition->entity.name;
    response->time = engine_now(call->engine);
    response->cores = partition->spec.capacity.of[RESOURCE_CORES];
    response->available_cores = partition_available(partition).of[RESOURCE_CORES];
    response->omitted_jobs = blocks.omitted_jobs;
    response->n_blocks = blocks.list.count;
    response->blocks = arena_new(call->arena, blocks.list.count, sizeof(*response->blocks));
    Visibility visibility = visibility_of_activity(call);
    for (size_t i = 0; i < blocks.list.count; i++) {
        response->blocks[i] = block_to_message(call->arena, &blocks.list.items[i], &visibility);
    }
    blocks_free(&blocks);
    return true;
}

bool handle_get_timeline(Call *call, Analysis *analysis)
{
    const Partition *partition = find_partition(call);
    if (partition == NULL) {
        return false;
    }
    return plans_are_slow(partition)
               ? scan_answer_on_copy(analysis->tasks, call, get_timeline, analysis)
               : scan_answer(analysis->tasks, call, get_timeline, analysis);
}
