#include "daemon/store/ledger.h"

#include "daemon/api/fields.h"
#include "daemon/store/record.h"
#include "daemon/store/usage.h"
#include "lib/engine/commands/restore.h"
#include "lib/engine/ledger/ledger.h"

/* --- The columns that need conversions of their own --- */

static DEFINE_ENUM_READER(query_entry_kind, EntryKind, entry_kind_name, ENTRY_AWARD, ENTRY_REVERSAL,
                          "an entry has an unknown kind");
static DEFINE_ENUM_READER(query_closing_outcome, ClosingOutcome, closing_outcome_name,
                          CLOSING_UNCHANGED, CLOSING_EXPIRED, "a closing has an unknown outcome");

COLUMN_TYPE(kind_column, EntryKind, entry_kind_name(*field), *field = query_entry_kind(query));

/* The engine never loads a closing. closing_read reads the rows straight into a message. */
WRITTEN_COLUMN_TYPE(project_name_column, Account *, (*field)->node->entity.name);
WRITTEN_COLUMN_TYPE(outcome_column, ClosingOutcome, closing_outcome_name(*field));

/* --- The tables --- */

static const Column entry_columns[] = {
    {"id", FIELD(LedgerEntry, id)},
    ACCOUNT_COLUMNS("project", LedgerEntry, account),
    {"year", FIELD(LedgerEntry, year)},
    {"kind", FIELD_AS(LedgerEntry, kind, &kind_column)},
    {"amount", FIELD(LedgerEntry, amount)},
    {"effective_time", FIELD(LedgerEntry, effective_time)},
    {"entry_time", FIELD(LedgerEntry, entry_time)},
    {"author", FIELD(LedgerEntry, author)},
    {"reason", FIELD(LedgerEntry, reason)},
    {"reverses", FIELD_AS(LedgerEntry, reverses, &null_if_zero_column)},
    {0},
};

static const Column year_columns[] = {
    {"year", FIELD(LedgerYear, year), .is_fixed = true},
    {"first_month", FIELD(LedgerYear, first_month), .is_fixed = true},
    {"last_closed", FIELD(LedgerYear, last_closed)},
    {"carried", FIELD(LedgerYear, carried)},
    {"released", FIELD(LedgerYear, released)},
    {0},
};

static const Column waiver_columns[] = {
    ACCOUNT_COLUMNS("project", Waiver, account), {"month", FIELD_AS(Waiver, month, &month_column)},
    {"entry_time", FIELD(Waiver, entry_time)},   {"author", FIELD(Waiver, author)},
    {"reason", FIELD(Waiver, reason)},           {0},
};

/* The three tables of a closing all begin with these two columns. */
static const Column closing_key_columns[] = {
    {"domain", FIELD(Closing, domain)},
    {"month", FIELD_AS(Closing, month, &month_column)},
    {0},
};

static const Column closing_columns[] = {
    {"month_of_year", FIELD(Closing, month_of_year)},
    {"pool", FIELD(Closing, pool)},
    {"carried", FIELD(Closing, carried)},
    {"carried_in", FIELD(Closing, carried_in)},
    {"released", FIELD(Closing, released)},
    {"unreleased", FIELD(Closing, unreleased)},
    {"closing_time", FIELD(Closing, closing_time)},
    {"author", FIELD(Closing, author)},
    {"forced", FIELD(Closing, is_forced)},
    {"last_entry", FIELD(Closing, last_entry)},
    {0},
};

static const Column setting_columns[] = {
    {"key", FIELD(SettingEdit, key)},
    {"value", FIELD(SettingEdit, value)},
    {0},
};

static const Column project_columns[] = {
    {"project", FIELD_AS(ClosingProject, account, &project_name_column)},
    {"outcome", FIELD_AS(ClosingProject, outcome, &outcome_column)},
    {"before", FIELD(ClosingProject, before)},
    {"after", FIELD(ClosingProject, after)},
    {"usage", FIELD(ClosingProject, usage)},
    {"year_usage", FIELD(ClosingProject, year_usage)},
    {"grants", FIELD(ClosingProject, grants)},
    {"ceiling", FIELD(ClosingProject, ceiling)},
    {"reward_threshold", FIELD(ClosingProject, reward_threshold)},
    {"explanation", FIELD(ClosingProject, explanation)},
    {0},
};

