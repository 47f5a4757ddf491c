/* The methods that set up the site: its domains, partitions, bookings and classes of jobs. */
#include "lib/engine/commands/partitions.h"
#include "daemon/methods/handlers.h"
#include "lib/config/config.h"
#include "lib/engine/commands/classes.h"
#include "lib/engine/fairshare/policy.h"
#include "lib/engine/model/node_billing.h"

/* --- Domains --- */

HANDLER(AddDomain)
{
    const SettingEdit *edits =
        setting_edits_of(call->arena, request->settings, request->n_settings);
    return config_refuse_host_settings(edits, request->n_settings, call->error) &&
           domain_add(call->engine, request->name, edits, request->n_settings, call->error) != NULL;
}

HANDLER(ChangeDomain)
{
    Domain *domain = call_domain(call, request->name);
    const SettingEdit *edits =
        setting_edits_of(call->arena, request->settings, request->n_settings);
    return domain != NULL && config_refuse_host_settings(edits, request->n_settings, call->error) &&
           domain_change(call->engine, domain, edits, request->n_settings, call->error);
}

HANDLER(RemoveDomain)
{
    Domain *domain =
        name_require(&call->site->domains.names, ENTITY_DOMAIN, request->name, call->error);
    return domain != NULL && domain_remove(call->engine, domain, call->error);
}

static Fairshare__V1__Domain *domain_to_message(const Call *call, const Domain *domain)
{
    Fairshare__V1__Domain *message = ARENA_MESSAGE(call->arena, domain);
    message->name = domain->entity.name;
    Fraction width = domain_width(call->site, domain);
    message->width = amount_divide_up((Wide)width.numerator, (Wide)width.denominator);
    message->settings =
        overrides_to_messages(call->arena, &domain->overrides, &message->n_settings);
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        if (at->domain == domain) {
            MESSAGE_APPEND(call->arena, message, partitions, at->entity.name);
        }
    }
    return message;
}

HANDLER(ListDomains)
{
    REGISTRY_FOREACH(Domain, domain, &call->site->domains) {
        MESSAGE_APPEND(call->arena, response, domains, domain_to_message(call, domain));
    }
    return true;
}

/* --- Partitions --- */

static void read_weights(Arena *arena, const Fairshare__V1__Weights *message, PartitionEdit *edit)
{
    edit->weights[RESOURCE_CORES] = message->core;
    edit->weights[RESOURCE_GPUS] = message->gpu;
    edit->weights[RESOURCE_MEMORY] = message->memory_gib;
    edit->weights[RESOURCE_NODES] = message->node;
    edit->combine_weights = message->combine;
    SettingEdit *named = arena_new(arena, message->n_named, sizeof(*named));
    for (size_t i = 0; i < message->n_named; i++) {
        named[i] = (SettingEdit){message->named[i]->name, message->named[i]->weight};
    }
    edit->named_weights = named;
    edit->named_weight_count = message->n_named;
}

/* Call free_partition_edit even on failure. */
static bool read_partition_edit(const Call *call, const Fairshare__V1__PartitionEdit *message,
                                PartitionEdit *edit)
{
    if (message == NULL) {
        return true;
    }
    if (message->available != NULL && message->available->n_named > 0) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "a pool's named resources are always available; change their capacity instead");
    }
    resources_edit_of(message->available, edit->available);
    if (message->weights != NULL) {
        read_weights(call->arena, message->weights, edit);
    }
    edit->max_time = OPTIONAL_FIELD(message, max_time);
    edit->tier = OPTIONAL_FIELD(message, tier);
    edit->settings = setting_edits_of(call->arena, message->settings, message->n_settings);
    edit->setting_count = message->n_settings;
    return config_refuse_host_settings(edit->settings, edit->setting_count, call->error) &&
           capacity_edit_of(message->capacity, edit->capacity, &edit->resources,
                            &edit->dropped_resources, call->error);
}

static void free_partition_edit(PartitionEdit *edit)
{
    resource_list_free(&edit->resources);
    resource_list_free(&edit->dropped_resources);
}

HANDLER(AddPartition)
{
    PartitionLocation location = {.cluster = request->cluster, .domain = request->domain};
    PartitionEdit edit = {0};
    bool is_added =
        read_partition_edit(call, request->edit, &edit) &&
        partition_add(call->engine, request->name, location, &edit, call->error) != NULL;
    free_partition_edit(&edit);
    return is_added;
}

HANDLER(ChangePartition)
{
    Partition *partition = call_partition(call, request->name);
    PartitionEdit edit = {0};
    bool is_changed = partition != NULL && read_partition_edit(call, request->edit, &edit) &&
                      partition_change(call->engine, partition, &edit, call->error);
    free_partition_edit(&edit);
    if (!is_changed) {
        return false;
    }
    Error warning;
    if ((edit.named_weight_count > 0 && partition_has_unused_weight(partition, &warning)) ||
        partition_is_overfull(partition, &warning)) {
        response->warning = arena_copy_text(call->arena, warning.message);
    }
    return true;
}

HANDLER(MovePartition)
{
    Partition *partition = call_partition(call, request->name);
    PartitionLocation location = {.cluster = request->cluster, .domain = request->domain};
    return partition != NULL && partition_move(call->engine, partition, location, call->error);
}

HANDLER(RemovePartition)
{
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
    ARRAY_FOREACH(const NamedWeight, item, weights->named) {
        Fairshare__V1__NamedWeight *named = MESSAGE_ADD(arena, message, named, named_weight);
        named->name = item->name;
        named->weight = fraction_to_text(arena, item->weight);
    }
    return message;
}

