#include "lib/engine/commands/requirements_edit.h"

#include <inttypes.h>

#include "lib/common/host_list.h"

/* Applying an edit */

static bool edits_requirements(const JobEdit *edit)
{
    return edit->resources.count > 0 || edit->dropped_resources.count > 0 ||
           text_is_given(edit->features) || text_is_given(edit->nodes) ||
           text_is_given(edit->excluded_nodes) || edit->exclusive.given;
}

static const char *edited_text(const char *present, const char *edit)
{
    if (!text_is_given(edit)) {
        return present;
    }
    return strcmp(edit, "none") == 0 ? "" : edit;
}

static bool check_host_list(const char *what, const char *list, Error *error)
{
    if (strlen(list) > NODE_LIST_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the list of %s may have %d characters; use ranges such as c[1-512], or a "
                    "feature",
                    what, NODE_LIST_LENGTH_MAX);
    }
    return list[0] == '\0' || host_list_check(list, error) || FAIL_IN(error, "the %s", what);
}

/* The caller frees the result. */
static ResourceList edited_resources(const ResourceList *present, const JobEdit *edit)
{
    ResourceList edited = resource_list_copy(&edit->resources);
    ARRAY_FOREACH(const NamedAmount, item, *present) {
        if (!resource_list_has_related(&edit->resources, item->name) &&
            !resource_list_has_related(&edit->dropped_resources, item->name)) {
            resource_list_add(&edited, item->name, item->amount);
        }
    }
    return edited;
}

/* For a job whose total of GPUs may have been lowered. */
static bool lower_gpu_types(ResourceList *resources, int64_t gpus, Error *error)
{
    int64_t typed = resource_list_total(resources, GPU_NAME);
    for (size_t i = resources->count; typed > gpus && i > 0; i--) {
        NamedAmount item = resources->items[i - 1];
        if (!resource_name_is_gpu(item.name)) {
            continue;
        }
        if (item.amount != typed && gpus > 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the job asks for %" PRId64 " GPUs of several types; to lower that, give "
                        "the amount of each type",
                        typed);
        }
        resource_list_add(resources, item.name, gpus - item.amount);
    }
    return true;
}

static bool check_requirements(const Requirements *wanted, Error *error)
{
    if (wanted->resources.count > RESOURCE_LIST_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a job may ask for at most %d resources",
                    RESOURCE_LIST_MAX);
    }
    return features_check(wanted->features, true, error) &&
           check_host_list("nodes to use", wanted->nodes, error) &&
           check_host_list("nodes to avoid", wanted->excluded_nodes, error);
}

bool requirements_edit_apply(const Site *site, Job *draft, const JobEdit *edit, Error *error)
{
    if (!edits_requirements(edit) &&
        (draft->requirements == NULL || !edit->size[RESOURCE_GPUS].given)) {
        return true;
    }
    const Requirements *present = requirements_or_none(draft->requirements);
    Requirements wanted = {
        .resources = edited_resources(&present->resources, edit),
        .features = edited_text(present->features, edit->features),
        .nodes = edited_text(present->nodes, edit->nodes),
        .excluded_nodes = edited_text(present->excluded_nodes, edit->excluded_nodes),
        .exclusive = amount_or(edit->exclusive, present->exclusive) != 0,
    };
    bool is_valid = check_requirements(&wanted, error) &&
                    lower_gpu_types(&wanted.resources, draft->shape.size.of[RESOURCE_GPUS], error);
    if (is_valid) {
        char *features = features_normalize(wanted.features);
        wanted.features = features;
        draft->requirements = requirements_share(site->requirements, &wanted);
        free(features);
    }
    resource_list_free(&wanted.resources);
    return is_valid;
}

/* Checking that what it names exists */

