#include "client/slurm/commands.h"
#include "client/slurm/source/factor.h"
#include "client/slurm/steer/order.h"
#include "lib/common/amount.h"

typedef struct {
    const SlurmJob *job;
    int tier;
    size_t place; /* in fairshared's order, from 0 */
} Ranked;

/* As Slurm's scheduler takes jobs, reservations and preemption aside. */
static int compare_as_slurm(const void *left, const void *right)
{
    const Ranked *one = left;
    const Ranked *other = right;
    int order = amount_compare(other->tier, one->tier);
    if (order == 0) {
        order = amount_compare(other->job->priority, one->job->priority);
    }
    if (order == 0) {
        order = amount_compare(one->job->submit_time, other->job->submit_time);
    }
    return order != 0 ? order : strverscmp(one->job->id, other->job->id);
}

/* For each job of the queue, its place in Slurm's order. The caller frees them. */
static size_t *places_in_slurm(const Layout *layout, const Queue *queue)
{
    size_t count = queue->jobs.count;
    Ranked *ranked = memory_new(count + 1, sizeof(*ranked));
    for (size_t i = 0; i < count; i++) {
        const SlurmJob *job = queue->jobs.items[i];
        const SlurmPartition *partition = layout_partition(layout, job->partition);
        ranked[i] = (Ranked){job, partition != NULL ? partition->tier : 0, i};
    }
    qsort(ranked, count, sizeof(*ranked), compare_as_slurm);
    size_t *places = memory_new(count + 1, sizeof(*places));
    for (size_t i = 0; i < count; i++) {
        places[ranked[i].place] = i;
    }
    free(ranked);
    return places;
}

static void print_queue(const Layout *layout, const Queue *queue, size_t limit)
{
    size_t *places = places_in_slurm(layout, queue);
    size_t differing = 0;
    for (size_t i = 0; i < queue->jobs.count; i++) {
        differing += places[i] != i;
    }
    printf("%s: %zu of %zu jobs have another place in Slurm\n", queue->partition, differing,
           queue->jobs.count);
    if (differing > 0 && limit > 0) {
        printf("FAIRSHARED   SLURM  %-12s %-16s USER\n", "ID", "PROJECT");
    }
    size_t printed = 0;
    for (size_t i = 0; i < queue->jobs.count && printed < limit; i++) {
        const SlurmJob *job = queue->jobs.items[i];
        if (places[i] != i) {
            printf("%10zu %7zu  %-12s %-16s %s\n", i + 1, places[i] + 1, job->id, job->account,
                   job->user);
            printed++;
        }
    }
    free(places);
}

bool command_diff(const Options *options, Error *error)
{
    Link link;
    Layout layout = {0};
    Snapshot snapshot = {0};
    Order order = {0};
    bool is_read = link_open(&link, options->socket_path, error) && layout_read(&layout, error) &&
                   layout_check_visible(&layout, error) &&
                   link_choose_cluster(&link, options->cluster, layout.cluster, error) &&
                   snapshot_refresh(&snapshot, error) &&
                   order_read(&link, &snapshot, (OrderWish){.depth = SIZE_MAX}, &order, error);
    for (size_t i = 0; is_read && i < order.queues.count; i++) {
        print_queue(&layout, &order.queues.items[i], (size_t)options->limit);
    }
    if (is_read && order.queues.count == 0) {
        printf("fairshared has no pending jobs in cluster '%s'.\n", link.cluster);
    }
    order_free(&order);
    slurm_jobs_free(&snapshot.list);
    layout_free(&layout);
    link_close(&link);
    return is_read;
}
