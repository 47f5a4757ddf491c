/* The site: every record of the model, the present time, and the changes that are not stored yet.
 *
 * The model is the engine's lowest layer, and uses only lib/common. A higher layer that keeps state
 * for a record reaches it through a pointer to a struct that the model does not define.
 *
 * Outside the engine the records are for reading: engine_site gives the site, and the functions
 * here find records in it. Only the functions of commands/ change them. */
#pragma once

#include "lib/engine/model/changes.h"
#include "lib/engine/model/zones.h"

struct NodeFit;
struct QueueState;
struct RatesState;

typedef struct Site {
    int64_t now;         /* never goes back */
    int64_t last_serial; /* of the latest job */
    int64_t last_booking_id;

    Overrides overrides;
    Settings settings;
    Zones zones;

    Registry clusters;
    Registry domains;
    Registry partitions;
    Registry nodes; /* their names are in Cluster.nodes */
    NodeKinds node_kinds;
    Registry classes;
    Registry share_nodes; /* `names` has the projects; users are in ShareNode.members */
    ShareNodeList top_projects;
    LimitsList limits;  /* by id */
    EntryList entries;  /* the ledger entries of all domains, by id */
    int64_t ledger_due; /* when an entry next takes effect or a year turns */

    Changes changes;

    RequirementsTable *requirements;
    struct NodeFit *node_fit;  /* see plan/node_fit.h */
    struct RatesState *rates;  /* see fairshare/rates.h */
    struct QueueState *queues; /* see queue/queue.h */
} Site;

/* The partition after `previous`, or the first for NULL. It skips removed partitions. */
static inline Partition *partition_next(const Site *site, const Partition *previous)
{
    return registry_next(&site->partitions, previous);
}

/* Finds the named partition, which must be of `cluster`. Without a name, it finds the cluster's
 * only partition, or else the default one. */
Partition *partition_resolve_in(const Site *site, const Cluster *cluster, const char *name,
                                Error *error);

/* Works out what partitions get from their nodes: their kinds, their capacities, and which are
 * planned together. */
void site_follow_nodes(const Site *site);

typedef struct {
    int64_t up;
    int64_t draining;
    int64_t down;
} NodeCounts;

NodeCounts cluster_count_nodes(const Site *site, const Cluster *cluster);

/* What jobs hold of Cluster.pooled. The caller frees the list. */
ResourceList cluster_resources_in_use(const Site *site, const Cluster *cluster);

/* Loops over the runs of the domain's running and suspended jobs. A NULL domain means all. */
#define OPEN_RUN_FOREACH(run, site, domain)                                                        \
    for (Run *run = domain_next_run(site, domain, NULL); run != NULL;                              \
         run = domain_next_run(site, domain, run))
Run *domain_next_run(const Site *site, const Domain *domain, const Run *previous);

/* The children of `parent`, or the top projects for NULL. */
const ShareNodeList *share_node_children(const Site *site, const ShareNode *parent);

/* NULL for a project that is unknown or removed, and for a name that is NULL or empty. */
ShareNode *project_find(const Site *site, const char *name);

/* Also finds a removed project. `name` must not be NULL. */
ShareNode *project_find_even_removed(const Site *site, const char *name);

/* These return NULL with an error if the node is unknown or removed. */
ShareNode *project_require(const Site *site, const char *name, Error *error);
ShareNode *membership_require(const Site *site, const char *project, const char *user,
                              Error *error);

/* Whether the user is, or ever was, a member of any project. */
bool user_check_known(const Site *site, const char *user, Error *error);

/* Whether two names mean the same project, which may be a new one. */
bool project_names_match(const Site *site, const char *a, const char *b);

/* How the project is spelled in the tree, or `name` itself if it is new. */
const char *project_spelling(const Site *site, const char *name);

/* Finds a project in another table, whose names were spelled by project_spelling; or returns
 * NULL. */
void *project_find_in(const Site *site, const NameTable *names, const char *name);
