#include "tests/benchmark/slurm/cluster.h"

#include <stdio.h>
#include <unistd.h>

#include "tests/benchmark/site/scratch.h"
#include "tests/benchmark/slurm/calls.h"

/* $1 is slurm-up, $2 the number of the last project, $3 the node's cores and $4 the settings. */
static const char set_up_script[] =
    "set -e; printf '%s\\n' MaxJobCount=200000 \"$4\" >slurm.extra;"
    "\"$1\" " SLURM_FOLDER " --dbd --cpus \"$3\" --port 26917 --conf slurm.extra;"
    "accounts=$(seq -s, -f p%.0f 0 \"$2\");"
    "sacctmgr -i add account \"$accounts\";"
    "sacctmgr -i add user \"$(id -un)\" account=\"$accounts\"";

/* $1 is the partition. */
static const char backfill_script[] =
    "set -e; sdiag --reset; scontrol update PartitionName=\"$1\" State=UP;"
    "timeout 300 sh -c 'until sdiag | sed -n \"/^Backfilling/,/^Latency/p\" >backfill &&"
    "  grep -q \"Total cycles: [1-9]\" backfill; do sleep 0.2; done'";

bool slurm_cluster_run(Bench *bench, const char *script)
{
    return program_run((const char *[]){"sh", "-c", script, NULL}, SLURM_LOG, bench->error);
}

bool slurm_cluster_count(Bench *bench, const char *script, long *number)
{
    if (!slurm_cluster_run(bench, script)) {
        return false;
    }
    char line[32] = "";
    FILE *file = fopen(SLURM_LOG, "re");
    *number = 0;
    if (file != NULL) {
        *number = fgets(line, sizeof(line), file) != NULL ? strtol(line, NULL, 10) : 0;
        fclose(file);
    }
    return *number > 0 || FAIL(bench->error, ERROR_UNAVAILABLE, "`%s` gave no number", script);
}

bool slurm_cluster_start(Bench *bench, const char *settings, pid_t *controller)
{
    char directory[PATH_MAX] = "";
    char path[2 * PATH_MAX];
    snprintf(path, sizeof(path), "%s/" SLURM_FOLDER "/slurm.conf",
             getcwd(directory, sizeof(directory)));
    setenv("SLURM_CONF", path, true);
    ShortText last = units_format("%zu", bench->workload->project_count - 1);
    ShortText cores = units_format("%d", SLURM_NODE_CORES);
    const char *command[] = {"sh",      "-c",       set_up_script, "sh", SLURM_UP,
                             last.text, cores.text, settings,      NULL};
    long process = 0;
    if (!program_run(command, SLURM_LOG, bench->error) ||
        !slurm_cluster_count(bench, "cat " SLURM_FOLDER "/run/slurmctld.pid", &process)) {
        return false;
    }
    *controller = (pid_t)process;
    slurm_calls_begin();
    return true;
}

bool slurm_cluster_stop(Bench *bench)
{
    slurm_calls_end();
    const char *command[] = {"sh",     "-c",         "\"$0\" \"$1\" down && rm -r \"$1\"",
                             SLURM_UP, SLURM_FOLDER, NULL};
    return program_run(command, SLURM_LOG, bench->error);
}

bool slurm_cluster_measure_backfill(Bench *bench, const char *partition, Baseline serves_as)
{
    long microseconds = 0;
    long depth = 0;
    const char *command[] = {"sh", "-c", backfill_script, "sh", partition, NULL};
    if (!program_run(command, SLURM_LOG, bench->error) ||
        !slurm_cluster_count(bench, "sed -n 's/.*Last cycle: //p' backfill", &microseconds) ||
        !slurm_cluster_count(bench, "sed -n 's/.*Last depth cycle: //p' backfill", &depth)) {
        return false;
    }
    Measure measure = {"one backfill cycle", .serves_as = serves_as};
    table_add(bench->table, &measure, (Figure){.value = (double)microseconds / 1e6});
    table_add_count(bench->table, "jobs that it looked at", depth);
    return true;
}
