#include "lib/engine/queue/limit_types.h"

static bool has_limits_on_types(const Job *job)
{
    ARRAY_FOREACH(const AppliedLimits, entry, *job->membership->applied_limits) {
        if (entry->limits->named[NAMED_ON_TOTAL].count + entry->limits->named[NAMED_ON_JOB].count) {
            return true;
        }
    }
    return false;
}

/* What the partition's jobs can have, where "gpu" is the GPUs without a type. */
static const ResourceList *offered_in(PlannedTotals *planned, const Partition *partition)
{
    ARRAY_FOREACH(const OfferedTypes, known, planned->offered) {
        if (known->partition == partition) {
            return &known->types;
        }
    }
    ResourceList types = partition_named_capacity(partition, false);
    int64_t gpus = partition->spec.capacity.of[RESOURCE_GPUS];
    resource_list_add(&types, GPU_NAME, gpus - resource_list_total(&types, GPU_NAME));
    resource_list_add_all(&types, pooled_capacity(&partition->cluster->pooled), 1);
    ARRAY_PUSH(planned->offered, ((OfferedTypes){partition, types}));
    return &planned->offered.items[planned->offered.count - 1].types;
}

/* Adds `wanted` to `narrowed`, as the types of which the job may hold all of that amount. */
static LimitCheck narrow_one(const Job *job, PlannedTotals *planned, NamedAmount wanted,
                             ResourceList *narrowed)
{
    TextBuffer types = {0};
    LimitCheck tightest = {0};
    int64_t allowed = 0;
    ARRAY_FOREACH(const NamedAmount, type, *offered_in(planned, job->partition)) {
        if (!resource_name_matches(wanted.name, type->name)) {
            continue;
        }
        LimitCheck check = limit_check_named(job, planned, type->name, wanted.amount);
        if (check.reason != REASON_NONE) {
            /* A limit that other jobs fill is named, since the job may start when they end. */
            tightest =
                tightest.reason == REASON_NONE || check.asked <= check.most ? check : tightest;
            allowed += amount_max(check.most - check.used, 0);
            continue;
        }
        allowed += wanted.amount;
        if (strchr(type->name, ':') != NULL) {
            text_append(&types, types.count == 0 ? "%s" : "|%s",
                        types.count == 0 ? type->name : text_after(type->name, ':'));
        }
    }
    bool is_narrowed = tightest.reason != REASON_NONE && types.count > 0;
    if (is_narrowed || strcmp(wanted.name, GPU_NAME) != 0) {
        resource_list_add(narrowed, is_narrowed ? types.items : wanted.name, wanted.amount);
    }
    ARRAY_FREE(types);
    return allowed < wanted.amount ? tightest : (LimitCheck){0};
}

LimitCheck limit_types_narrow(const Job *job, PlannedTotals *planned,
                              const ResourceRequest **request)
{
    if (*request == NULL || !has_limits_on_types(job)) {
        return (LimitCheck){0};
    }
    const Requirements *own = requirements_or_none(job->requirements);
    Requirements narrowed = *own;
    narrowed.resources = (ResourceList){0};
    LimitCheck check = {0};
    for (size_t i = 0; check.reason == REASON_NONE && i < own->resources.count; i++) {
        check = narrow_one(job, planned, own->resources.items[i], &narrowed.resources);
    }
    NamedAmount gpus = {(char *)GPU_NAME, job->shape.size.of[RESOURCE_GPUS]};
    if (check.reason == REASON_NONE && gpus.amount > 0 &&
        !resource_list_has_related(&own->resources, GPU_NAME)) {
        check = narrow_one(job, planned, gpus, &narrowed.resources);
    }
    if (check.reason == REASON_NONE && !resource_list_equal(&narrowed.resources, &own->resources)) {
        const ResourceRequest *narrower =
            resource_request_of(job->partition, &job->shape.size,
                                requirements_share(job->cluster->requirements, &narrowed));
        *request = narrower->fit == FITS_AVAILABLE ? narrower : *request;
    }
    resource_list_free(&narrowed.resources);
    return check;
}
