#include "client/bridges/slurm/source.h"

static bool read_layout(void *context, Error *error)
{
    SlurmState *slurm = context;
    return cluster_config_read(&slurm->config, error) &&
           cluster_config_check_access(&slurm->config, error);
}

static bool read_jobs(void *context, bool is_forced, Error *error)
{
    SlurmState *slurm = context;
    if (is_forced) {
        slurm->snapshot.last_update = 0;
    }
    return snapshot_refresh(&slurm->snapshot, error);
}

static bool usage_factor_at(void *context, const char *qos, int64_t time, Fraction *factor)
{
    const SlurmState *slurm = context;
    return accounting_usage_factor_at(&slurm->accounting, &slurm->qos, qos, time, factor);
}

static bool read_qos(void *context, Error *error)
{
    SlurmState *slurm = context;
    return cluster_config_read_qos(&slurm->qos, error);
}

static bool read_accounts(void *context, Error *error)
{
    SlurmState *slurm = context;
    return accounting_read(&slurm->accounting, slurm->config.layout.cluster, error);
}

static bool is_accounting_current(UNUSED void *context)
{
    return controller_is_accounting_current();
}

static bool read_ended_runs(void *context, RunFilter filter, JobList *runs, Error *error)
{
    const SlurmState *slurm = context;
    return accounting_read_runs(slurm->config.layout.cluster, filter, runs, error);
}

Source source_for_slurm(SlurmState *slurm)
{
    return (Source){
        .manager_name = "Slurm",
        .context = slurm,
        .layout = &slurm->config.layout,
        .jobs = &slurm->snapshot.list,
        .qos = &slurm->qos,
        .accounts = &slurm->accounting.accounts,
        .read_layout = read_layout,
        .read_jobs = read_jobs,
        .usage_factor_at = usage_factor_at,
        .read_qos = read_qos,
        .read_accounts = read_accounts,
        .is_accounting_current = is_accounting_current,
        .read_ended_runs = read_ended_runs,
    };
}

void source_free_state(SlurmState *slurm)
{
    layout_free(&slurm->config.layout);
    job_list_free(&slurm->snapshot.list);
    qos_list_free(&slurm->qos);
    accounting_free(&slurm->accounting);
}
