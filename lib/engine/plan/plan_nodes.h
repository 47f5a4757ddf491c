/* The nodes as one plan uses them up. Private to node_fit.h and what it is built from.
 *
 * Most nodes only gain resources as time passes, since their running jobs end. What such a node has
 * free now, it has for any time limit. Only a node with a reservation or a booking ahead needs its
 * timeline (node_timeline.h), and that is made when it is first asked for.
 *
 * Each kind keeps its nodes that are up and have a free core in placement order. This index lasts
 * from plan to plan. A plan moves the nodes on which it starts jobs. plan_nodes_begin moves them
 * back, and enters the nodes that commands have changed. */
#pragma once

#include "lib/engine/model/site.h"
#include "lib/engine/plan/kind_filter.h"
#include "lib/engine/queue/node_entries.h"

/* A start, a reservation or a booking. */
typedef struct {
    const Job *job;         /* NULL for a booking */
    const Booking *booking; /* NULL for a job */
    const ShareNode *owner; /* the membership or the booking's project; NULL for downtime */
    Span span;              /* from now on */
    Placement *placement;   /* a job's is owned; NULL for a booking of a whole partition */
    size_t first_node_hold; /* the holds of the placement's nodes are side by side */
} PlannedUse;

#define HOLD_WHOLE UINT32_MAX        /* a hold takes the whole node */
#define HOLD_POOLED (UINT32_MAX - 1) /* it takes Placement.pooled */

/* What a planned use takes of one node. The holds of a node form a list. */
typedef struct {
    uint32_t next; /* a position in PlanNodes.holds, or 0 at the end */
    uint32_t use;
    uint32_t set; /* a position in Placement.sets, or one of the values above */
    uint32_t node;
} Hold;

typedef struct {
    Resources free;                /* now, less this plan's starts, as in NodeFree */
    struct NodeTimeline *timeline; /* owned, or NULL */
    uint32_t kind;
    uint32_t first_hold;
    /* The beginning of its first reservation or booking, or TIME_NEVER. */
    int64_t reserved_from;
    bool is_reserved_whole; /* from reserved_from on, a job has all its cores */
    bool is_up;
    bool is_indexed;
    /* The cluster's releases do not tell when its resources come back: this plan has started a job
     * on it, or one of its jobs is suspended or past its limit. */
    bool is_irregular;
    uint32_t timeline_plan; /* the low bits of first_stamp when its timeline was last made */
} NodeStatus;

/* A summary of a node's reservations, which often tells that it has no room until the last ends. It
 * is valid while the node has a reserved_from. */
typedef struct {
    int64_t until;       /* the end of the last; TIME_NEVER if the node has a booking */
    int64_t longest_gap; /* no gap between them is longer */
    int64_t cores_left;  /* none leaves more */
} NodeReservations;

typedef struct {
    NodeEntries index; /* the keys are the GPUs and the cores that are free */
    NodeEntries
        members; /* all its nodes, removed ones too. The first key is 0 if it is up, or 1. */
    EntryBounds bounds;
    bool has_loose_bounds;
    int64_t booked_from; /* the first booking of a whole partition of it, or TIME_NEVER */
    uint32_t first_hold; /* those bookings */
    uint64_t sweep;      /* the last sweep for which it was eligible */
} KindStatus;

typedef struct {
    const Node *node;
    NodeStatus status;
} PooledStatus;

/* A view is which bookings a job may use. View 0 may use none. Each project that has a booking has
 * a view, which is also for those of its sub-projects that have none. The last view ignores all
 * bookings. */
typedef size_t View;

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    const Site *site;
    const Cluster *cluster;
    int64_t now;
    ARRAY(NodeStatus) nodes;              /* by id */
    ARRAY(NodeReservations) reservations; /* by id */
    ARRAY(KindStatus) kinds;              /* by number */
    KindFilter kind_filter;               /* by what was free when the plan began */
    ARRAY(PooledStatus) pooled;
    ARRAY(PlannedUse) uses; /* the bookings come first */
    size_t booking_count;
    ARRAY(Hold) holds; /* the first is not used */
    ARRAY(uint32_t) irregular;
    ARRAY(const ShareNode *) view_projects; /* by view, without the last */
    uint64_t first_stamp;  /* view 0's. No two views of any plans have one stamp. */
    int64_t reserved_from; /* the least over all nodes and kinds */
} PlanNodes;

/* Brings the index up to date with the site. This ends any plan. */
void plan_nodes_sync(PlanNodes *plan, const Site *site);

/* Begins a plan of partitions of the cluster. */
void plan_nodes_begin(PlanNodes *plan, const Site *site, const Cluster *cluster);

/* Takes over the placement, and takes its resources for the job's time limit from `start` on. */
void plan_nodes_take(PlanNodes *plan, const Job *job, int64_t start, Placement *placement);

/* The status of any node, a pooled one too. That of a pooled one lasts until the next call. */
NodeStatus *plan_nodes_status(PlanNodes *plan, const Node *node);

/* What the hold takes of a node of that kind. The result borrows `named`. */
ResourceSet plan_nodes_held(const PlanNodes *plan, const Hold *hold, const NodeKind *kind);

View plan_nodes_view(const PlanNodes *plan, const ShareNode *membership);

static inline View plan_nodes_view_without_bookings(const PlanNodes *plan)
{
    return plan->booking_count > 0 ? plan->view_projects.count : 0;
}

/* Whether the use is a booking that keeps out the jobs of that view. */
bool plan_nodes_is_withheld(const PlanNodes *plan, const PlannedUse *use, View view);

static inline const Node *plan_nodes_node(const PlanNodes *plan, int64_t id)
{
    return (const Node *)plan->site->nodes.all.items[id - 1];
}

void plan_nodes_free(PlanNodes *plan);
