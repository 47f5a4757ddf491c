/* Gives fairshared the partitions, classes, projects and users that Slurm has. It adds what is
 * missing and keeps capacities and usage factors current. It removes nothing, and leaves alone all
 * that an operator may have set. */
#pragma once

#include "client/slurm/link.h"
#include "client/slurm/source/accounting.h"
#include "client/slurm/source/layout.h"
#include "client/slurm/source/qos.h"

/* Empty when zeroed. */
typedef struct {
    struct SiteEntry *entries; /* what the daemon is known to have */
    const char *domain;        /* in which shares are set */
    bool was_denied;           /* an addition, for want of the right */
    Arena arena;
} Site;

/* Where a job belongs in fairshared. The texts last until site_forget. */
typedef struct {
    const char *partition;
    const char *job_class;
} Place;

bool site_follow_layout(Site *site, Link *link, const Layout *layout, Error *error);
bool site_follow_accounts(Site *site, Link *link, const Accounts *accounts, Error *error);

/* Gives each class PARTITION/QOS its usage factor. Those whose factor is not 1 are added before any
 * job needs them, so that an import finds them. */
bool site_follow_qos(Site *site, Link *link, const Layout *layout, const QosList *qos,
                     Error *error);

bool site_has_partition(const Site *site, const char *slurm_partition);
bool site_has_member(const Site *site, const SlurmJob *job);

/* Adds whatever the job needs that is still missing, as for an account or a partition that Slurm
 * has dropped. It fails only if the daemon is unavailable: other refusals show on the job. */
bool site_place(Site *site, Link *link, const SlurmJob *job, const QosList *qos, Place *place,
                Error *error);

/* Has everything added again when it is next needed. */
void site_doubt(Site *site);

void site_forget(Site *site);
