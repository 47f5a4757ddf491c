#include "client/bridges/core/source.h"

#include "lib/common/text.h"

void job_list_add_copy(JobList *list, const ManagerJob *job)
{
    ManagerJob *copy = arena_new(&list->arena, 1, sizeof(*copy));
    *copy = *job;
    const char **texts[] = {&copy->id,        &copy->account, &copy->user,
                            &copy->partition, &copy->qos,     &copy->partitions};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = *texts[i] != NULL ? arena_copy_text(&list->arena, *texts[i]) : NULL;
    }
    ARRAY_PUSH(list->jobs, copy);
}

/* The daemon breaks ties by order of arrival, so job 9 must be reported before job 10. */
static int compare_ids(const void *left, const void *right)
{
    return strverscmp((*(ManagerJob *const *)left)->id, (*(ManagerJob *const *)right)->id);
}

void job_list_sort(JobList *list)
{
    ARRAY_SORT(list->jobs, compare_ids);
}

const ManagerJob *job_list_find(const JobList *list, const char *id)
{
    if (list->jobs.count == 0) {
        return NULL;
    }
    const ManagerJob *key = &(ManagerJob){.id = id};
    ManagerJob **found =
        bsearch(&key, list->jobs.items, list->jobs.count, sizeof(key), compare_ids);
    return found != NULL ? *found : NULL;
}

void job_list_free(JobList *list)
{
    ARRAY_FREE(list->jobs);
    arena_free(&list->arena);
}

static bool fits_pool(const NodePool *pool, Size size)
{
    return size.cores <= pool->available.cores && size.gpus <= pool->available.gpus &&
           (pool->capacity.memory_mib == 0 || size.memory_mib <= pool->available.memory_mib);
}

const char *layout_choose_partition(const Layout *layout, const ManagerJob *job)
{
    const char *names = job->phase == PHASE_PENDING ? job->partitions : "";
    while (*names != '\0') {
        size_t length = strcspn(names, ",");
        ARRAY_FOREACH(const ManagerPartition, partition, layout->partitions) {
            if (strlen(partition->name) == length && text_starts_with(names, partition->name) &&
                fits_pool(&layout->pools.items[partition->pool], job->size)) {
                return partition->name;
            }
        }
        names += length + (names[length] == ',');
    }
    return job->partition;
}

void layout_free(Layout *layout)
{
    ARRAY_FREE(layout->partitions);
    ARRAY_FREE(layout->pools);
    arena_free(&layout->arena);
    *layout = (Layout){0};
}

const Qos *qos_list_find(const QosList *list, const char *name)
{
    for (size_t i = 0; i < list->all.count; i++) {
        if (strcmp(list->all.items[i].name, name) == 0) {
            return &list->all.items[i];
        }
    }
    return NULL;
}

void qos_list_free(QosList *list)
{
    ARRAY_FREE(list->all);
    arena_free(&list->arena);
    *list = (QosList){0};
}
