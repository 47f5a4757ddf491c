/* Gives fairshared the partitions, classes, projects and users that the resource manager has. It
 * adds what is missing, and keeps capacities and usage factors up to date. It removes nothing, and
 * changes nothing else that an operator may have set.
 *
 * Call a site_update function after the source has read the matching records, and site_prepare_job
 * before reporting a job. The Site remembers what the daemon has, so that each thing is added
 * once. */
#pragma once

#include "client/bridges/core/daemon_client.h"
#include "client/bridges/core/source.h"

typedef struct Site Site;

/* The partition and class of a job in fairshared. The texts last until site_forget, and an
 * unchanged name keeps its address. */
typedef struct {
    const char *partition;
    const char *job_class;
} JobTarget;

/* Borrows both arguments. */
Site *site_create(DaemonClient *daemon, const Source *source);
void site_free(Site *site);

/* Forgets all that is known about the daemon. */
void site_forget(Site *site);

/* Makes the Site add each thing again when next needed, in case an operator has removed it. */
void site_mark_stale(Site *site);

bool site_update_partitions(Site *site, Error *error);
bool site_update_accounts(Site *site, Error *error);

/* Gives each class PARTITION/QOS its usage factor. A class whose factor is not 1 is added before
 * any job needs it, so that an import of history finds it. */
bool site_update_classes(Site *site, Error *error);

/* Whether the daemon is known to have the job's partition, and its user in its project. */
bool site_has_partition(Site *site, const ManagerJob *job);
bool site_has_member(Site *site, const ManagerJob *job);

/* Adds whatever the job needs that is still missing, such as an account or a partition that the
 * manager no longer has. Fails only if the daemon is unavailable. If the daemon refuses an
 * addition, it will refuse the job too. */
bool site_prepare_job(Site *site, const ManagerJob *job, JobTarget *target, Error *error);

/* The name under which site_update_partitions would add a partition for the pool, or NULL if `list`
 * has one for it already. The name is the pool's own, or is in the arena. */
const char *site_name_missing_partition(Arena *arena, const PartitionList *list,
                                        const char *cluster, const Layout *layout,
                                        const NodePool *pool);

/* A message in the arena that sets all four amounts. */
Fairshare__V1__ResourcesEdit *size_to_edit(Arena *arena, Size size);
