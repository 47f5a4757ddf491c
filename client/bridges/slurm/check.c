#include "client/bridges/slurm/check.h"

#include <inttypes.h>

#include "client/bridges/core/checklist.h"
#include "client/bridges/slurm/levels.h"
#include "client/bridges/slurm/steering.h"

enum {
    MIN_JOB_AGE_ADVISED = 60,
};

static void check_pools(Checklist *checklist, const SlurmState *slurm)
{
    const Layout *layout = &slurm->config.layout;
    ARRAY_FOREACH(const NodePool, pool, layout->pools) {
        checklist_print(checklist, VERDICT_FINE,
                        "partition %s has %" PRId64 " cores and %" PRId64 " GPUs", pool->name,
                        pool->capacity.cores, pool->capacity.gpus);
        if (pool->has_several_tiers) {
            checklist_print(
                checklist, VERDICT_ADVICE,
                "in %s, Slurm puts PriorityTier before any order; make the tiers equal, or give "
                "the classes the same tiers in fairshared",
                pool->name);
        }
        if (pool->capacity.gpus > 0 && layout->has_accounting && !slurm->config.accounts_for_gpus) {
            checklist_print(
                checklist, VERDICT_ADVICE,
                "accounting leaves out the GPUs of %s; add gres/gpu to AccountingStorageTRES",
                pool->name);
        }
    }
}

static void check_accounting(Checklist *checklist, SlurmState *slurm)
{
    const Layout *layout = &slurm->config.layout;
    Error error;
    if (!layout->has_accounting) {
        checklist_print(checklist, VERDICT_ADVICE,
                        "jobs that end while the bridge is away are lost after MinJobAge; set "
                        "AccountingStorageType=accounting_storage/slurmdbd");
    } else if (!accounting_read(&slurm->accounting, layout->cluster, &error)) {
        checklist_print(checklist, VERDICT_CHANGE, "%s; start it, or check AccountingStorageHost",
                        error.message);
    } else {
        checklist_print(checklist, VERDICT_FINE, "accounting has %zu accounts and memberships",
                        slurm->accounting.accounts.associations.count);
    }
    if (!slurm->config.enforces_associations) {
        checklist_print(checklist, VERDICT_ADVICE,
                        "users can charge any account, or make one up; set "
                        "AccountingStorageEnforce=associations");
    }
    if (layout->job_retention > 0 && layout->job_retention < MIN_JOB_AGE_ADVISED) {
        checklist_print(checklist, VERDICT_ADVICE,
                        "ended jobs vanish after %" PRId64
                        " s, so a short delay means catching up; set "
                        "MinJobAge=%d or more",
                        layout->job_retention, MIN_JOB_AGE_ADVISED);
    }
}

static void check_priorities(Checklist *checklist, const SlurmState *slurm)
{
    size_t depth = slurm->depth;
    FactorScale scale;
    Error error;
    if (!steering_compute_scale(slurm, &scale, &error)) {
        checklist_print(checklist, VERDICT_CHANGE, "%s", error.message);
        return;
    }
    size_t capacity = levels_capacity(scale.levels, depth);
    if (capacity < depth) {
        checklist_print(
            checklist, VERDICT_ADVICE,
            "the priority weights leave room to steer only the first %zu jobs of a partition; for "
            "%zu, divide every PriorityWeight by %zu",
            capacity, depth, depth / capacity + 1);
    } else {
        checklist_print(checklist, VERDICT_FINE,
                        "the first %zu jobs of each partition can be steered", depth);
    }
}

static bool check_jobs(Checklist *checklist, Snapshot *snapshot, Error *error)
{
    if (!snapshot_refresh(snapshot, error)) {
        return false;
    }
    size_t foreign = 0;
    for (size_t i = 0; i < snapshot->list.jobs.count; i++) {
        const SlurmJob *job = snapshot_job(snapshot, i);
        foreign += job->common.phase == PHASE_PENDING && job_has_foreign_factor(job);
    }
    if (foreign > 0) {
        checklist_print(
            checklist, VERDICT_ADVICE,
            "%zu pending jobs have a site factor from elsewhere and are not steered; see whether a "
            "job_submit plugin sets it",
            foreign);
    }
    return true;
}

bool command_check(SlurmState *slurm, const BridgeOptions *options, Error *error)
{
    if (!cluster_config_read(&slurm->config, error)) {
        return false;
    }
    Checklist checklist = {0};
    if (!cluster_config_check_access(&slurm->config, error)) {
        checklist_print(&checklist, VERDICT_CHANGE, "%s", error->message);
    } else if (!slurm->config.is_privileged) {
        checklist_print(&checklist, VERDICT_ADVICE,
                        "run the bridge as root or SlurmUser, which this user is not");
    }
    Source source = source_for_slurm(slurm);
    checklist_check_daemon(&checklist, options, &source);
    checklist_check_unbilled(&checklist, options);
    check_pools(&checklist, slurm);
    check_accounting(&checklist, slurm);
    check_priorities(&checklist, slurm);
    return check_jobs(&checklist, &slurm->snapshot, error) && checklist_finish(&checklist, error);
}