static Fairshare__V1__Resources *capacity_to_message(Arena *arena, const Partition *partition,
                                                     bool only_up)
{
    Resources size = partition->spec.capacity;
    resources_add(&size, &partition->spec.unavailable, only_up ? -1 : 0);
    ResourceList named = partition_named_capacity(partition, only_up);
    Fairshare__V1__Resources *message = resource_set_to_message(arena, &size, &named);
    resource_list_free(&named);
    return message;
}

Fairshare__V1__Partition *partition_to_message(Arena *arena, const Partition *partition)
{
    const PartitionSpec *spec = &partition->spec;
    Resources in_use = partition_in_use(partition);
    Fairshare__V1__Partition *message = ARENA_MESSAGE(arena, partition);
    message->name = partition->entity.name;
    message->cluster = partition->cluster->entity.name;
    message->domain = partition->domain->entity.name;
    message->capacity = capacity_to_message(arena, partition, false);
    message->available = capacity_to_message(arena, partition, true);
    message->in_use = resource_set_to_message(arena, &in_use, &partition->named_in_use);
    message->has_nodes = spec->has_nodes;
    message->tier = spec->tier;
    message->weights = weights_to_message(arena, &spec->weights);
    message->max_time = spec->max_time;
    message->policy = arena_copy_text(arena, partition->settings.policy->name);
    message->settings = overrides_to_messages(arena, &partition->overrides, &message->n_settings);
    message->pending_jobs = partition->jobs.pending;
    message->running_jobs = partition->jobs.running;
    return message;
}

HANDLER(ListPartitions)
{
    REGISTRY_FOREACH(Partition, partition, &call->site->partitions) {
        MESSAGE_APPEND(call->arena, response, partitions,
                       partition_to_message(call->arena, partition));
    }
    return true;
}

/* --- Bookings --- */

/* The caller frees `named` even on failure. */
static bool read_booked_size(const Call *call, const Fairshare__V1__Resources *message,
                             Resources *size, ResourceList *named)
{
    if (message == NULL) {
        return true;
    }
    *size = resources_of(message);
    OptionalAmount amounts[RESOURCE_COUNT];
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        amounts[i] = amount_given(size->of[i]);
    }
    NamedAmountsTarget target = {.allows_alternatives = true, .list = named, .size = amounts};
    bool is_valid = named_amounts_of(message->named, message->n_named, target, call->error);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        size->of[i] = amounts[i].value;
    }
    return is_valid;
}

HANDLER(AddBooking)
{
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
        .is_whole =
            request->size == NULL && !text_is_given(request->nodes) && request->n_features == 0,
        .author = (char *)call->author,
        .reason = request->reason,
    };
    Requirements wanted = {.nodes = request->nodes,
                           .features =
                               texts_join(call->arena, request->features, request->n_features)};
    if (read_booked_size(call, request->size, &booking.size, &wanted.resources)) {
        response->id = booking_add_with(call->engine, booking, &wanted, call->error);
    }
    resource_list_free(&wanted.resources);
    const Bookings *bookings = &partition->bookings;
    if (response->id != 0 &&
        booking_is_at_risk(call->site, &bookings->items[bookings->count - 1])) {
        response->warning = "running jobs may hold some of its resources when it begins; they are "
                            "not stopped";
    }
    return response->id != 0;
}

HANDLER(RemoveBooking)
{
    return booking_remove(call->engine, request->id, call->error);
}

HANDLER(ListBookings)
{
    Visibility visibility = visibility_of_activity(call);
    REGISTRY_FOREACH(Partition, at, &call->site->partitions) {
        ARRAY_FOREACH(const Booking, booking, at->bookings) {
            if (booking->span.until > engine_now(call->engine)) {
                MESSAGE_APPEND(call->arena, response, bookings,
                               booking_to_message(call->arena, booking, &visibility));
            }
        }
    }
    return true;
}

/* --- Classes --- */

static JobClassEdit read_class_edit(const Fairshare__V1__JobClassEdit *message)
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

HANDLER(AddClass)
{
    JobClassEdit edit = read_class_edit(request->edit);
    return job_class_add(call->engine, request->name, &edit, call->error) != NULL;
}

HANDLER(ChangeClass)
{
    JobClass *job_class = call_class(call, request->name);
    JobClassEdit edit = read_class_edit(request->edit);
    return job_class != NULL && job_class_change(call->engine, job_class, &edit, call->error);
}

HANDLER(RemoveClass)
{
    JobClass *job_class =
        name_require(&call->site->classes.names, ENTITY_CLASS, request->name, call->error);
    return job_class != NULL && job_class_remove(call->engine, job_class, call->error);
}

/* A user on the access list may use the class in any project. So a user's entry is shown only to
 * that user, and to callers who see everything. */
static Fairshare__V1__Access *access_to_message(Arena *arena, const Access *access,
                                                const Visibility *visibility)
{
    Fairshare__V1__Access *message = ARENA_MESSAGE(arena, access);
    for (size_t i = 0; i < access->users.count; i++) {
        if (visibility_is_full(visibility) ||
            strcmp(access->users.items[i], visibility->name) == 0) {
            MESSAGE_APPEND(arena, message, users, access->users.items[i]);
        }
    }
    for (size_t i = 0; i < access->projects.count; i++) {
        const Entity *project = &access->projects.items[i]->entity;
        if (visibility_has_node(visibility, project->id)) {
            MESSAGE_APPEND(arena, message, projects, project->name);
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

HANDLER(ListClasses)
{
    Visibility visibility = visibility_of_activity(call);
    REGISTRY_FOREACH(JobClass, job_class, &call->site->classes) {
        MESSAGE_APPEND(call->arena, response, classes,
                       class_to_message(call->arena, job_class, &visibility));
    }
    return true;
}
