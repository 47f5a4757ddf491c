#include "lib/engine/analysis/blocks.h"

#include "lib/engine/commands/engine_private.h"

enum {
    SEPARATE_JOBS_MAX = 400,
    RESERVED_JOBS_MAX = 200,
};

/* The cores that the placement takes on the partition's nodes. */
static int64_t cores_within(const Partition *partition, const Placement *placement, bool is_whole)
{
    int64_t cores = 0;
    for (size_t i = 0; placement != NULL && i < placement->nodes.count; i++) {
        const PlacedNode *placed = &placement->nodes.items[i];
        const NodeKind *kind = placed->node->kind;
        if (!placed->node->entity.removed && node_kind_is_in(kind, partition)) {
            const ResourceSet *set =
                is_whole ? &kind->spec.capacity : placement_set(placement, placed);
            cores += set->size.of[RESOURCE_CORES];
        }
    }
    return cores;
}

/* The block has no cores if the job takes none of the partition's. */
static Block block_of_job(const Partition *partition, const Job *job, const Placement *placement)
{
    bool is_own = job->partition == partition;
    Block block = {
        .jobs = 1, .job = job, .placement = placement, .other = is_own ? NULL : job->partition};
    if (partition_has_nodes(partition)) {
        block.cores = cores_within(partition, placement, false);
    } else if (is_own) {
        block.cores = job->shape.size.of[RESOURCE_CORES];
    }
    return block;
}

static void add_running(BlockList *current, const Partition *partition, const Run *runs,
                        int64_t now)
{
    for (const Run *run = runs; run != NULL; run = run->next) {
        Block block = block_of_job(partition, run->job, run->placement);
        if (run->job->state == JOB_RUNNING && block.cores > 0) {
            block.kind = run->is_backfilled ? BLOCK_BACKFILLED : BLOCK_RUNNING;
            block.span = (Span){amount_min(run->start_time, now), job_assumed_end(run->job, now)};
            ARRAY_PUSH(*current, block);
        }
    }
}

/* Returns the number of reserved jobs that are omitted from the chart. */
static int64_t add_planned(BlockList *current, BlockList *reserved, const Partition *partition,
                           Planner *planner)
{
    int64_t omitted = 0;
    Decision decision;
    while (plan_next(planner, &decision)) {
        Block block = block_of_job(partition, decision.job, decision.placement);
        block.span =
            (Span){decision.start_time, decision.start_time + decision.job->shape.time_limit};
        block.is_offered = action_starts(decision.action);
        if (block.cores == 0) {
            continue;
        }
        if (block.is_offered) {
            block.kind = decision.action == ACTION_BACKFILL ? BLOCK_BACKFILLED : BLOCK_RUNNING;
            ARRAY_PUSH(*current, block);
        } else if (reserved->count < RESERVED_JOBS_MAX) {
            block.kind = BLOCK_RESERVED;
            ARRAY_PUSH(*reserved, block);
        } else {
            omitted++;
        }
    }
    return omitted;
}

static int64_t serial_or_booking_id(const Block *block)
{
    return block->job != NULL ? block->job->serial : block->booking->id;
}

static int compare_latest_end_first(const void *left, const void *right)
{
    const Block *a = left;
    const Block *b = right;
    int order = amount_compare(b->span.until, a->span.until);
    return order != 0 ? order : amount_compare(serial_or_booking_id(a), serial_or_booking_id(b));
}

static int compare_earliest_start_first(const void *left, const void *right)
{
    int order = amount_compare(((const Block *)left)->span.from, ((const Block *)right)->span.from);
    return order != 0 ? order : compare_latest_end_first(left, right);
}

/* Merges each job with few cores into the last narrow block of its kind. A merged block ends when
 * its first job ends, so that it pushes no reserved job out of the chart. */
static void merge_narrow_jobs(BlockList *blocks)
{
    int64_t cores = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        cores = amount_add(cores, blocks->items[i].cores);
    }
    int64_t wide_cores_min = amount_divide_up((Wide)cores, SEPARATE_JOBS_MAX);
    Block *last_narrow[2][2] = {0}; /* by whether backfilled, and whether offered */
    size_t kept = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        Block block = blocks->items[i];
        Block **group = &last_narrow[block.kind == BLOCK_BACKFILLED][block.is_offered];
        if (block.cores < wide_cores_min && *group != NULL && (*group)->cores < wide_cores_min) {
            (*group)->span =
                (Span){amount_max((*group)->span.from, block.span.from), block.span.until};
            (*group)->cores += block.cores;
            (*group)->jobs++;
            (*group)->job = NULL;
            (*group)->placement = NULL;
            (*group)->other = (*group)->other == block.other ? block.other : NULL;
        } else {
            *group = block.cores < wide_cores_min ? &blocks->items[kept] : *group;
            blocks->items[kept++] = block;
        }
    }
    blocks->count = kept;
}

