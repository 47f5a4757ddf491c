/* The checks that SQL can make by itself. */
#include "daemon/verify/verification.h"

/* A query that describes each row that breaks the rule. */
typedef struct {
    const char *place;
    const char *sql;
} Rule;

static const Rule file_rules[] = {
    {"file", "SELECT 'SQLite finds: ' || replace(integrity_check, char(10), ' ') "
             "FROM pragma_integrity_check WHERE integrity_check <> 'ok'"},
    {"file", "SELECT printf('%d of the rows of %s refer to a row of %s that is missing', count(*), "
             "\"table\", parent) FROM pragma_foreign_key_check GROUP BY \"table\", parent"},
};

#define IS_A_JOB(column)                                                                           \
    "(" column " IN (SELECT serial FROM ended_jobs) OR " column                                    \
    " IN (SELECT serial FROM live_jobs))"

static const Rule row_rules[] = {
    {"live_jobs", "SELECT printf('job %Q is both live and ended', id) FROM live_jobs "
                  "WHERE serial IN (SELECT serial FROM ended_jobs)"},
    {"live_jobs", "SELECT printf('job %Q refers to a row that is missing', id) FROM live_jobs "
                  "WHERE cluster NOT IN (SELECT id FROM clusters) "
                  "OR membership NOT IN (SELECT id FROM nodes) "
                  "OR partition NOT IN (SELECT id FROM partitions) "
                  "OR class NOT IN (SELECT id FROM classes)"},
    {"settlements", "SELECT printf('run %d belongs to job number %d, which is missing', run, job) "
                    "FROM settlements WHERE NOT " IS_A_JOB("job")},
    {"refunds", "SELECT printf('the refund of run %d of job number %d is not within what that run "
                "used', run, job) FROM refunds WHERE amount <= 0 OR amount > coalesce("
                "(SELECT usage FROM runs WHERE job = refunds.job AND run = refunds.run), 0)"},
    {"manual_charges",
     "SELECT printf('charge %d is not the opposite of charge %d, which it reverses', this.id, "
     "other.id) FROM manual_charges AS this JOIN manual_charges AS other ON other.id = "
     "this.reverses WHERE (this.amount, this.time, this.domain, this.lineage) <> "
     "(-other.amount, other.time, other.domain, other.lineage)"},
    {"ledger", "SELECT printf('entry %d is not the opposite of entry %d, which it reverses', "
               "this.id, other.id) FROM ledger AS this JOIN ledger AS other ON other.id = "
               "this.reverses WHERE (this.amount, this.project) <> (-other.amount, other.project)"},
    {"ledger", "SELECT printf('the transfer in entry %d has no equal other half', id) "
               "FROM ledger AS this WHERE kind LIKE 'transfer %' AND NOT EXISTS (SELECT 1 FROM "
               "ledger WHERE id = this.id + iif(this.kind = 'transfer out', 1, -1) "
               "AND kind LIKE 'transfer %' AND amount = -this.amount)"},
    {"closings", "SELECT printf('the closing of %s in domain %Q makes or loses time', month, "
                 "(SELECT name FROM domains WHERE id = domain)) FROM closings "
                 "LEFT JOIN closing_projects USING (domain, month) WHERE month_of_year < 12 "
                 "GROUP BY domain, month "
                 "HAVING coalesce(sum(after - before), 0) + carried <> carried_in + released"},
};

/* A number that the engine keeps too. */
typedef struct {
    const char *subject;
    int64_t remembered;
    const char *sql;
} Figure;

static void apply_rules(Verification *verification, const Rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Query query = query_begin(verification->database, rules[i].sql);
        while (query_next_row(&query)) {
            verification_note(verification, rules[i].place, query_text(&query));
        }
    }
}

void check_file(Verification *verification)
{
    apply_rules(verification, file_rules, COUNT_OF(file_rules));
}

static void check_figures(Verification *verification)
{
    const Remembered *remembered = verification->remembered;
    const Figure figures[] = {
        {"the latest write", remembered->sequence, "SELECT sequence FROM engine"},
        {"the latest job", remembered->last_serial, "SELECT last_serial FROM engine"},
        {"the number of domains", remembered->domain_count, "SELECT count(*) FROM domains"},
        {"the number of projects and memberships", remembered->node_count,
         "SELECT count(*) FROM nodes"},
        {"the number of ledger entries", remembered->entry_count, "SELECT count(*) FROM ledger"},
        {"the number of pending jobs", remembered->jobs.pending,
         "SELECT count(*) FROM live_jobs WHERE state = 'pending'"},
        {"the number of running jobs", remembered->jobs.running,
         "SELECT count(*) FROM live_jobs WHERE state IN ('running', 'suspended')"},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        int64_t stored = database_integer(verification->database, figures[i].sql);
        verification_compare(verification,
                             (Comparison){"memory", "the database", stored, figures[i].remembered},
                             "in memory, %s", figures[i].subject);
    }
}

/* Serials have no gaps. */
static void check_job_count(Verification *verification)
{
    Database *database = verification->database;
    Comparison jobs = {"ended_jobs", "the latest job's number",
                       .expected = database_integer(database, "SELECT last_serial FROM engine")};
    jobs.found = database_integer(
        database, "SELECT (SELECT count(*) FROM live_jobs) + (SELECT count(*) FROM ended_jobs) "
                  "+ (SELECT total(jobs) FROM archives) + (SELECT dropped_jobs FROM engine)");
    verification_compare(verification, jobs, "the number of jobs");
}

void check_rows(Verification *verification)
{
    check_figures(verification);
    check_job_count(verification);
    apply_rules(verification, row_rules, COUNT_OF(row_rules));
}
