#include "lib/engine/model/site.h"

Partition *partition_resolve_in(const Site *site, const Cluster *cluster, const char *name,
                                Error *error)
{
    Partition *found = NULL;
    size_t count = 0;
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        if (at->cluster == cluster) {
            found = at;
            count++;
        }
    }
    if (text_is_given(name) || count != 1) {
        found = name_resolve(&site->partitions.names, ENTITY_PARTITION, name, error);
    }
    if (found != NULL && found->cluster != cluster) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "partition '%s' is of cluster '%s'; name one of cluster '%s'", found->entity.name,
                  found->cluster->entity.name, cluster->entity.name);
        return NULL;
    }
    return found;
}

/* Partitions of nodes */

static int compare_kinds(const void *left, const void *right)
{
    const NodeKind *a = *(const NodeKind *const *)left;
    const NodeKind *b = *(const NodeKind *const *)right;
    int order = node_kind_compare(a, b);
    return order != 0 ? order : strcmp(a->key, b->key);
}

static void add_up_nodes(Partition *partition)
{
    PartitionSpec *spec = &partition->spec;
    spec->capacity = (Resources){0};
    spec->unavailable = (Resources){0};
    ARRAY_SORT(partition->kinds, compare_kinds);
    for (size_t i = 0; i < partition->kinds.count; i++) {
        const NodeKind *kind = partition->kinds.items[i];
        resources_add(&spec->capacity, &kind->spec.capacity.size, kind->node_count);
        resources_add(&spec->unavailable, &kind->spec.capacity.size,
                      kind->node_count - kind->up_count);
    }
}

/* Until the lists are made, first_planned leads to the first of a group by steps. */
static Partition *first_of_group(const Partition *partition)
{
    while (partition->first_planned != partition) {
        partition = partition->first_planned;
    }
    return (Partition *)partition;
}

static void plan_together(const Partition *a, const Partition *b)
{
    Partition *first = first_of_group(a);
    Partition *other = first_of_group(b);
    if (first->entity.id < other->entity.id) {
        other->first_planned = first;
    } else {
        first->first_planned = other;
    }
}

static void list_groups(const Site *site)
{
    for (size_t i = site->partitions.all.count; i > 0; i--) {
        Partition *at = (Partition *)site->partitions.all.items[i - 1];
        Partition *first = first_of_group(at);
        at->first_planned = first;
        if (first != at) {
            at->next_planned = first->next_planned;
            first->next_planned = at;
        }
    }
}

void site_follow_nodes(const Site *site)
{
    for (size_t i = 0; i < site->partitions.all.count; i++) {
        Partition *at = (Partition *)site->partitions.all.items[i];
        at->kinds.count = 0;
        at->first_planned = at;
        at->next_planned = NULL;
    }
    for (size_t i = 0; i < site->node_kinds.all.count; i++) {
        const NodeKind *kind = site->node_kinds.all.items[i];
        for (size_t j = 0; kind->node_count > 0 && j < kind->spec.partitions.count; j++) {
            ARRAY_PUSH(kind->spec.partitions.items[j]->kinds, kind);
            plan_together(kind->spec.partitions.items[0], kind->spec.partitions.items[j]);
        }
    }
    REGISTRY_FOREACH(Partition, at, &site->partitions) {
        if (partition_has_nodes(at)) {
            add_up_nodes(at);
        }
        const Partition *other = at->cluster->pooled.kind != NULL ? partition_next(site, at) : NULL;
        while (other != NULL && other->cluster != at->cluster) {
            other = partition_next(site, other);
        }
        plan_together(at, other != NULL ? other : at);
    }
    list_groups(site);
}

/* Clusters */

NodeCounts cluster_count_nodes(const Site *site, const Cluster *cluster)
{
    NodeCounts counts = {0};
    for (size_t i = 0; i < site->node_kinds.all.count; i++) {
        const NodeKind *kind = site->node_kinds.all.items[i];
        if (kind->spec.partitions.items[0]->cluster == cluster) {
            counts.up += kind->up_count;
            counts.draining += kind->node_count - kind->up_count - kind->down_count;
            counts.down += kind->down_count;
        }
    }
    return counts;
}

ResourceList cluster_resources_in_use(const Site *site, const Cluster *cluster)
{
    ResourceList in_use = {0};
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        ARRAY_FOREACH(const NamedAmount, item, at->named_in_use) {
            if (at->cluster == cluster &&
                resource_list_has_related(pooled_capacity(&cluster->pooled), item->name)) {
                resource_list_add(&in_use, item->name, item->amount);
            }
        }
    }
    return in_use;
}

/* Domains */

Run *domain_next_run(const Site *site, const Domain *domain, const Run *previous)
{
    if (previous != NULL && previous->next != NULL) {
        return previous->next;
    }
    const Partition *at = partition_next(site, previous != NULL ? previous->job->partition : NULL);
    while (at != NULL && (at->runs == NULL || (domain != NULL && at->domain != domain))) {
        at = partition_next(site, at);
    }
    return at != NULL ? at->runs : NULL;
}

const ShareNodeList *share_node_children(const Site *site, const ShareNode *parent)
{
    return parent != NULL ? &parent->children : &site->top_projects;
}

ShareNode *project_find(const Site *site, const char *name)
{
    return text_is_given(name) ? name_find_present(&site->share_nodes.names, name) : NULL;
}

ShareNode *project_find_even_removed(const Site *site, const char *name)
{
    return name_find(&site->share_nodes.names, name);
}

ShareNode *project_require(const Site *site, const char *name, Error *error)
{
    return name_require(&site->share_nodes.names, ENTITY_PROJECT, name, error);
}

ShareNode *membership_require(const Site *site, const char *project, const char *user, Error *error)
{
    const ShareNode *parent = project_require(site, project, error);
    if (parent == NULL) {
        return NULL;
    }
    ShareNode *membership = name_require(&parent->members, ENTITY_MEMBERSHIP, user, error);
    if (membership == NULL) {
        error_add_context(error, "project '%s'", project);
    }
    return membership;
}

bool user_check_known(const Site *site, const char *user, Error *error)
{
    const Registry *nodes = &site->share_nodes;
    for (const Entity *project = nodes->names.head; project != NULL; project = project->hh.next) {
        if (name_find(&((const ShareNode *)project)->members, user) != NULL) {
            return true;
        }
    }
    Suggestion suggestion = {.typed = user};
    for (size_t i = 0; i < nodes->all.count; i++) {
        if (nodes->all.items[i]->kind == ENTITY_MEMBERSHIP) {
            suggestion_consider(&suggestion, nodes->all.items[i]->name);
        }
    }
    error_set(error, ERROR_NOT_FOUND, "unknown user '%s'", user);
    suggestion_explain(&suggestion, "check the name", error);
    return false;
}

bool project_names_match(const Site *site, const char *a, const char *b)
{
    const NameTable *names = &site->share_nodes.names;
    return name_equals_ignoring_case(a, b) && name_find(names, a) == name_find(names, b);
}

const char *project_spelling(const Site *site, const char *name)
{
    const Entity *known = name_find(&site->share_nodes.names, name);
    return known != NULL ? known->name : name;
}

void *project_find_in(const Site *site, const NameTable *names, const char *name)
{
    Entity *found = name_find(names, project_spelling(site, name));
    return found != NULL && project_names_match(site, found->name, name) ? found : NULL;
}