typedef struct {
    Band band;
    int64_t until;
} OccupiedBand;

typedef ARRAY(OccupiedBand) OccupiedBands;

/* Gives the block the lowest cores that are free at its start. `occupied` is sorted by core. */
static void assign_cores(Block *block, OccupiedBands *occupied)
{
    OccupiedBands next = {0};
    int64_t wanted = block->cores;
    int64_t lowest = 0;
    for (size_t i = 0; i <= occupied->count; i++) {
        const OccupiedBand *above = i < occupied->count ? &occupied->items[i] : NULL;
        if (above != NULL && above->until <= block->span.from) {
            continue;
        }
        Band band = {lowest,
                     above != NULL ? amount_min(above->band.first_core - lowest, wanted) : wanted};
        if (band.cores > 0) {
            ARRAY_PUSH(block->bands, band);
            ARRAY_PUSH(next, ((OccupiedBand){band, block->span.until}));
            wanted -= band.cores;
        }
        if (above != NULL) {
            ARRAY_PUSH(next, *above);
            lowest = amount_add(above->band.first_core, above->band.cores);
        }
    }
    ARRAY_FREE(*occupied);
    *occupied = next;
}

/* The blocks that begin after now must be in order of start, and come last. */
static void assign_all_cores(BlockList *blocks)
{
    OccupiedBands occupied = {0};
    for (size_t i = 0; i < blocks->count; i++) {
        assign_cores(&blocks->items[i], &occupied);
    }
    ARRAY_FREE(occupied);
}

/* Moves a booking to the top of the chart. Bookings may overlap: downtime can take booked cores. */
static void flip_to_top(Block *block, int64_t top)
{
    if (block->booking->is_whole && block->other == NULL) {
        block->bands.items[0] = (Band){0, block->cores};
        block->bands.count = 1;
        return;
    }
    ARRAY_FOREACH(Band, band, block->bands) {
        band->first_core = amount_max(top - band->first_core - band->cores, 0);
    }
}

/* The cores that the booking takes of the partition, which may be another than its own. */
static int64_t booked_cores(const Partition *partition, const Booking *booking)
{
    if (!partition_has_nodes(partition)) {
        return booking->partition == partition ? booking_size(booking).of[RESOURCE_CORES] : 0;
    }
    if (!booking->is_whole) {
        return cores_within(partition, booking->placement, booking->takes_whole_nodes);
    }
    int64_t cores = 0;
    for (size_t i = 0; i < partition->kinds.count; i++) {
        const NodeKind *kind = partition->kinds.items[i];
        if (node_kind_is_in(kind, booking->partition)) {
            cores += kind->node_count * kind->spec.capacity.size.of[RESOURCE_CORES];
        }
    }
    return cores;
}

static void add_bookings(BlockList *blocks, const Partition *partition, int64_t now)
{
    BlockList bookings = {0};
    for (const Partition *at = partition->first_planned; at != NULL; at = at->next_planned) {
        ARRAY_FOREACH(const Booking, booking, at->bookings) {
            Block block = {BLOCK_BOOKING, booking->span, booked_cores(partition, booking),
                           .booking = booking, .other = at != partition ? at : NULL};
            if (booking->span.until > now && block.cores > 0) {
                ARRAY_PUSH(bookings, block);
            }
        }
    }
    ARRAY_SORT(bookings, compare_earliest_start_first);
    assign_all_cores(&bookings);
    for (size_t i = 0; i < bookings.count; i++) {
        flip_to_top(&bookings.items[i], partition_available(partition).of[RESOURCE_CORES]);
        ARRAY_PUSH(*blocks, bookings.items[i]);
    }
    ARRAY_FREE(bookings);
}

Blocks blocks_of(const Engine *engine, Planner *planner, const Partition *partition)
{
    Blocks blocks = {0};
    BlockList reserved = {0};
    for (const Partition *at = partition->first_planned; at != NULL; at = at->next_planned) {
        add_running(&blocks.list, partition, at->runs, engine->site.now);
    }
    plan_begin_together(planner, &engine->site, partition);
    blocks.omitted_jobs = add_planned(&blocks.list, &reserved, partition, planner);

    ARRAY_SORT(blocks.list, compare_latest_end_first);
    if (blocks.list.count > SEPARATE_JOBS_MAX) {
        merge_narrow_jobs(&blocks.list);
    }
    ARRAY_SORT(reserved, compare_earliest_start_first);
    for (size_t i = 0; i < reserved.count; i++) {
        ARRAY_PUSH(blocks.list, reserved.items[i]);
    }
    ARRAY_FREE(reserved);
    assign_all_cores(&blocks.list);
    add_bookings(&blocks.list, partition, engine->site.now);
    return blocks;
}

void blocks_free(Blocks *blocks)
{
    for (size_t i = 0; i < blocks->list.count; i++) {
        ARRAY_FREE(blocks->list.items[i].bands);
    }
    ARRAY_FREE(blocks->list);
}
