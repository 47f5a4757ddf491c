/* Lays out a partition's running jobs, plan and bookings for a chart of cores against time.
 *
 * The jobs that end last are drawn lowest, so the cores that are free at any time form one band
 * above them. On nodes, the chart has all that holds the partition's nodes, whatever partition it
 * is of. Reserved jobs are drawn in that band, and bookings from the top down. Call engine_refresh,
 * then blocks_of, and finally blocks_free. The result points into the engine. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/plan/plan.h"

/* The numbers are those of fairshare.v1.BlockKind. */
typedef enum {
    BLOCK_RUNNING = 1,
    BLOCK_BACKFILLED,
    BLOCK_RESERVED,
    BLOCK_BOOKING,
} BlockKind;

/* A range of adjacent cores. A block may need several bands. */
typedef struct {
    int64_t first_core;
    int64_t cores;
} Band;

/* The fields are those of fairshare.v1.Block. */
typedef struct {
    BlockKind kind;
    Span span;
    int64_t cores;
    ARRAY(Band) bands;
    int64_t jobs;
    bool is_offered;
    const Job *job;             /* NULL for a booking, and for several merged jobs */
    const Placement *placement; /* of `job`, or NULL; a planned one lasts until the next plan */
    const Booking *booking;
    const Partition *other; /* its partition, if that only shares nodes with the chart's; or NULL */
} Block;

typedef ARRAY(Block) BlockList;

typedef struct {
    BlockList list;
    int64_t omitted_jobs;
} Blocks;

Blocks blocks_of(const Engine *engine, Planner *planner, const Partition *partition);
void blocks_free(Blocks *blocks);
