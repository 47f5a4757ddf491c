#include "daemon/store/ledger.h"

#include "daemon/store/usage.h"
#include "lib/engine/ledger/funding.h"
#include "lib/engine/ledger/ledger.h"

static void entry_save(Database *database, const LedgerEntry *entry)
{
    Query query = query_begin(
        database,
        "INSERT INTO ledger (id, project, domain, year, kind, amount, effective_time, entry_time, "
        "author, reason, reverses) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))");
    query_bind(&query, entry->id);
    query_bind(&query, entry->account->node->entity.id);
    query_bind(&query, entry->account->domain->entity.id);
    query_bind(&query, entry->year);
    query_bind_text(&query, entry_kind_name(entry->kind));
    query_bind(&query, entry->amount);
    query_bind(&query, entry->effective_time);
    query_bind(&query, entry->entry_time);
    query_bind_text(&query, entry->author);
    query_bind_text(&query, entry->reason);
    query_bind(&query, entry->reverses);
    query_run(&query);
}

void ledger_save(Database *database, const Changes *changes)
{
    for (size_t i = 0; i < changes->entries.count; i++) {
        entry_save(database, changes->entries.items[i]);
    }
}

static void save_waivers(Database *database, const Domain *domain)
{
    Query query = query_begin(database, "DELETE FROM waivers WHERE domain = ?");
    query_bind(&query, domain->entity.id);
    query_run(&query);
    for (size_t i = 0; i < domain->ledger.waivers.count; i++) {
        const Waiver *waiver = &domain->ledger.waivers.items[i];
        query = query_begin(database, "INSERT INTO waivers (project, domain, month, entry_time, "
                                      "author, reason) VALUES (?, ?, ?, ?, ?, ?)");
        query_bind(&query, waiver->account->node->entity.id);
        query_bind(&query, domain->entity.id);
        query_bind_short_text(&query, month_format(waiver->month));
        query_bind(&query, waiver->entry_time);
        query_bind_text(&query, waiver->author);
        query_bind_text(&query, waiver->reason);
        query_run(&query);
    }
}

void books_save(Database *database, const Domain *domain)
{
    for (size_t i = 0; i < domain->ledger.years.count; i++) {
        const LedgerYear *year = &domain->ledger.years.items[i];
        Query query = query_begin(
            database, "INSERT INTO ledger_years (domain, year, first_month, last_closed, carried, "
                      "released) VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
                      "(last_closed, carried, released) = (?4, ?5, ?6)");
        query_bind(&query, domain->entity.id);
        query_bind(&query, year->year);
        query_bind(&query, year->first_month);
        query_bind(&query, year->last_closed);
        query_bind(&query, year->carried);
        query_bind(&query, year->released);
        query_run(&query);
    }
    save_waivers(database, domain);
}

/* Returns the first month whose posted usage can still matter: to an open year, or to an award for
 * the year before this one. */
static Month load_years(Database *database, const Engine *engine)
{
    Month first_needed = month_of_day(engine->now / SECONDS_PER_DAY) - INT64_C(2) * MONTHS_PER_YEAR;
    Query query = query_begin(
        database,
        "SELECT domain, year, first_month, last_closed, carried, released FROM ledger_years");
    while (query_next_row(&query)) {
        Domain *domain = query_entity(&query, &engine->domains);
        LedgerYear year = {.year = query_integer(&query)};
        year.first_month = (int)query_integer(&query);
        year.last_closed = (int)query_integer(&query);
        year.carried = query_integer(&query);
        year.released = query_integer(&query);
        if (domain != NULL) {
            ledger_add_year(&domain->ledger, year);
        }
        if (year.last_closed < MONTHS_PER_YEAR) {
            first_needed = amount_min(first_needed, year.year * MONTHS_PER_YEAR);
        }
    }
    return first_needed;
}

/* Reads a project and a domain. NULL if either is missing. */
static Account *query_account(Query *query, const Engine *engine)
{
    const ShareNode *project = query_entity(query, &engine->share_nodes);
    const Domain *domain = query_entity(query, &engine->domains);
    return project != NULL && domain != NULL ? share_node_account(project, domain) : NULL;
}

static EntryKind query_entry_kind(Query *query)
{
    const char *name = query_text(query);
    for (EntryKind kind = ENTRY_AWARD; kind <= ENTRY_REVERSAL; kind++) {
        if (strcmp(name, entry_kind_name(kind)) == 0) {
            return kind;
        }
    }
    database_fail_damaged(query->database, "an entry has an unknown kind");
    return ENTRY_REVERSAL;
}

