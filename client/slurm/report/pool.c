#include "client/slurm/report/pool.h"

#include <stdio.h>

#include "client/slurm/report/messages.h"

/* Whether two names joined by "+" have a part in common. */
static bool names_overlap(const char *left, const char *right)
{
    for (const char *one = left; *one != '\0'; one += *one == '+') {
        size_t length = strcspn(one, "+");
        for (const char *other = right; *other != '\0'; other += *other == '+') {
            size_t other_length = strcspn(other, "+");
            if (length == other_length && strncmp(one, other, length) == 0) {
                return true;
            }
            other += other_length;
        }
        one += length;
    }
    return false;
}

/* A partition that is named exactly for a pool is left to that pool. */
static bool is_spoken_for(const Layout *layout, const char *name)
{
    for (size_t i = 0; layout != NULL && i < layout->pools.count; i++) {
        if (strcmp(layout->pools.items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

size_t pool_find_partition(const Link *link, const PartitionList *list, const Layout *layout,
                           const bool *taken, const char *name)
{
    size_t found = list->n_partitions;
    for (size_t i = list->n_partitions; i-- > 0;) {
        const Fairshare__V1__Partition *partition = list->partitions[i];
        if (strcmp(partition->cluster, link->cluster) != 0 || (taken != NULL && taken[i])) {
            continue;
        }
        if (strcmp(partition->name, name) == 0) {
            return i;
        }
        if (names_overlap(partition->name, name) && !is_spoken_for(layout, partition->name)) {
            found = i;
        }
    }
    return found;
}

const char *pool_name_partition(Arena *arena, const Link *link, const PartitionList *list,
                                const char *name)
{
    for (size_t i = 0; i < list->n_partitions; i++) {
        if (strcmp(list->partitions[i]->name, name) == 0) {
            size_t size = strlen(link->cluster) + strlen(name) + 2;
            char *longer = arena_new(arena, size, 1);
            snprintf(longer, size, "%s+%s", link->cluster, name);
            return longer;
        }
    }
    return name;
}

static bool is_size(const Fairshare__V1__Resources *resources, Size size)
{
    return resources != NULL && resources->cores == size.cores && resources->gpus == size.gpus &&
           resources->memory_mib == size.memory_mib && resources->nodes == size.nodes;
}

bool pool_describe(Link *link, const Pool *pool, const Fairshare__V1__Partition *existing,
                   Error *error)
{
    Size capacity = pool->capacity;
    capacity.cores = capacity.cores > 0 ? capacity.cores : 1;
    Fairshare__V1__ResourcesEdit whole = message_size_edit(capacity);
    Fairshare__V1__ResourcesEdit available = message_size_edit(pool->available);
    Fairshare__V1__PartitionEdit edit = FAIRSHARE__V1__PARTITION_EDIT__INIT;
    edit.capacity = &whole;
    edit.available = &available;
    if (existing == NULL) {
        Fairshare__V1__AddPartitionRequest add = FAIRSHARE__V1__ADD_PARTITION_REQUEST__INIT;
        add.name = (char *)pool->name;
        add.cluster = link->cluster;
        add.edit = &edit;
        return link_tell(link, &add.base, error) ||
               FAIL_IN(error, "cannot add partition '%s' to cluster '%s'", add.name, add.cluster);
    }
    Fairshare__V1__ChangePartitionRequest change = FAIRSHARE__V1__CHANGE_PARTITION_REQUEST__INIT;
    change.name = existing->name;
    change.edit = &edit;
    bool is_current =
        is_size(existing->capacity, capacity) && is_size(existing->available, pool->available);
    return is_current || link_tell(link, &change.base, error);
}
