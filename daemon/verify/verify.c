#include "daemon/verify/verify.h"

#include "daemon/verify/verification.h"
#include "lib/engine/commands/share_tree.h"

/* --- The file and its rows --- */

/* A query that describes each row that breaks the rule. Without a place, it gives warnings. */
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

static void apply_rules(Verification *verification, const Rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Query query = query_begin(verification->database, rules[i].sql);
        while (query_next_row(&query)) {
            verification_note(verification, rules[i].place, query_text(&query));
        }
    }
}

static void check_file(Verification *verification)
{
    apply_rules(verification, file_rules, COUNT_OF(file_rules));
}

/* The counters that both the engine and the database keep. */
static void check_counters(Verification *verification)
{
    const EngineFigures *figures = &verification->figures;
    const struct {
        const char *subject;
        int64_t in_memory;
        const char *sql;
    } counters[] = {
        {"the latest write", figures->sequence, "SELECT sequence FROM engine"},
        {"the latest job", figures->last_serial, "SELECT last_serial FROM engine"},
        {"the number of domains", figures->domain_count, "SELECT count(*) FROM domains"},
        {"the number of projects and memberships", figures->node_count,
         "SELECT count(*) FROM nodes"},
        {"the number of ledger entries", figures->entry_count, "SELECT count(*) FROM ledger"},
        {"the number of pending jobs", figures->jobs.pending,
         "SELECT count(*) FROM live_jobs WHERE state = 'pending'"},
        {"the number of running jobs", figures->jobs.running,
         "SELECT count(*) FROM live_jobs WHERE state IN ('running', 'suspended')"},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        int64_t stored = database_integer(verification->database, counters[i].sql);
        verification_compare(verification,
                             (Comparison){"memory", "the database", stored, counters[i].in_memory},
                             "in memory, %s", counters[i].subject);
    }
}

/* Serials have no gaps, so the latest serial is the number of jobs that there have ever been. */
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

static void check_rows(Verification *verification)
{
    check_counters(verification);
    check_job_count(verification);
    apply_rules(verification, row_rules, COUNT_OF(row_rules));
}

/* --- Runs that were billed twice, which an older version of the daemon may have allowed --- */

/* clang-format off */

/* Refunded runs are left out. The daemon does not shorten them when they overlap a later run, and
 * a refund may be how an operator gave back a double bill. */
#define IS_PAID "NOT EXISTS (SELECT 1 FROM refunds WHERE job = serial AND run = runs.run)"

/* To save time, this sorts only the runs of ids that have several jobs or several runs. */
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

/* Runs from before schema 2 that ended their jobs. Their time zone is only assumed. */
#define OLD_RUNS \
    "FROM runs JOIN ended_jobs ON serial = job " \
    "WHERE assumed & 8 AND runs.submit_time IS NULL AND outcome <> 'requeued' AND " IS_PAID

/* Each query gives one warning if it finds any such runs, and else no row. */
static const Rule likely_copies[] = {
    {.sql =
    "SELECT printf('a run may have been billed in two time zones, for %d of the job ids such as "
    "%Q; if so, import their records with --replace', count(*), min(id)) FROM ("
    "  SELECT id " OLD_RUNS " GROUP BY cluster, id, runs.membership, runs.cores, "
    "    start_time % 900, runs.end_time - start_time, start_time - ended_jobs.submit_time "
    "  HAVING max(start_time) - min(start_time) BETWEEN max(run_time, 1) AND 86399) "
    "GROUP BY NULL"},

    {.sql =
    "SELECT printf('an array task may have been billed under its raw id too, for %d of the arrays "
    "such as that of %Q; if so, import their records with JobID, JobIDRaw and --replace', "
    "count(*), min(task)) FROM ("
    "  SELECT min(iif(assumed & 512, id, NULL)) AS task " OLD_RUNS
    "  GROUP BY cluster, runs.membership, runs.cores, ended_jobs.submit_time, start_time, "
    "    runs.end_time HAVING min(assumed & 512) <> max(assumed & 512)) "
    "GROUP BY NULL"},
};

/* clang-format on */

static void check_double_bills(Verification *verification)
{
    apply_rules(verification, &(Rule){"runs", overlapping_runs}, 1);
    apply_rules(verification, likely_copies, COUNT_OF(likely_copies));
}

