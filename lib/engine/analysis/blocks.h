/* A partition as a picture of cores against time: its running jobs, its plan and its bookings.
 *
 * The jobs that end last lie lowest, so what is free at any time is one piece above them, in which
 * reserved jobs stand. Bookings hang from the top. */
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
    const Job *job; /* if it is one job */
    const Booking *booking;
} Block;

typedef ARRAY(Block) BlockList;

typedef struct {
    BlockList list;
    int64_t omitted_jobs;
} Blocks;

/* Call engine_refresh first. The result points into the engine. */
Blocks blocks_of(const Engine *engine, Planner *planner, const Partition *partition);
void blocks_free(Blocks *blocks);