static const Table entries_table = {"ledger", {entry_columns}};
static const Table years_table = {"ledger_years", {year_columns}};
static const Table waivers_table = {"waivers", {waiver_columns}};
static const Table closings_table = {"closings", {closing_key_columns, closing_columns}};
static const Table closing_settings_table = {"closing_settings",
                                             {closing_key_columns, setting_columns}};
static const Table closing_projects_table = {"closing_projects",
                                             {closing_key_columns, project_columns}};

/* --- Writing --- */

void ledger_save_domain(Database *database, const Domain *domain)
{
    for (size_t i = 0; i < domain->ledger->years.count; i++) {
        record_write(database, &years_table,
                     "INSERT INTO ledger_years ({columns}, domain) VALUES ({parameters}, ?) "
                     "ON CONFLICT DO UPDATE SET {updates}",
                     &domain->ledger->years.items[i], domain->entity.id);
    }
    database_run(database, "DELETE FROM waivers WHERE domain = ?", domain->entity.id);
    for (size_t i = 0; i < domain->ledger->waivers.count; i++) {
        record_write(database, &waivers_table, INSERT_ROW, &domain->ledger->waivers.items[i]);
    }
}

/* `detail` is one of the closing's settings or projects. */
static void save_detail(Database *database, const Table *table, const Closing *closing,
                        const void *detail)
{
    Query query = table_query(database, table, INSERT_ROW);
    query_bind_columns(&query, table->parts[0], closing);
    query_bind_columns(&query, table->parts[1], detail);
    query_run(&query);
}

static void save_closing(Database *database, const Closing *closing)
{
    record_write(database, &closings_table, INSERT_ROW, closing);
    for (size_t i = 0; i < closing->settings.count; i++) {
        save_detail(database, &closing_settings_table, closing, &closing->settings.items[i]);
    }
    for (size_t i = 0; i < closing->projects.count; i++) {
        save_detail(database, &closing_projects_table, closing, &closing->projects.items[i]);
    }
}

void ledger_save(Database *database, const Changes *changes)
{
    for (size_t i = 0; i < changes->entries.count; i++) {
        record_write(database, &entries_table, INSERT_ROW, changes->entries.items[i]);
    }
    for (size_t i = 0; i < changes->closings.count; i++) {
        save_closing(database, &changes->closings.items[i]);
    }
}

/* --- Loading --- */

/* Returns the first month whose posted usage can still matter. That is the start of the earliest
 * open year, but at least two years back, since an award may be entered for last year. */
static Month load_years(Database *database, const Engine *engine)
{
    Month first_needed =
        month_of_day(engine_now(engine) / SECONDS_PER_DAY) - INT64_C(2) * MONTHS_PER_YEAR;
    Query query = table_query(database, &years_table, "SELECT {loaded}, domain FROM ledger_years");
    for (LedgerYear year; query_next_record(&query, &year, sizeof(year), engine);) {
        Domain *domain = query_entity(&query, &engine_site(engine)->domains);
        if (domain != NULL) {
            restore_ledger_year(domain, &year);
        }
        if (year.last_closed < MONTHS_PER_YEAR) {
            first_needed = amount_min(first_needed, year.year * MONTHS_PER_YEAR);
        }
    }
    return first_needed;
}

static void load_postings(Database *database, const Engine *engine, Month first)
{
    Query query = query_begin(
        database,
        "SELECT month, usage, refunded, domain, lineage FROM posted_usage WHERE month >= ?",
        month_format(first));
    while (query_next_row(&query)) {
        MonthUsage posted = {.month = query_month(&query)};
        posted.usage = query_integer(&query);
        posted.refunded = query_integer(&query);
        Lineage lineage = query_lineage(&query, engine);
        restore_posting(&lineage, posted);
        lineage_free(&lineage);
    }
}