/* The named resources that anything in the cluster has. The caller frees the list. */
static ResourceList cluster_resources(const Site *site, const Cluster *cluster)
{
    ResourceList known = resource_list_copy(pooled_capacity(&cluster->pooled));
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        if (at->cluster != cluster) {
            continue;
        }
        resource_list_add_all(&known, pooled_capacity(&at->pooled), 1);
        for (size_t i = 0; i < at->kinds.count; i++) {
            resource_list_add_all(&known, &at->kinds.items[i]->spec.capacity.named, 1);
        }
    }
    return known;
}

/* Lists the resource's other types, or else all named resources. */
static bool refuse_resource(const Cluster *cluster, const ResourceList *known, const char *name,
                            Error *error)
{
    bool has_other_types = resource_list_has_related(known, name);
    TextBuffer names = {0};
    ARRAY_FOREACH(const NamedAmount, item, *known) {
        if (!has_other_types || resource_names_are_related(item->name, name)) {
            text_append(&names, "%s%s", names.count > 0 ? ", " : "it has ", item->name);
        }
    }
    error_set(error, ERROR_NOT_FOUND, "unknown resource '%s' in cluster '%s'; %s", name,
              cluster->entity.name,
              names.count > 0 ? names.items
                              : "it has no named resources or types, so add them first");
    ARRAY_FREE(names);
    return false;
}

static bool check_resources_known(const Site *site, const Job *draft, const ResourceList *accepted,
                                  Error *error)
{
    const ResourceList *wanted = &draft->requirements->resources;
    /* A job that can fit names only what exists, and most do. */
    if (wanted->count == 0 ||
        resource_request_of(draft->partition, &draft->shape.size, draft->requirements)->fit !=
            FITS_NEVER) {
        return true;
    }
    ResourceList known = cluster_resources(site, draft->cluster);
    bool are_known = true;
    for (size_t i = 0; are_known && i < wanted->count; i++) {
        const char *name = wanted->items[i].name;
        are_known = resource_list_get(accepted, name) > 0 ||
                    resource_list_total(&known, name) > 0 ||
                    refuse_resource(draft->cluster, &known, name, error);
    }
    resource_list_free(&known);
    return are_known;
}

static bool is_new_text(const char *text, const char *accepted)
{
    return text[0] != '\0' && strcmp(text, accepted) != 0;
}

static bool check_nodes_known(const Cluster *cluster, const char *list, const char *accepted,
                              Error *error)
{
    NodeList nodes = {0};
    bool are_known =
        !is_new_text(list, accepted) || node_list_parse(&cluster->nodes, list, true, &nodes, error);
    ARRAY_FREE(nodes);
    return are_known;
}

static bool check_suits_pool(const Job *draft, const Requirements *accepted, Error *error)
{
    const Requirements *wanted = draft->requirements;
    const char *unsuited = NULL;
    if (is_new_text(wanted->features, accepted->features)) {
        unsuited = "features";
    } else if (is_new_text(wanted->nodes, accepted->nodes) ||
               is_new_text(wanted->excluded_nodes, accepted->excluded_nodes)) {
        unsuited = "a list of nodes";
    } else if (wanted->exclusive && !accepted->exclusive) {
        unsuited = "whole nodes";
    }
    return unsuited == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "partition '%s' is a pool, so a job there cannot ask for %s; leave that out, or "
                "use a partition of nodes",
                draft->partition->entity.name, unsuited);
}

bool requirements_edit_check_known(const Site *site, const Job *draft, const Job *before,
                                   Error *error)
{
    bool stays = before != NULL && before->partition == draft->partition;
    const Requirements *accepted = requirements_or_none(stays ? before->requirements : NULL);
    const Requirements *wanted = draft->requirements;
    if (wanted == NULL || wanted == accepted) {
        return true;
    }
    const Cluster *cluster = draft->cluster;
    return (partition_has_nodes(draft->partition) || check_suits_pool(draft, accepted, error)) &&
           check_nodes_known(cluster, wanted->nodes, accepted->nodes, error) &&
           check_nodes_known(cluster, wanted->excluded_nodes, accepted->excluded_nodes, error) &&
           check_resources_known(site, draft, &accepted->resources, error);
}