static void load_entries(Database *database, Engine *engine)
{
    Query query =
        query_begin(database, "SELECT id, project, domain, year, kind, amount, effective_time, "
                              "entry_time, author, reason, reverses FROM ledger ORDER BY id");
    while (query_next_row(&query)) {
        LedgerEntry entry = {.id = query_integer(&query)};
        entry.account = query_account(&query, engine);
        entry.year = query_integer(&query);
        entry.kind = query_entry_kind(&query);
        entry.amount = query_integer(&query);
        entry.effective_time = query_integer(&query);
        entry.entry_time = query_integer(&query);
        entry.author = query_text(&query);
        entry.reason = query_text(&query);
        entry.reverses = query_integer(&query);
        if (entry.account == NULL || entry.id != (int64_t)engine->entries.count + 1 ||
            entry.reverses < 0 || entry.reverses >= entry.id ||
            ledger_find_year(&entry.account->domain->ledger, entry.year) == NULL) {
            database_fail_damaged(database, "a row of the ledger has been deleted");
        } else {
            ledger_restore(engine, entry);
        }
    }
}

static void load_waivers(Database *database, const Engine *engine)
{
    Query query = query_begin(
        database,
        "SELECT project, domain, month, entry_time, author, reason FROM waivers ORDER BY rowid");
    while (query_next_row(&query)) {
        Waiver waiver = {.account = query_account(&query, engine)};
        if (waiver.account != NULL) {
            waiver.month = query_month(&query);
            waiver.entry_time = query_integer(&query);
            waiver.author = memory_copy_text(query_text(&query));
            waiver.reason = memory_copy_text(query_text(&query));
            ARRAY_PUSH(waiver.account->domain->ledger.waivers, waiver);
        }
    }
}

static void load_postings(Database *database, const Engine *engine, Month first)
{
    Query query = query_begin(database, "SELECT month, domain, lineage, usage, refunded "
                                        "FROM posted_usage WHERE month >= ?");
    query_bind_short_text(&query, month_format(first));
    while (query_next_row(&query)) {
        Month month = query_month(&query);
        Lineage lineage = query_lineage(&query, engine);
        int64_t usage = query_integer(&query);
        int64_t refunded = query_integer(&query);
        for (size_t i = 1; i < lineage.count; i++) {
            MonthUsage *posted = month_usages_at(&lineage.accounts[i]->funding.posted, month);
            posted->usage = amount_add(posted->usage, usage);
            posted->refunded = amount_add(posted->refunded, refunded);
        }
        lineage_free(&lineage);
    }
}

void ledger_load(Database *database, Engine *engine)
{
    Month first_needed = load_years(database, engine);
    load_entries(database, engine);
    load_waivers(database, engine);
    load_postings(database, engine, first_needed);
    funding_restore(engine);
}

static Fairshare__V1__Entry *read_entry(Query *query, const Calendar *calendar, Arena *arena)
{
    Fairshare__V1__Entry *entry = ARENA_MESSAGE(arena, entry);
    entry->id = query_integer(query);
    entry->project = arena_copy_text(arena, query_text(query));
    entry->year = (int32_t)query_integer(query);
    entry->kind = (Fairshare__V1__EntryKind)query_entry_kind(query);
    entry->amount = query_integer(query);
    entry->effective_time = query_integer(query);
    entry->day =
        arena_copy_text(arena, day_format(calendar_day(calendar, entry->effective_time)).text);
    entry->entry_time = query_integer(query);
    entry->author = arena_copy_text(arena, query_text(query));
    entry->reason = arena_copy_text(arena, query_text(query));
    entry->other_project = arena_copy_text(arena, query_text(query));
    entry->reverses = query_integer(query);
    entry->reversed_by = query_integer(query);
    return entry;
}

#define SELECT_ENTRIES                                                                             \
    "SELECT id, (SELECT name FROM nodes WHERE id = project), year, kind, amount, "                 \
    "  effective_time, entry_time, author, reason, "                                               \
    "  (SELECT name FROM ledger AS other JOIN nodes ON nodes.id = other.project "                  \
    "    WHERE other.id = this.id + "                                                              \
    "      CASE this.kind WHEN 'transfer out' THEN 1 WHEN 'transfer in' THEN -1 END), "            \
    "  reverses, (SELECT id FROM ledger WHERE reverses = this.id) "                                \
    "FROM ledger AS this WHERE domain = ?1 AND ?4 IN (0, year) AND id >= ?5 "                      \
    "  AND (?2 IN (0, project) OR (?3 AND project IN subtree)) ORDER BY id"

Fairshare__V1__Entry **entries_read(Database *database, const EntryFilter *filter, Arena *arena,
                                    size_t *count)
{
    Query query = query_begin(database, WITH_SUBTREE("?2") SELECT_ENTRIES);
    query_bind(&query, filter->domain);
    query_bind(&query, filter->project);
    query_bind(&query, filter->includes_beneath);
    query_bind(&query, filter->year);
    query_bind(&query, filter->first_id);
    ARRAY(Fairshare__V1__Entry *) entries = {0};
    while (query_next_row(&query)) {
        ARRAY_PUSH(entries, read_entry(&query, &filter->calendar, arena));
    }
    *count = entries.count;
    return arena_take_pointers(arena, entries.items, entries.count);
}
