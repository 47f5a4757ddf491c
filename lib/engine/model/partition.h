/* The site's resources: clusters, domains, partitions and bookings.
 *
 * A partition is a pool of counted resources or a set of nodes, with the jobs that wait for them
 * and run on them. It belongs to one cluster and one domain. A cluster is the partitions and the
 * nodes of one resource manager, within which job ids are unique; it exists while it has a
 * partition. A domain is partitions that are accounted together, and every node of the share tree
 * has an account in each domain.
 *
 * A booking takes resources of a partition out for downtime, or sets them aside for a project. It
 * changes only plans: plan/profile.h says how. */
#pragma once

#include "lib/engine/model/billing.h"
#include "lib/engine/model/entity.h"
#include "lib/engine/model/job_table.h"
#include "lib/engine/model/placement.h"
#include "lib/engine/model/settings.h"

struct Ledger;
struct Partition;
struct Queue;
struct ResourceRequests;
struct Run;
struct ShareNode;
struct Timeline;

typedef struct Cluster {
    Entity entity;
    JobTable jobs;
    NameTable nodes;
    struct RequirementsTable *requirements; /* the site's */
    Node pooled;        /* its resources that belong to no node, such as licences */
    int64_t heard_time; /* when its resource manager last reported */

    int64_t sync_id; /* of the latest sync, from 1 */
    bool sync_open;
    int64_t sync_heard_time; /* heard_time before the latest sync began */
    int64_t catch_up_time;   /* heard_time before the first of the syncs that have not ended */
} Cluster;

typedef struct Domain {
    Entity entity;
    Overrides overrides;
    Settings settings;
    Calendar calendar;     /* follows the settings */
    struct Ledger *ledger; /* see ledger/ledger.h */
} Domain;

enum {
    BOOKINGS_MAX = 200 /* the most bookings of one partition that have not ended */
};

typedef struct {
    int64_t id; /* from 1, over all partitions */
    struct Partition *partition;
    const struct ShareNode *project; /* NULL for downtime */
    Span span;
    bool is_whole; /* it takes the partition's whole capacity, even if that changes */
    Resources size;
    /* Its nodes and named resources; NULL if it is whole, or takes only a pool's common ones. */
    Placement *placement;
    bool takes_whole_nodes; /* whatever their capacity becomes */
    char *author;           /* a partition's Bookings own the placement, this text and the next */
    char *reason;
} Booking;

/* In order of id. The list may hold bookings that have ended. */
typedef ARRAY(Booking) Bookings;

/* What an operator says about a partition. */
typedef struct {
    /* A partition of nodes gets the next two from its nodes; see site_follow_nodes. */
    bool has_nodes;
    Resources capacity;    /* if memory or nodes are 0, plans do not count that resource */
    Resources unavailable; /* the part of the capacity that is down or drained */
    int32_t tier;          /* among partitions that are planned together, the higher goes first */
    Weights weights;
    int64_t max_time; /* 0 for none */
} PartitionSpec;

typedef struct Partition {
    Entity entity;
    Cluster *cluster;
    Domain *domain;
    PartitionSpec spec;
    Overrides overrides;
    Settings settings;

    Bookings bookings;

    Node pooled; /* a pool's named resources */
    /* The kinds of its nodes, in the order of node_kind_compare. */
    ARRAY(const NodeKind *) kinds;
    /* The partitions that share nodes or pooled resources with it, even through others, are planned
     * together. These list them by id, itself included. */
    const struct Partition *first_planned;
    const struct Partition *next_planned;
    struct ResourceRequests *requests; /* see resource_request.h */

    JobCounts jobs;
    Resources in_use;          /* by its running and suspended jobs */
    ResourceList named_in_use; /* the same, with what they hold of the cluster's resources */
    struct Run *runs;          /* a list of those jobs' runs, the suspended ones first */

    struct Queue *queue; /* see queue/queue.h */
    /* When the time limits of its running jobs give their resources back; see queue/timeline.h. It
     * is kept up to date, so that no plan has to sort them. Suspended jobs are left out, because
     * their ends move with the clock. */
    struct Timeline *releases;
} Partition;

static inline bool partition_has_nodes(const Partition *partition)
{
    return partition->spec.has_nodes;
}

/* The configured and the available capacity. A resource that is not counted is made boundless. */
Resources partition_configured(const Partition *partition);
Resources partition_available(const Partition *partition);

/* Prepares such an amount for display: 0 for a resource that is not counted, and nothing
 * negative. */
Resources partition_counted(const Partition *partition, Resources bound);

/* Partition.in_use, for display. In a partition of nodes, `nodes` counts those on which any job
 * runs. */
Resources partition_in_use(const Partition *partition);

/* The named resources of a pool, or of a partition's nodes: of all, or of those that are up. The
 * caller frees the list. */
ResourceList partition_named_capacity(const Partition *partition, bool only_up);

/* Whether more is in use than is available. If so, `warning` names the resource. On nodes, it is
 * whether one of them is overfull; a node that is not up still has its capacity for its jobs. */
bool partition_is_overfull(const Partition *partition, Error *warning);

/* Whether a weight is on a resource that neither the partition nor its cluster has. If so,
 * `warning` names it. */
bool partition_has_unused_weight(const Partition *partition, Error *warning);

/* Checks a time limit, or the longest that a class or partition allows. 0 means none. */
bool time_limit_check(int64_t seconds, Error *error);

/* Whether the partition's name, such as "long+short", is `part` or has it between plus signs. */
bool partition_has_part(const Partition *partition, const char *part);

Resources booking_size(const Booking *booking);

/* Looks at the bookings within the span that the node's jobs cannot use. Returns the one that takes
 * the most of `lacking` in the span's last second, or NULL. */
const Booking *booking_in_the_way(const Partition *partition, const struct ShareNode *node,
                                  Span span, Resource lacking);

/* The available capacity, less the bookings that hold now and that the node's jobs cannot use. */
Resources booking_resources_left(const Partition *partition, const struct ShareNode *node,
                                 int64_t now);

/* Adds a copy of the booking, of its placement and of its text. */
void bookings_add(Bookings *bookings, Booking booking);
void bookings_remove(Bookings *bookings, size_t position);
void bookings_free(Bookings *bookings);
