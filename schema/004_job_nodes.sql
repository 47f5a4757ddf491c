-- What jobs ask of nodes, and where they run.
-- Each new column is NULL for a job that takes only the common resources of a pool.

ALTER TABLE live_jobs ADD COLUMN resources TEXT /* named ones, as in gpu:a100=2,fpga=1 */;
ALTER TABLE live_jobs ADD COLUMN features TEXT /* as in amd|intel,avx512 */;
ALTER TABLE live_jobs ADD COLUMN allowed_nodes TEXT /* a host list */;
ALTER TABLE live_jobs ADD COLUMN excluded_nodes TEXT /* a host list */;
ALTER TABLE live_jobs ADD COLUMN exclusive INTEGER /* 1 if it holds its nodes whole */;
ALTER TABLE live_jobs ADD COLUMN waits_for TEXT /* a cause of the resource manager's own */;
ALTER TABLE live_jobs ADD COLUMN expected_start INTEGER /* by the resource manager */;
ALTER TABLE live_jobs ADD COLUMN node_list TEXT /* of the current run, as in settlements */;
ALTER TABLE live_jobs ADD COLUMN held_resources TEXT /* as in settlements */;
ALTER TABLE live_jobs ADD COLUMN placement TEXT /* as in settlements */;

ALTER TABLE ended_jobs ADD COLUMN resources TEXT /* this and the next four as in live_jobs */;
ALTER TABLE ended_jobs ADD COLUMN features TEXT;
ALTER TABLE ended_jobs ADD COLUMN allowed_nodes TEXT;
ALTER TABLE ended_jobs ADD COLUMN excluded_nodes TEXT;
ALTER TABLE ended_jobs ADD COLUMN exclusive INTEGER;

ALTER TABLE recent_runs ADD COLUMN resources TEXT /* this and the next four as in live_jobs */;
ALTER TABLE recent_runs ADD COLUMN features TEXT;
ALTER TABLE recent_runs ADD COLUMN allowed_nodes TEXT;
ALTER TABLE recent_runs ADD COLUMN excluded_nodes TEXT;
ALTER TABLE recent_runs ADD COLUMN exclusive INTEGER;

ALTER TABLE settlements ADD COLUMN node_list TEXT /* where it ran, as a host list */;
ALTER TABLE settlements ADD COLUMN held_resources TEXT /* in all, as in cores=8,gpu=2,nodes=2 */;
ALTER TABLE settlements ADD COLUMN placement TEXT /* on each node: c[1-2] cores=4;license:a=1 */;

DROP VIEW jobs;

-- Live and ended jobs together.
CREATE VIEW jobs AS
SELECT serial, cluster, id, submit_time, state, membership, partition, class, cores, gpus,
    memory_mib, nodes, time_limit, priority, held, not_before, value, duration, work_done, run,
    NULL AS end_time, start_time, width, resources, features, allowed_nodes, excluded_nodes,
    exclusive, node_list
FROM live_jobs
UNION ALL
SELECT serial, cluster, id, submit_time, state, membership, partition, class, cores, gpus,
    memory_mib, nodes, time_limit, priority, held, not_before, value, duration, work_done, run,
    end_time, NULL, NULL, resources, features, allowed_nodes, excluded_nodes, exclusive, NULL
FROM ended_jobs;
