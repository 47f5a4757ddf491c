/* The site: every record of the model, the present time, and the changes that are not stored yet.
 *
 * The model is the engine's lowest layer, and uses only lib/common. A higher layer that keeps state
 * for a record reaches it through a pointer to a struct that the model does not define.
 *
 * Outside the engine the records are for reading: engine_site gives the site, and the functions
 * here find records in it. Only the functions of commands/ change them. */
#pragma once

#include "lib/engine/model/changes.h"

struct QueueState;
struct RatesState;

typedef struct Site {
    int64_t now;         /* never goes back */
    int64_t last_serial; /* of the latest job */
    int64_t last_booking_id;

    Overrides overrides;
    Settings settings;

    Registry clusters;
    Registry domains;
    Registry partitions;
    Registry classes;
    Registry share_nodes; /* its table of names has the projects; each project has its members' */
    ShareNodeList top_projects;
    LimitsList limits;  /* by id */
    EntryList entries;  /* the ledger entries of all domains, by id */
    int64_t ledger_due; /* when an entry next takes effect or a year turns */

    Changes changes;

    struct RatesState *rates;  /* see fairshare/rates.h */
    struct QueueState *queues; /* see queue/queue.h */
} Site;

/* The partition after `previous`, or the first for NULL, passing over removed ones. */
Partition *partition_next(const struct Site *site, const Partition *previous);

/* The named partition, which must be of `cluster`; without a name, its only or default one. */
Partition *partition_resolve_in(const struct Site *site, const Cluster *cluster, const char *name,
                                Error *error);

/* The run after `previous` among the domain's running and suspended jobs, or the first for NULL. */
Run *domain_next_run(const struct Site *site, const Domain *domain, const Run *previous);

/* The configured capacity of its partitions, as a width. */
Fraction domain_width(const struct Site *site, const Domain *domain);

/* Those of `parent`, or the top projects for NULL. */
const ShareNodeList *share_node_children(const struct Site *site, const ShareNode *parent);

/* NULL for one that is unknown or removed, and for a name that is NULL or empty. */
ShareNode *project_find(const struct Site *site, const char *name);

/* NULL, with an error, for one that is unknown or removed. */
ShareNode *project_require(const struct Site *site, const char *name, Error *error);
ShareNode *membership_require(const struct Site *site, const char *project, const char *user,
                              Error *error);

/* Whether the user is, or ever was, a member of any project. */
bool user_check_known(const struct Site *site, const char *user, Error *error);

/* Whether two names mean one project, be it known or new. */
bool project_names_match(const struct Site *site, const char *a, const char *b);

/* How the project is spelled in the tree, or `name` itself if it is new. */
const char *project_spelling(const struct Site *site, const char *name);

/* What stands for the project in another table, whose names come from project_spelling; or NULL. */
void *project_find_in(const struct Site *site, const NameTable *names, const char *name);
