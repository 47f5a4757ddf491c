-- Fractional and stated billing rates, corrections of runs, imports that can be undone, and nodes.
-- No bill changes. Rates and factors that a resource manager states are whole millionths.

ALTER TABLE engine ADD COLUMN dropped_jobs INTEGER NOT NULL DEFAULT 0 /* undone or merged */;
ALTER TABLE engine ADD COLUMN needs_log INTEGER NOT NULL DEFAULT 0 /* 1 if read without its log */;
ALTER TABLE engine ADD COLUMN clock_step INTEGER NOT NULL DEFAULT 0 /* in doubt, in seconds */;
ALTER TABLE engine ADD COLUMN clock_step_since INTEGER NOT NULL DEFAULT 0 /* if there is one */;

ALTER TABLE partitions ADD COLUMN combine_weights TEXT NOT NULL DEFAULT 'sum' /* or 'max' */;

ALTER TABLE classes ADD COLUMN charge_factor_is_set INTEGER NOT NULL DEFAULT 0 /* by an operator */;
ALTER TABLE classes ADD COLUMN usage_factor INTEGER /* the resource manager's, or NULL */;

UPDATE classes SET charge_factor_is_set = charge_factor <> '1' OR name IN (
    SELECT request ->> '$.name' FROM audit
    WHERE method IN ('AddClass', 'ChangeClass')
    AND request ->> '$.name' <> '' AND request ->> '$.edit.charge_factor' <> ''
);

ALTER TABLE nodes ADD COLUMN merged_into INTEGER REFERENCES nodes /* of a removed project */;
ALTER TABLE nodes ADD COLUMN merge_time INTEGER;

ALTER TABLE manual_charges ADD COLUMN is_move INTEGER NOT NULL DEFAULT 0 /* by a merge */;

-- Imports of history. Undoing one deletes its rows of settlements.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    author TEXT NOT NULL,
    source TEXT NOT NULL,
    runs INTEGER NOT NULL,           -- that it entered
    corrected_runs INTEGER NOT NULL,
    usage INTEGER NOT NULL,          -- that it added
    undo_time INTEGER,               -- when undoing it began, or NULL
    has_archived_jobs INTEGER NOT NULL
) STRICT;

ALTER TABLE live_jobs ADD COLUMN billing_rate INTEGER /* as stated, or NULL */;
ALTER TABLE live_jobs ADD COLUMN is_imported INTEGER NOT NULL DEFAULT 0 /* and never submitted */;
ALTER TABLE live_jobs ADD COLUMN width_millionths INTEGER NOT NULL DEFAULT 0 /* added to width */;
ALTER TABLE live_jobs ADD COLUMN assumed INTEGER NOT NULL DEFAULT 0 /* as in settlements */;
ALTER TABLE live_jobs ADD COLUMN run_billing_rate INTEGER /* as stated with the start */;
ALTER TABLE live_jobs ADD COLUMN run_usage_factor INTEGER /* likewise */;

ALTER TABLE ended_jobs ADD COLUMN billing_rate INTEGER /* as stated, or NULL */;
ALTER TABLE ended_jobs ADD COLUMN is_imported INTEGER NOT NULL DEFAULT 0 /* and never submitted */;
ALTER TABLE ended_jobs ADD COLUMN lacks_start INTEGER NOT NULL DEFAULT 0 /* of its last run */;
ALTER TABLE ended_jobs ADD COLUMN end_is_assumed INTEGER NOT NULL DEFAULT 0 /* if so */;

-- Each correction of a run is a row with a higher revision. A run that turned out to be part of
-- another has the outcome 'merged'. `assumed` is a sum of what a later report may still correct:
-- 1 the start, 2 the end, 4 the run's number, 8 the time zone, 16 its size and partition, 32 its
-- class, 64 its rate, 128 its factor, 256 its id, 512 its raw id, 1024 that it ran no longer, 2048 its
-- date, 4096 that it began no earlier, 8192 that no earlier run is missing, 16384
-- that its end and its suspensions are not those of a later run, 32768 its nodes, 65536 its named
-- resources. 131072 says that a change has placed it since its start.
ALTER TABLE settlements ADD COLUMN width_millionths INTEGER NOT NULL DEFAULT 0 /* added to width */;
ALTER TABLE settlements ADD COLUMN assumed INTEGER NOT NULL DEFAULT 0 /* a sum of bits */;
ALTER TABLE settlements ADD COLUMN billing_rate INTEGER /* as stated for the run, or NULL */;
ALTER TABLE settlements ADD COLUMN usage_factor INTEGER /* likewise */;
ALTER TABLE settlements ADD COLUMN import INTEGER /* that wrote this row, or NULL */;
ALTER TABLE settlements ADD COLUMN submit_time INTEGER /* of the run, as imported */;
ALTER TABLE settlements ADD COLUMN utc_offset INTEGER /* with which local times were read */;
ALTER TABLE settlements ADD COLUMN summed_from INTEGER /* between these two, only the sum */;
ALTER TABLE settlements ADD COLUMN summed_until INTEGER /* of its suspensions is known */;