/* --- Closings and balances, compared with the ledger and with the sums of check_usage --- */

/* The project's posted usage, less refunds, from the start of the year to the end of `last`. */
static Total posted_up_to(Verification *verification, int64_t domain, int64_t project, Month last)
{
    const Calendar *calendar = verification_calendar(verification, domain);
    SumKey key = {SUM_POSTED_NET, .domain = domain, .node = project};
    Total posted = {0};
    for (key.period = last + 1 - calendar_month_number(calendar, last); key.period <= last;
         key.period++) {
        total_add(&posted, sums_at(verification, key)->stored);
    }
    return posted;
}

/* Begins a query with the table `allocations`: each project's sum of entries, and how many of
 * them are grants. It covers domain ?1 and year ?2, and the entries up to id ?4 that had taken
 * effect by the time ?3. */
#define WITH_ALLOCATIONS                                                                           \
    "WITH allocations AS (SELECT project AS node, sum(amount) AS allocation, "                     \
    "sum(kind IN ('award', 'supplement', 'transfer in')) AS grant_count FROM ledger AS this "      \
    "WHERE domain = ?1 AND year = ?2 AND effective_time <= ?3 AND id <= ?4 AND reverses IS NULL "  \
    "AND NOT EXISTS (SELECT 1 FROM ledger WHERE reverses = this.id AND id <= ?4) GROUP BY 1) "

static void check_closing(Verification *verification, int64_t domain, Month month,
                          int64_t last_entry)
{
    const Calendar *calendar = verification_calendar(verification, domain);
    Query query = query_begin(
        verification->database,
        WITH_ALLOCATIONS "SELECT nodes.id, allocation, year_usage, after FROM nodes "
                         "CROSS JOIN closing_projects ON project = name AND domain = ?1 "
                         "AND month = ?5 LEFT JOIN allocations ON node = nodes.id "
                         "WHERE kind = 'project'",
        domain, calendar_year_of_month(calendar, month),
        calendar_month_span(calendar, month).until - 1, last_entry, month_format(month));
    while (query_next_row(&query)) {
        int64_t project = query_integer(&query);
        Total posted = posted_up_to(verification, domain, project, month);
        int64_t balance = amount_add(query_integer(&query), amount_multiply(posted.net, -1));
        Comparison usage = {"closings", "posted_usage", posted.net, query_integer(&query)};
        Comparison after = {"closings", "the ledger", balance, query_integer(&query)};
        if (total_is_exact(posted)) {
            AccountName name = verification_name(verification, domain, project);
            verification_compare(verification, usage, "the year's usage of %s at the closing of %s",
                                 name.text, month_format(month).text);
            verification_compare(verification, after, "the balance of %s after the closing of %s",
                                 name.text, month_format(month).text);
        }
    }
}

/* Checks each closing of a year, and that the row of ledger_years has the totals of those
 * closings. */
static void check_year(Verification *verification, Query *year)
{
    int64_t domain = query_integer(year);
    int64_t number = query_integer(year);
    const Calendar *calendar = verification_calendar(verification, domain);
    Query query = query_begin(verification->database,
                              "SELECT " MONTH_NUMBER
                              " AS number, last_entry, carried, released FROM closings "
                              "WHERE domain = ? AND number - ? BETWEEN 0 AND 11 ORDER BY month",
                              domain, calendar_nth_month(calendar, number, 1));
    int64_t expected[3] = {0};
    while (query_next_row(&query)) {
        Month month = query_integer(&query);
        check_closing(verification, domain, month, query_integer(&query));
        expected[0]++;
        expected[1] = query_integer(&query);
        expected[2] = amount_add(expected[2], query_integer(&query));
    }
    static const char *const subjects[COUNT_OF(expected)] = {"number of closed months",
                                                             "carried pool", "released reserve"};
    const char *name = query_text(year);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        verification_compare(
            verification,
            (Comparison){"ledger_years", "the table closings", expected[i], query_integer(year)},
            "the %s of %d in domain '%s'", subjects[i], (int)number, name);
    }
}

