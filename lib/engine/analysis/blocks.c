#include "lib/engine/analysis/blocks.h"

#include "lib/engine/commands/engine_private.h"

enum {
    SEPARATE_JOBS_MAX = 400,
    RESERVED_JOBS_MAX = 200,
};

static Block block_of_job(const Job *job, BlockKind kind, Span span)
{
    return (Block){kind, span, job->shape.size.of[RESOURCE_CORES], .jobs = 1, .job = job};
}

static void add_running(BlockList *current, const Partition *partition, int64_t now)
{
    for (const Run *run = partition->runs; run != NULL; run = run->next) {
        if (run->job->state == JOB_RUNNING) {
            BlockKind kind = run->is_backfilled ? BLOCK_BACKFILLED : BLOCK_RUNNING;
            Span span = {amount_min(run->start_time, now), job_assumed_end(run->job, now)};
            ARRAY_PUSH(*current, block_of_job(run->job, kind, span));
        }
    }
}

/* Returns the number of reserved jobs that are omitted from the chart. */
static int64_t add_planned(BlockList *current, BlockList *reserved, Planner *planner)
{
    int64_t omitted = 0;
    Decision decision;
    while (plan_next(planner, &decision)) {
        Span span = {decision.start_time, decision.start_time + decision.job->shape.time_limit};
        if (action_starts(decision.action)) {
            BlockKind kind = decision.action == ACTION_BACKFILL ? BLOCK_BACKFILLED : BLOCK_RUNNING;
            Block block = block_of_job(decision.job, kind, span);
            block.is_offered = true;
            ARRAY_PUSH(*current, block);
        } else if (reserved->count < RESERVED_JOBS_MAX) {
            ARRAY_PUSH(*reserved, block_of_job(decision.job, BLOCK_RESERVED, span));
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
    if (block->booking->is_whole) {
        block->bands.items[0] = (Band){0, block->cores};
        block->bands.count = 1;
        return;
    }
    ARRAY_FOREACH(Band, band, block->bands) {
        band->first_core = amount_max(top - band->first_core - band->cores, 0);
    }
}

static void add_bookings(BlockList *blocks, const Partition *partition, int64_t now)
{
    BlockList bookings = {0};
    ARRAY_FOREACH(const Booking, booking, partition->bookings) {
        int64_t cores = booking_size(booking).of[RESOURCE_CORES];
        if (booking->span.until > now && cores > 0) {
            ARRAY_PUSH(bookings,
                       ((Block){BLOCK_BOOKING, booking->span, cores, .booking = booking}));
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
    add_running(&blocks.list, partition, engine->site.now);
    plan_begin(planner, &engine->site, partition, PLAN_OFFERS);
    blocks.omitted_jobs = add_planned(&blocks.list, &reserved, planner);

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
