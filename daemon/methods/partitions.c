#include "lib/engine/commands/partitions.h"
#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "lib/config/config.h"
#include "lib/engine/fairshare/policy.h"

static PartitionEdit read_edit(Arena *arena, const Fairshare__V1__PartitionEdit *message)
{
    PartitionEdit edit = {0};
    if (message == NULL) {
        return edit;
    }
    resources_edit_of(message->capacity, edit.capacity);
    resources_edit_of(message->available, edit.available);
    if (message->weights != NULL) {
        edit.weights[RESOURCE_CORES] = message->weights->core;
        edit.weights[RESOURCE_GPUS] = message->weights->gpu;
        edit.weights[RESOURCE_MEMORY] = message->weights->memory_gib;
        edit.weights[RESOURCE_NODES] = message->weights->node;
        edit.combine_weights = message->weights->combine;
    }
    edit.max_time = OPTIONAL_FIELD(message, max_time);
    edit.settings = setting_edits_of(arena, message->settings, message->n_settings);
    edit.setting_count = message->n_settings;
    return edit;
}

bool handle_add_partition(Call *call)
{
    const Fairshare__V1__AddPartitionRequest *request = call->request;
    PartitionLocation place = {.cluster = request->cluster, .domain = request->domain};
    PartitionEdit edit = read_edit(call->arena, request->edit);
    return config_refuse_host_settings(edit.settings, edit.setting_count, call->error) &&
           partition_add(call->engine, request->name, place, &edit, call->error) != NULL;
}

bool handle_change_partition(Call *call)
{
    const Fairshare__V1__ChangePartitionRequest *request = call->request;
    Fairshare__V1__ChangePartitionResponse *response = call->response;
    Partition *partition = call_partition(call, request->name);
    PartitionEdit edit = read_edit(call->arena, request->edit);
    if (partition == NULL ||
        !config_refuse_host_settings(edit.settings, edit.setting_count, call->error) ||
        !partition_change(call->engine, partition, &edit, call->error)) {
        return false;
    }
    Error warning;
    if (partition_is_overfull(partition, &warning)) {
        response->warning = arena_copy_text(call->arena, warning.message);
    }
    return true;
}

bool handle_move_partition(Call *call)
{
    const Fairshare__V1__MovePartitionRequest *request = call->request;
    Partition *partition = call_partition(call, request->name);
    PartitionLocation place = {.cluster = request->cluster, .domain = request->domain};
    return partition != NULL && partition_move(call->engine, partition, place, call->error);
}

bool handle_remove_partition(Call *call)
{
    const Fairshare__V1__RemovePartitionRequest *request = call->request;
    Partition *partition =
        name_require(&call->site->partitions.names, ENTITY_PARTITION, request->name, call->error);
    return partition != NULL && partition_remove(call->engine, partition, call->error);
}

static Fairshare__V1__Weights *weights_to_message(Arena *arena, const Weights *weights)
{
    Fairshare__V1__Weights *message = ARENA_MESSAGE(arena, weights);
    message->core = fraction_to_text(arena, weights->of[RESOURCE_CORES]);
    message->gpu = fraction_to_text(arena, weights->of[RESOURCE_GPUS]);
    message->memory_gib = fraction_to_text(arena, weights->of[RESOURCE_MEMORY]);
    message->node = fraction_to_text(arena, weights->of[RESOURCE_NODES]);
    message->combine = arena_copy_text(arena, billing_combine_name(weights));
    return message;
}

static Fairshare__V1__Partition *partition_to_message(Arena *arena, const Partition *partition)
{
    const PartitionSpec *spec = &partition->spec;
    Resources available = spec->capacity;
    resources_add(&available, &spec->unavailable, -1);

    Fairshare__V1__Partition *message = ARENA_MESSAGE(arena, partition);
    message->name = partition->entity.name;
    message->cluster = partition->cluster->entity.name;
    message->domain = partition->domain->entity.name;
    message->capacity = resources_to_message(arena, &spec->capacity);
    message->available = resources_to_message(arena, &available);
    message->in_use = resources_to_message(arena, &partition->in_use);
    message->weights = weights_to_message(arena, &spec->weights);
    message->max_time = spec->max_time;
    message->policy = arena_copy_text(arena, partition->settings.policy->name);
    message->settings = overrides_to_messages(arena, &partition->overrides, &message->n_settings);
    message->pending_jobs = partition->jobs.pending;
    message->running_jobs = partition->jobs.running;
    return message;
}

Fairshare__V1__Partition **partitions_to_messages(const Call *call, size_t *count)
{
    const Engine *engine = call->engine;
    Fairshare__V1__Partition **messages =
        arena_new(call->arena, engine_site(engine)->partitions.all.count, sizeof(*messages));
    *count = 0;
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        messages[(*count)++] = partition_to_message(call->arena, at);
    }
    return messages;
}

bool handle_list_partitions(Call *call)
{
    Fairshare__V1__ListPartitionsResponse *response = call->response;
    response->partitions = partitions_to_messages(call, &response->n_partitions);
    return true;
}
