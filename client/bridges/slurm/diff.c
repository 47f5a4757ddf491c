#include "client/bridges/slurm/diff.h"

#include <stdio.h>

#include "client/bridges/slurm/steering.h"
#include "lib/common/amount.h"

typedef struct {
    const SlurmJob *job;
    int tier;
    size_t position; /* in fairshared's order, from 0 */
} RankedJob;

static int tier_of(const Layout *layout, const char *partition)
{
    for (size_t i = 0; i < layout->partitions.count; i++) {
        if (strcmp(layout->partitions.items[i].name, partition) == 0) {
            return layout->partitions.items[i].tier;
        }
    }
    return 0;
}

/* The order in which Slurm's scheduler takes jobs, ignoring reservations and preemption. */
static int compare_as_slurm(const void *left, const void *right)
{
    const RankedJob *one = left;
    const RankedJob *other = right;
    int order = amount_compare(other->tier, one->tier);
    if (order == 0) {
        order = amount_compare(other->job->priority, one->job->priority);
    }
    if (order == 0) {
        order = amount_compare(one->job->common.submit_time, other->job->common.submit_time);
    }
    return order != 0 ? order : strverscmp(one->job->common.id, other->job->common.id);
}

/* For each job of the queue, its position in Slurm's order. The caller frees the array. */
static size_t *positions_in_slurm(const Layout *layout, const Queue *queue)
{
    size_t count = queue->jobs.count;
    RankedJob *ranked = memory_new(count + 1, sizeof(*ranked));
    for (size_t i = 0; i < count; i++) {
        const SlurmJob *job = queue->jobs.items[i];
        ranked[i] = (RankedJob){job, tier_of(layout, job->common.partition), i};
    }
    qsort(ranked, count, sizeof(*ranked), compare_as_slurm);
    size_t *positions = memory_new(count + 1, sizeof(*positions));
    for (size_t i = 0; i < count; i++) {
        positions[ranked[i].position] = i;
    }
    free(ranked);
    return positions;
}

static void print_queue(const Layout *layout, const Queue *queue, size_t limit)
{
    size_t *positions = positions_in_slurm(layout, queue);
    size_t differing = 0;
    for (size_t i = 0; i < queue->jobs.count; i++) {
        differing += positions[i] != i;
    }
    printf("%s: %zu of %zu jobs have another place in Slurm\n", queue->partition, differing,
           queue->jobs.count);
    if (differing > 0 && limit > 0) {
        printf("FAIRSHARED   SLURM  %-12s %-16s USER\n", "ID", "PROJECT");
    }
    size_t printed = 0;
    for (size_t i = 0; i < queue->jobs.count && printed < limit; i++) {
        const SlurmJob *job = queue->jobs.items[i];
        if (positions[i] != i) {
            printf("%10zu %7zu  %-12s %-16s %s\n", i + 1, positions[i] + 1, job->common.id,
                   job->common.account, job->common.user);
            printed++;
        }
    }
    free(positions);
}

bool command_diff(SlurmState *slurm, const BridgeOptions *options, size_t limit, Error *error)
{
    Source source = source_for_slurm(slurm);
    DaemonClient *daemon = daemon_open(options->address, options->cluster, options->patience);
    Order order = {0};
    bool is_read =
        source.read_layout(slurm, error) && daemon_choose_cluster(daemon, &source, error) &&
        snapshot_refresh(&slurm->snapshot, error) &&
        order_read(daemon, &slurm->snapshot, (OrderQuery){.depth = SIZE_MAX}, &order, error);
    for (size_t i = 0; is_read && i < order.queues.count; i++) {
        print_queue(source.layout, &order.queues.items[i], limit);
    }
    if (is_read && order.queues.count == 0) {
        printf("fairshared has no pending jobs in cluster '%s'.\n", daemon_cluster(daemon));
    }
    order_free(&order);
    daemon_close(daemon);
    return is_read;
}
