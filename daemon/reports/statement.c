#include "daemon/reports/statement.h"

#include "daemon/api/fields.h"
#include "daemon/reports/tally.h"
#include "daemon/store/record.h"
#include "daemon/store/usage.h"
#include "lib/engine/ledger/ledger.h"

/* --- Interventions: what operators did by hand to the project, outside the ledger --- */

/* Each of these three queries gives an InterventionKind (reports.proto) and a time, and then the
 * other fields of an Intervention. ?1 is the domain, ?2 the project, ?3 and ?4 the year's start
 * and end, and ?5 and ?6 its first and last months. */

/* clang-format off */
#define CHARGES \
    "SELECT iif(reverses IS NULL, 1, 2), entry_time, coalesce(reverses, id) AS subject, " \
    "(SELECT name FROM nodes WHERE id = membership) AS user, 0 AS runs, " \
    "iif(reverses IS NULL, amount, -amount) AS amount, author, reason " \
    "FROM manual_charges WHERE domain = ?1 AND time >= ?3 AND time < ?4 AND " LINEAGE_HAS("?2")

/* The refunds of one command make one row. */
#define REFUNDS \
    "SELECT 3, entry_time, iif(min(job) = max(job), " \
    "(SELECT id FROM ended_jobs WHERE serial = job " \
    "UNION ALL SELECT id FROM live_jobs WHERE serial = job), ''), " \
    "'', count(*), CAST(total(amount) AS INTEGER), author, reason " \
    "FROM refunds CROSS JOIN runs USING (job, run) " \
    "WHERE domain = ?1 AND end_time > ?3 AND start_time < ?4 AND " LINEAGE_HAS("?2") " " \
    "GROUP BY entry_time, author, reason"
/* clang-format on */

#define WAIVERS                                                                                    \
    "SELECT 4, entry_time, month, '', 0, 0, author, reason FROM waivers "                          \
    "WHERE domain = ?1 AND project = ?2 AND month BETWEEN ?5 AND ?6"

static void add_interventions(Database *database, const EntryFilter *filter, Arena *arena,
                              Fairshare__V1__GetStatementResponse *response)
{
    const Calendar *calendar = &filter->calendar;
    Span year = calendar_year_span(calendar, filter->year);
    Month first = calendar_nth_month(calendar, filter->year, 1);
    Query query = query_begin(
        database, CHARGES " UNION ALL " REFUNDS " UNION ALL " WAIVERS " ORDER BY 2, 1, 3",
        filter->domain, filter->project, year.from, year.until, month_format(first),
        month_format(first + MONTHS_PER_YEAR - 1));
    while (query_next_row(&query)) {
        Fairshare__V1__Intervention *intervention =
            MESSAGE_ADD(arena, response, interventions, intervention);
        intervention->kind = (Fairshare__V1__InterventionKind)query_integer(&query);
        Day day = calendar_day(calendar, query_integer(&query));
        intervention->day = arena_copy_text(arena, day_format(day).text);
        query_message(&query, &intervention->base, arena);
    }
}

/* --- The months --- */

typedef struct {
    const StatementQuery *query;
    const Calendar *calendar;
    Month first;
    Month last;       /* the last month that has begun; before `first` if none has */
    Month first_open; /* the month after the last closed one */
    Tally tally;
} Statement;

/* A job's end may be dated a little ahead, in a month that has not begun. Such usage counts in the
 * last month. */
static void tally_posted(Database *database, Statement *statement)
{
    Query query = query_begin(
        database,
        "SELECT month, membership, usage, refunded FROM posted_usage "
        "WHERE month BETWEEN ?1 AND ?2 AND domain = ?3 AND " LINEAGE_HAS("?4"),
        month_format(statement->first), month_format(statement->first + MONTHS_PER_YEAR - 1),
        statement->query->entries.domain, statement->query->entries.project);
    while (query_next_row(&query)) {
        TallyKey key = {.month = amount_min(query_month(&query), statement->last)};
        key.membership = query_integer(&query);
        int64_t usage = query_integer(&query);
        tally_add(&statement->tally, key, usage, query_integer(&query));
    }
}

/* Adds what a running or suspended job has used that is not yet in posted_usage. Usage of a closed
 * month counts in the first open one. */
static void tally_open_run(void *context, const Run *run, TallyKey key)
{
    Statement *statement = context;
    Month first =
        amount_max(statement->first, calendar_month(statement->calendar, run->start_time));
    for (Month month = first; month <= statement->last; month++) {
        TallyKey posted = {amount_max(month, statement->first_open), key.membership, 0};
        int64_t owed = posting_owed(statement->calendar, run, month, statement->query->now);
        tally_add(&statement->tally, posted, owed, 0);
    }
}

static int compare_members(const void *left, const void *right)
{
    const Fairshare__V1__MemberUsage *a = *(Fairshare__V1__MemberUsage *const *)left;
    const Fairshare__V1__MemberUsage *b = *(Fairshare__V1__MemberUsage *const *)right;
    if (a->usage != b->usage) {
        return amount_compare(b->usage, a->usage);
    }
    int by_project = strcmp(a->project, b->project);
    return by_project != 0 ? by_project : strcmp(a->user, b->user);
}

