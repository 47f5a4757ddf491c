/* Finds runs that were billed twice. The daemon lets none in, but a database may have old ones. */
#include "daemon/verify/verification.h"

/* clang-format off */

/* A run that has been refunded is not cut short by the next, and may be a copy that was given back,
 * so it is left out. */
#define IS_PAID "NOT EXISTS (SELECT 1 FROM refunds WHERE job = serial AND run = runs.run)"

/* Only ids with several jobs, and jobs with several runs, are sorted. */
static const char overlapping_runs[] =
    "WITH suspects (id, cluster) AS ("
    "  SELECT id, cluster FROM ended_jobs GROUP BY id, cluster HAVING count(*) > 1 "
    "  UNION SELECT id, cluster FROM jobs "
    "    WHERE serial IN (SELECT job FROM settlements WHERE run > 1) "
    "  UNION SELECT id, cluster FROM live_jobs WHERE start_time IS NOT NULL), "
    "their_jobs AS ("
    "  SELECT serial, id, cluster, NULL AS open_since "
    "    FROM suspects CROSS JOIN ended_jobs USING (id, cluster) "
    "  UNION ALL SELECT serial, id, cluster, start_time "
    "    FROM live_jobs WHERE (id, cluster) IN suspects), "
    "spans AS ("
    "  SELECT id, cluster, start_time, end_time FROM their_jobs CROSS JOIN runs ON job = serial "
    "    WHERE end_time > start_time AND " IS_PAID
    "  UNION ALL SELECT id, cluster, open_since, open_since FROM their_jobs "
    "    WHERE open_since IS NOT NULL), "
    "ordered AS ("
    "  SELECT id, start_time, max(end_time) OVER ("
    "    PARTITION BY cluster, id ORDER BY start_time, end_time DESC "
    "    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier_end FROM spans) "
    "SELECT printf('two runs of job %Q overlap at %s', id, "
    "  strftime('%Y-%m-%dT%H:%M:%SZ', start_time, 'unixepoch')) "
    "FROM ordered WHERE earlier_end > start_time";

/* Runs from before imports had numbers, which ended their jobs. */
#define OLD_RUNS \
    "FROM runs JOIN ended_jobs ON serial = job " \
    "WHERE assumed & 8 AND runs.submit_time IS NULL AND outcome <> 'requeued' AND " IS_PAID

/* Each gives one row, if it finds any. */
static const char *const likely_copies[] = {
    "SELECT printf('a run may have been billed in two time zones, for %d of the job ids such as "
    "%Q; if so, import their records with --replace', count(*), min(id)) FROM ("
    "  SELECT id " OLD_RUNS " GROUP BY cluster, id, runs.membership, runs.cores, "
    "    start_time % 900, runs.end_time - start_time, start_time - ended_jobs.submit_time "
    "  HAVING max(start_time) - min(start_time) BETWEEN max(run_time, 1) AND 86399) "
    "GROUP BY NULL",

    "SELECT printf('an array task may have been billed under its raw id too, for %d of the arrays "
    "such as that of %Q; if so, import their records with JobID, JobIDRaw and --replace', "
    "count(*), min(task)) FROM ("
    "  SELECT min(iif(assumed & 512, id, NULL)) AS task " OLD_RUNS
    "  GROUP BY cluster, runs.membership, runs.cores, ended_jobs.submit_time, start_time, "
    "    runs.end_time HAVING min(assumed & 512) <> max(assumed & 512)) "
    "GROUP BY NULL",
};

/* clang-format on */

void check_double_bills(Verification *verification)
{
    Query query = query_begin(verification->database, overlapping_runs);
    while (query_next_row(&query)) {
        verification_note(verification, "runs", query_text(&query));
    }
    for (size_t i = 0; i < COUNT_OF(likely_copies); i++) {
        query = query_begin(verification->database, likely_copies[i]);
        while (query_next_row(&query)) {
            verification_warn(verification, query_text(&query));
        }
    }
}