-- It is not known which runs were imported, and so may have a wrong time zone.
UPDATE settlements
SET assumed = iif(job IN (SELECT serial FROM ended_jobs WHERE id GLOB '[0-9]*[_+][0-9]*'), 520, 8);

UPDATE ended_jobs SET lacks_start = state = 'cancelled'
    AND NOT EXISTS (SELECT 1 FROM settlements WHERE job = serial AND run = ended_jobs.run);

-- Before SQLite 3.47, a row that lacks an added column has another checksum in a group.
UPDATE partitions SET combine_weights = 'sum';
UPDATE live_jobs SET assumed = 0;

CREATE INDEX settlements_by_import ON settlements (import, job) WHERE import IS NOT NULL;

-- To find a run that was imported under its other id.
CREATE INDEX settlements_lacking_an_id
ON settlements (assumed & 768, membership, start_time)
WHERE assumed & 768;

-- The second id of a job that has two, such as an array task's JobIDRaw.
CREATE TABLE job_aliases (
    id TEXT NOT NULL,
    job INTEGER NOT NULL, -- a serial
    PRIMARY KEY (id, job)
) STRICT, WITHOUT ROWID;

CREATE INDEX job_aliases_by_job ON job_aliases (job);

-- Changes of what a job is billed by, so that a run that is reported late is billed as the job then
-- was. NULL is no change, and a billing rate of -1 is none. Run 0 is the job as it was submitted.
CREATE TABLE job_changes (
    job INTEGER NOT NULL, -- a serial
    run INTEGER NOT NULL,
    time INTEGER NOT NULL,
    partition INTEGER REFERENCES partitions,
    class INTEGER REFERENCES classes,
    cores INTEGER,
    gpus INTEGER,
    memory_mib INTEGER,
    nodes INTEGER,
    billing_rate INTEGER,
    PRIMARY KEY (job, time, run)
) STRICT, WITHOUT ROWID;

ALTER TABLE suspensions RENAME TO old_suspensions;

-- Of each revision of a run; a run that is still going has revision 0. One of no length stands for
-- a resumption whose suspension has not been reported yet.
CREATE TABLE suspensions (
    job INTEGER NOT NULL, -- a serial
    run INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    number INTEGER NOT NULL,
    suspend_time INTEGER NOT NULL,
    resume_time INTEGER,
    PRIMARY KEY (job, run, revision, number)
) STRICT, WITHOUT ROWID;

INSERT INTO suspensions (job, run, revision, number, suspend_time, resume_time)
SELECT job, run, coalesce(revision, 0), number, suspend_time, resume_time
FROM old_suspensions LEFT JOIN settlements USING (job, run);

DROP TABLE old_suspensions;

DROP VIEW runs;

-- Each settled run as it finally stands.
CREATE VIEW runs AS
SELECT * FROM settlements AS this
WHERE outcome <> 'merged' AND NOT EXISTS (
    SELECT 1 FROM settlements
    WHERE job = this.job AND run = this.run AND revision > this.revision
);

-- The offsets of each time zone that a setting has named, which decide its days and months. An update
-- of the zone files replaces only the offsets of the future.
CREATE TABLE zone_offsets (
    zone TEXT NOT NULL,
    from_time INTEGER NOT NULL,  -- the least integer in a zone's first row
    utc_offset INTEGER NOT NULL, -- seconds east of UTC
    PRIMARY KEY (zone, from_time)
) STRICT, WITHOUT ROWID;

-- Nodes, and resources that a site names itself. Those are stored as text, such as
-- 'fpga=1,gpu:a100=4'. The GPUs that have a type are a part of the column gpus.