void ledger_load(Database *database, Engine *engine)
{
    Month first_needed = load_years(database, engine);
    Query query = table_query(database, &entries_table, "SELECT {loaded} FROM ledger ORDER BY id");
    for (LedgerEntry entry; query_next_record(&query, &entry, sizeof(entry), engine);) {
        if (!restore_ledger_entry(engine, &entry)) {
            database_fail_damaged(database, "a row of the ledger has been deleted");
        }
    }
    query = table_query(database, &waivers_table, "SELECT {loaded} FROM waivers ORDER BY rowid");
    for (Waiver waiver; query_next_record(&query, &waiver, sizeof(waiver), engine);) {
        restore_waiver(&waiver);
    }
    load_postings(database, engine, first_needed);
}

/* --- Listing entries --- */

#define SELECT_ENTRIES                                                                             \
    "SELECT kind, id, (SELECT name FROM nodes WHERE id = project) AS project, year, amount, "      \
    "  effective_time, entry_time, author, reason, "                                               \
    "  (SELECT name FROM ledger AS other JOIN nodes ON nodes.id = other.project "                  \
    "    WHERE other.id = this.id + "                                                              \
    "      CASE this.kind WHEN 'transfer out' THEN 1 WHEN 'transfer in' THEN -1 END) "             \
    "  AS other_project, "                                                                         \
    "  reverses, (SELECT id FROM ledger WHERE reverses = this.id) AS reversed_by "                 \
    "FROM ledger AS this WHERE domain = ?1 AND ?4 IN (0, year) AND id >= ?5 "                      \
    "  AND (?2 IN (0, project) OR (?3 AND project IN subtree)) ORDER BY id"

Fairshare__V1__Entry **entries_read(Database *database, const EntryFilter *filter, Arena *arena,
                                    size_t *count)
{
    Query query =
        query_begin(database, WITH_SUBTREE("?2") SELECT_ENTRIES, filter->domain, filter->project,
                    filter->includes_beneath, filter->year, filter->first_id);
    Fairshare__V1__ListEntriesResponse *list = ARENA_MESSAGE(arena, list_entries_response);
    while (query_next_row(&query)) {
        Fairshare__V1__Entry *entry = MESSAGE_ADD(arena, list, entries, entry);
        entry->kind = (Fairshare__V1__EntryKind)query_entry_kind(&query);
        query_message(&query, &entry->base, arena);
        Day day = calendar_day(&filter->calendar, entry->effective_time);
        entry->day = arena_copy_text(arena, day_format(day).text);
    }
    *count = list->n_entries;
    return list->entries;
}

/* --- Reading closings --- */

bool closing_exists(Database *database, const Domain *domain, Month month)
{
    return database_integer(database, "SELECT 1 FROM closings WHERE domain = ? AND month = ?",
                            domain->entity.id, month_format(month));
}

static void read_closing_projects(Database *database, const ClosingFilter *filter, Arena *arena,
                                  Fairshare__V1__Closing *closing)
{
    Query query = query_begin(
        database,
        "SELECT outcome, * FROM closing_projects "
        "WHERE domain = ? AND month = ? AND (?3 IS NULL OR +project IN (SELECT name FROM nodes "
        "WHERE kind = 'project' AND substr(?3, id, 1) = x'01')) ORDER BY project",
        filter->domain, closing->month);
    query_bind_bytes(&query, filter->visibility.nodes, filter->visibility.node_count);
    while (query_next_row(&query)) {
        Fairshare__V1__ClosingProject *project =
            MESSAGE_ADD(arena, closing, projects, closing_project);
        project->outcome = (Fairshare__V1__ClosingOutcome)query_closing_outcome(&query);
        query_message(&query, &project->base, arena);
    }
}

Fairshare__V1__Closing *closing_read(Database *database, const ClosingFilter *filter, Month month,
                                     Arena *arena)
{
    Query query = query_begin(database, "SELECT * FROM closings WHERE domain = ? AND month = ?",
                              filter->domain, month_format(month));
    Fairshare__V1__Closing *closing =
        query_only_message(&query, &fairshare__v1__closing__descriptor, arena);
    if (closing == NULL) {
        return NULL;
    }
    closing->domain = filter->domain_name; /* the column has the id */
    query = query_begin(
        database,
        "SELECT key, value FROM closing_settings WHERE domain = ? AND month = ? ORDER BY rowid",
        filter->domain, closing->month);
    closing->settings =
        query_messages(&query, &fairshare__v1__setting__descriptor, arena, &closing->n_settings);
    read_closing_projects(database, filter, arena, closing);
    return closing;
}
