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