ALTER TABLE clusters ADD COLUMN resources TEXT NOT NULL DEFAULT '' /* that belong to no node */;

ALTER TABLE partitions ADD COLUMN has_nodes INTEGER NOT NULL DEFAULT 0 /* its capacity is then 0 */;
ALTER TABLE partitions ADD COLUMN tier INTEGER NOT NULL DEFAULT 0;
ALTER TABLE partitions ADD COLUMN resources TEXT NOT NULL DEFAULT '' /* of a pool */;
ALTER TABLE partitions ADD COLUMN named_weights TEXT NOT NULL DEFAULT '' /* as 'gpu:a100=5/2' */;

ALTER TABLE bookings ADD COLUMN placement TEXT /* as 'c[1-2] cores=4;fpga=1', or NULL */;
ALTER TABLE bookings ADD COLUMN whole_nodes INTEGER NOT NULL DEFAULT 0 /* of its placement */;

-- Before SQLite 3.47, a row that lacks an added column has another checksum in a group.
UPDATE clusters SET resources = '';
UPDATE partitions SET tier = 0;
UPDATE bookings SET whole_nodes = 0;

-- Descriptions of computers, each shared by all that are alike. Append-only.
CREATE TABLE node_kinds (
    id INTEGER PRIMARY KEY,
    cores INTEGER NOT NULL,
    gpus INTEGER NOT NULL,
    memory_mib INTEGER NOT NULL,
    resources TEXT NOT NULL,
    features TEXT NOT NULL, -- with commas between them
    weight INTEGER NOT NULL
) STRICT;

-- The partitions that the computers of each kind are in.
CREATE TABLE node_kind_partitions (
    kind INTEGER NOT NULL REFERENCES node_kinds,
    partition INTEGER NOT NULL REFERENCES partitions,
    PRIMARY KEY (kind, partition)
) STRICT, WITHOUT ROWID;

-- The computers of the clusters. The table nodes is the share tree.
CREATE TABLE cluster_nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    removed INTEGER NOT NULL,
    cluster INTEGER NOT NULL REFERENCES clusters,
    kind INTEGER NOT NULL REFERENCES node_kinds,
    state TEXT NOT NULL, -- 'up', 'draining' or 'down'
    reason TEXT          -- why it is not up, or NULL
) STRICT;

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

-- Limits and usage by resource.

-- What a run asked besides its size.
ALTER TABLE settlements ADD COLUMN resources TEXT /* the named ones that it asked */;
ALTER TABLE settlements ADD COLUMN exclusive INTEGER NOT NULL DEFAULT 0;

ALTER TABLE job_changes ADD COLUMN exclusive INTEGER;
ALTER TABLE job_changes ADD COLUMN resources TEXT;
ALTER TABLE job_changes ADD COLUMN changed_resources TEXT /* those that `resources` is about; NULL for all */;

ALTER TABLE settlements ADD COLUMN is_counted INTEGER NOT NULL DEFAULT 0 /* in resource_seconds */;

-- What the runs held, times the seconds that they ran, as a JSON object such as
-- {"cores":80,"gpu":20,"gpu:a100":20}. "gpu" is all GPUs, and "memory" is in MiB. Refunds do not change it.
ALTER TABLE daily_usage ADD COLUMN resource_seconds TEXT NOT NULL DEFAULT '{}' /* JSON, by resource */;
ALTER TABLE monthly_usage ADD COLUMN resource_seconds TEXT NOT NULL DEFAULT '{}' /* JSON, by resource */;
ALTER TABLE archived_usage ADD COLUMN resource_seconds TEXT NOT NULL DEFAULT '{}' /* JSON, by resource */;

-- The last day with usage from a version that did not add up resource-seconds, if there is one.
CREATE TABLE uncounted_usage (
    domain INTEGER PRIMARY KEY REFERENCES domains,
    last_day TEXT NOT NULL
) STRICT;

INSERT INTO uncounted_usage SELECT domain, max(day) FROM daily_usage WHERE partition <> 0 GROUP BY domain;

-- Limits on named resources, such as gpu:a100=4,fpga=0: on all jobs together, and on each.
ALTER TABLE limits ADD COLUMN resources TEXT NOT NULL DEFAULT '' /* as in gpu:a100=4,fpga=0 */;
ALTER TABLE limits ADD COLUMN job_resources TEXT NOT NULL DEFAULT '' /* as in gpu:a100=4,fpga=0 */;
