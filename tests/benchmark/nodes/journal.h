/* What a resource manager did on a machine of nodes, and the planners that can be told of it.
 *
 * manager.h writes a journal while it follows the engine's plans. journal_repeat then takes another
 * planner through the same steps, and checks that it makes the same offers. So each planner is
 * timed by itself, and none finds the processor's caches emptied by another. */
#pragma once

#include "tests/benchmark/nodes/machine.h"
#include "tests/benchmark/results/samples.h"

/* What a job takes on one node. */
typedef struct {
    size_t node;
    Resources size; /* `nodes` is 0 */
} Piece;

typedef ARRAY(Piece) Pieces;

/* Jobs are numbered in the order of their submission. */
typedef struct {
    uint32_t shape;
    uint32_t user;
    size_t first_piece; /* in Journal.pieces, once it has started */
    size_t piece_count;
} JournalJob;

typedef enum {
    NODE_STEP_ADVANCE, /* the value is the time */
    NODE_STEP_SUBMIT,  /* the value of this one and the next four is a job */
    NODE_STEP_CANCEL,
    NODE_STEP_START,
    NODE_STEP_FINISH,
    NODE_STEP_EXPEDITE,
    NODE_STEP_DRAIN, /* the value of this one and the next is a node */
    NODE_STEP_RESUME,
    NODE_STEP_RESERVATIONS, /* the value is backfill.reservations */
    NODE_STEP_WEIGH,        /* the planner's memory is noted */
    NODE_STEP_PLAN,         /* the value is the digest of the offers */
} NodeStepKind;

typedef struct {
    NodeStepKind kind;
    int64_t value;
} NodeStep;

typedef struct {
    Machine machine;
    size_t user_count;
    size_t project_count;
    JobShapes shapes;
    ARRAY(JournalJob) jobs;
    Pieces pieces;
    ARRAY(NodeStep) steps;
} Journal;

/* A start, a backfill or a reservation. */
typedef struct {
    size_t job;
    int64_t start_time;
    size_t first_piece; /* in Offers.pieces, by node */
    size_t piece_count;
} Offer;

typedef struct {
    ARRAY(Offer) all;
    Pieces pieces;
} Offers;

typedef struct NodePlanner {
    const Journal *journal;
    Error *error;
    Samples plans;
    Samples drains;
    double bytes[2]; /* at the last NODE_STEP_WEIGH but one, and at the last */
    bool is_over;    /* it has given up on a plan that took too long */

    /* Any step but a plan. */
    bool (*apply)(struct NodePlanner *self, NodeStep step);
    /* Adds to the empty `offers`, and adds a sample to `plans`. */
    bool (*plan)(struct NodePlanner *self, Offers *offers);
    void (*free)(struct NodePlanner *self);
} NodePlanner;

/* Each has the journal's machine and tree, and no job. The first two return NULL on failure. The
 * last two give up on a plan after `time_limit` seconds. */
NodePlanner *node_planner_in_process(const Journal *journal, Error *error);
NodePlanner *node_planner_through_daemon(const Journal *journal, int time_limit, Error *error);
NodePlanner *node_planner_plain_scan(const Journal *journal, int time_limit, Error *error);

/* It takes NULL too. */
void node_planner_free(NodePlanner *planner);
void node_planner_note_bytes(NodePlanner *planner, double bytes);

/* Stops early once the planner's plans have taken `time_limit` seconds in all. */
bool journal_repeat(const Journal *journal, NodePlanner *planner, int time_limit);
void journal_free(Journal *journal);

static inline const JobShape *journal_shape(const Journal *journal, size_t job)
{
    return &journal->shapes.items[journal->jobs.items[job].shape];
}

size_t journal_project_of(const Journal *journal, size_t user);

/* Of each project. Together they come to the machine's width. */
Fraction journal_recovery_rate(const Journal *journal);

ShortText journal_job_id(size_t job);
ShortText journal_user_name(size_t user);
ShortText journal_project_name(size_t project);

/* Call offers_add for a job, and then offers_add_piece for each of its nodes. */
void offers_add(Offers *offers, size_t job, int64_t start_time);
void offers_add_piece(Offers *offers, size_t node, Resources size);

/* Of the jobs, their order and times, their nodes, and the amounts on each. */
int64_t offers_digest(const Offers *offers);
void offers_clear(Offers *offers);
void offers_free(Offers *offers);