static void add_members(Database *database, Statement *statement, Month which,
                        Fairshare__V1__StatementMonth *month)
{
    Arena *arena = statement->tally.arena;
    for (const TallyItem *item = statement->tally.items; item != NULL; item = item->hh.next) {
        if (item->key.month == which && (item->usage != 0 || item->refunded != 0)) {
            Fairshare__V1__MemberUsage *member = MESSAGE_ADD(arena, month, members, member_usage);
            MembershipNames names = tally_names(&statement->tally, database, item->key.membership);
            member->project = names.project;
            member->user = names.user;
            member->usage = item->usage;
            member->refunded = item->refunded;
            month->usage = amount_add(month->usage, item->usage);
            month->refunded = amount_add(month->refunded, item->refunded);
        }
    }
    MESSAGE_SORT(month, members, compare_members);
}

static int64_t *sum_for(Fairshare__V1__StatementMonth *month, EntryKind kind)
{
    switch (kind) {
    case ENTRY_WITHDRAWAL:
    case ENTRY_TRANSFER_OUT:
        return &month->withdrawn;
    case ENTRY_REWARD:
        return &month->rewarded;
    case ENTRY_PENALTY:
        return &month->penalized;
    case ENTRY_EXPIRY:
        return &month->expired;
    default:
        return &month->granted;
    }
}

/* A reversal and the entry that it reverses are listed, but not summed. closing_balance holds only
 * the sum of the month's entries until add_months makes it the balance at the month's end. */
static void add_entry(Arena *arena, Fairshare__V1__StatementMonth *month,
                      Fairshare__V1__Entry *entry)
{
    MESSAGE_APPEND(arena, month, entries, entry);
    if (entry->reverses == 0 && entry->reversed_by == 0) {
        int64_t *sum = sum_for(month, (EntryKind)entry->kind);
        *sum = amount_add(*sum, llabs(entry->amount));
        month->closing_balance = amount_add(month->closing_balance, entry->amount);
    }
}

static bool was_made_after_closing(Database *database, int64_t domain, const char *month,
                                   int64_t entry)
{
    return database_integer(database,
                            "SELECT last_entry < ? FROM closings WHERE domain = ? AND month >= ? "
                            "ORDER BY month LIMIT 1",
                            entry, domain, month) != 0;
}

static void add_entries(Database *database, const Statement *statement,
                        Fairshare__V1__GetStatementResponse *response)
{
    Arena *arena = statement->tally.arena;
    size_t count = 0;
    Fairshare__V1__Entry **entries =
        entries_read(database, &statement->query->entries, arena, &count);
    for (size_t i = 0; i < count; i++) {
        /* An update of the time zone may have moved the year's start past the entry. */
        Month dated = calendar_month(statement->calendar, entries[i]->effective_time);
        size_t position = (size_t)amount_max(dated - statement->first, 0);
        if (entries[i]->effective_time > statement->query->now || position >= response->n_months) {
            MESSAGE_APPEND(arena, response, future_entries, entries[i]);
        } else {
            Fairshare__V1__StatementMonth *month = response->months[position];
            entries[i]->after_closing =
                month->closed && was_made_after_closing(database, statement->query->entries.domain,
                                                        month->month, entries[i]->id);
            add_entry(arena, month, entries[i]);
        }
    }
}

static void add_months(Database *database, Statement *statement,
                       Fairshare__V1__GetStatementResponse *response)
{
    Arena *arena = statement->tally.arena;
    for (Month which = statement->first; which <= statement->last; which++) {
        Fairshare__V1__StatementMonth *month =
            MESSAGE_ADD(arena, response, months, statement_month);
        month->month = arena_copy_text(arena, month_format(which).text);
        month->closed = which < statement->first_open;
        add_members(database, statement, which, month);
    }
    add_entries(database, statement, response);
    for (size_t i = 0; i < response->n_months; i++) {
        Fairshare__V1__StatementMonth *month = response->months[i];
        month->opening_balance = response->balance;
        response->balance = amount_add(amount_add(response->balance, month->closing_balance),
                                       amount_add(month->refunded, -month->usage));
        month->closing_balance = response->balance;
    }
}

const ProtobufCMessage *statement_build(Database *database, const void *input, Arena *arena)
{
    const StatementQuery *query = input;
    const EntryFilter *filter = &query->entries;
    Statement statement = {.query = query, .calendar = &filter->calendar, .tally.arena = arena};
    statement.first = calendar_nth_month(statement.calendar, filter->year, 1);
    statement.last = amount_min(statement.first + MONTHS_PER_YEAR - 1,
                                calendar_month(statement.calendar, query->now));
    int64_t last_closed = database_integer(
        database, "SELECT last_closed FROM ledger_years WHERE domain = ? AND year = ?",
        filter->domain, filter->year);
    statement.first_open = statement.first + last_closed;
    tally_posted(database, &statement);
    open_runs_visit(database, filter->domain, filter->project, tally_open_run, &statement);

    Fairshare__V1__GetStatementResponse *response = ARENA_MESSAGE(arena, get_statement_response);
    response->project = query->project_name;
    response->domain = query->domain_name;
    response->year = (int32_t)filter->year;
    response->time = query->now;
    add_months(database, &statement, response);
    add_interventions(database, filter, arena, response);
    tally_free(&statement.tally);
    return &response->base;
}
