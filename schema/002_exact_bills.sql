-- Fractional and stated billing rates, corrections of runs, and imports that can be undone.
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
-- that its end and its suspensions are not those of a later run.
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