static void check_closings(Verification *verification)
{
    Query query =
        query_begin(verification->database,
                    "SELECT domain, year, (SELECT name FROM domains WHERE id = domain), "
                    "max(last_closed - first_month + 1, 0), carried, released FROM ledger_years "
                    "WHERE domain BETWEEN 1 AND ? AND year BETWEEN 0 AND 10000",
                    verification->figures.domain_count);
    while (query_next_row(&query)) {
        check_year(verification, &query);
    }
}

/* The allocation of each project that holds an award now, by its id. The caller frees it. */
static int64_t *read_allocations(const Verification *verification, int64_t domain, int64_t year)
{
    const EngineFigures *figures = &verification->figures;
    int64_t *by_node = memory_new((size_t)figures->node_count + 1, sizeof(*by_node));
    Query query = query_begin(verification->database,
                              WITH_ALLOCATIONS "SELECT node, allocation FROM allocations "
                                               "WHERE grant_count > 0 AND node BETWEEN 1 AND ?5",
                              domain, year, figures->now, INT64_MAX, figures->node_count);
    while (query_next_row(&query)) {
        int64_t *allocation = &by_node[query_integer(&query)];
        *allocation = query_integer(&query);
    }
    return by_node;
}

/* A balance is an allocation less usage, and each of the two is checked by itself. */
static void check_balance(Verification *verification, const CopiedBalance *kept, int64_t year,
                          int64_t allocation)
{
    const Calendar *calendar = verification_calendar(verification, kept->domain);
    Total usage = posted_up_to(verification, kept->domain, kept->project,
                               calendar_nth_month(calendar, year, MONTHS_PER_YEAR));
    SumKey unposted = {SUM_UNPOSTED, .domain = kept->domain, .node = kept->project, .period = year};
    total_add(&usage, sums_at(verification, unposted)->expected);
    AccountName name = verification_name(verification, kept->domain, kept->project);
    verification_compare(verification,
                         (Comparison){"memory", "the ledger", allocation, kept->balance.allocation},
                         "in memory, the allocation in the balance of %s", name.text);
    if (total_is_exact(usage)) {
        verification_compare(verification,
                             (Comparison){"memory", "the database", usage.net, kept->balance.usage},
                             "in memory, the usage in the balance of %s", name.text);
    }
}

static void check_balances(Verification *verification)
{
    const EngineFigures *figures = &verification->figures;
    const CopiedBalance *kept = figures->balances;
    const CopiedBalance *end = kept + figures->balance_count;
    while (kept < end) {
        int64_t domain = kept->domain;
        int64_t year = calendar_year(verification_calendar(verification, domain), figures->now);
        int64_t *allocations = read_allocations(verification, domain, year);
        for (; kept < end && kept->domain == domain; kept++) {
            check_balance(verification, kept, year, allocations[kept->project]);
        }
        free(allocations);
    }
}

/* --- Running the checks --- */

const void *verify_prepare(const Engine *engine, int64_t sequence, Arena *arena)
{
    Verification *verification = verification_begin(engine, sequence, arena);
    verification->response->sequence = sequence;
    NameWarnings names = duplicate_name_warnings(engine);
    for (size_t i = 0; i < names.count; i++) {
        verification_note(verification, NULL, names.items[i].message);
    }
    ARRAY_FREE(names);
    return verification;
}

/* Returns whether the check could read all that it needs. */
static bool run_check(Verification *verification, void (*check)(Verification *),
                      const char *subject)
{
    check(verification);
    Error error;
    if (database_check(verification->database, &error)) {
        return true;
    }
    error_add_context(&error, "%s could not be checked", subject);
    verification_note(verification, "file", error.message);
    return false;
}

const ProtobufCMessage *verify_database(Database *database, const void *prepared,
                                        UNUSED Arena *arena)
{
    Verification *verification = (Verification *)prepared;
    verification->database = database;
    run_check(verification, check_file, "the file");
    run_check(verification, check_rows, "the rows");
    run_check(verification, check_double_bills, "the runs");
    if (run_check(verification, check_usage, "usage, closings and balances")) {
        run_check(verification, check_closings, "the closings");
        run_check(verification, check_balances, "the balances");
    }
    verification_end(verification);
    return &verification->response->base;
}
