#include "daemon/reports/interventions.h"

#include "daemon/store/usage.h"

/* Each part gives its InterventionKind first. The refunds of one command are one row. */
#define CHARGES                                                                                    \
    "SELECT iif(reverses IS NULL, 1, 2), entry_time, coalesce(reverses, id), "                     \
    "(SELECT name FROM nodes WHERE id = membership), 0, iif(reverses IS NULL, amount, -amount), "  \
    "author, reason "                                                                              \
    "FROM manual_charges WHERE domain = ?1 AND time >= ?3 AND time < ?4 AND " LINEAGE_HAS("?2")

#define REFUNDS                                                                                    \
    "SELECT 3, entry_time, iif(min(job) = max(job), (SELECT id FROM ended_jobs WHERE serial = "    \
    "job "                                                                                         \
    "UNION ALL SELECT id FROM live_jobs WHERE serial = job), ''), '', count(*), "                  \
    "CAST(total(amount) AS INTEGER), author, reason FROM refunds CROSS JOIN runs USING (job, "     \
    "run) "                                                                                        \
    "WHERE domain = ?1 AND end_time > ?3 AND start_time < ?4 AND " LINEAGE_HAS(                    \
        "?2") " GROUP BY entry_time, author, reason"

#define WAIVERS                                                                                    \
    "SELECT 4, entry_time, month, '', 0, 0, author, reason FROM waivers "                          \
    "WHERE domain = ?1 AND project = ?2 AND month BETWEEN ?5 AND ?6"

static Fairshare__V1__Intervention *read_intervention(Query *query, const Calendar *calendar,
                                                      Arena *arena)
{
    Fairshare__V1__Intervention *done = ARENA_MESSAGE(arena, intervention);
    done->kind = (Fairshare__V1__InterventionKind)query_integer(query);
    done->day =
        arena_copy_text(arena, day_format(calendar_day(calendar, query_integer(query))).text);
    done->subject = arena_copy_text(arena, query_text(query));
    done->user = arena_copy_text(arena, query_text(query));
    done->runs = query_integer(query);
    done->amount = query_integer(query);
    done->author = arena_copy_text(arena, query_text(query));
    done->reason = arena_copy_text(arena, query_text(query));
    return done;
}

Fairshare__V1__Intervention **interventions_read(Database *database, const EntryFilter *subject,
                                                 Arena *arena, size_t *count)
{
    const Calendar *calendar = &subject->calendar;
    Span year = calendar_year_span(calendar, subject->year);
    Query query = query_begin(database, CHARGES " UNION ALL " REFUNDS " UNION ALL " WAIVERS
                                                " ORDER BY 2, 1, 3");
    query_bind(&query, subject->domain);
    query_bind(&query, subject->project);
    query_bind(&query, year.from);
    query_bind(&query, year.until);
    query_bind_short_text(&query, month_format(calendar_nth_month(calendar, subject->year, 1)));
    query_bind_short_text(
        &query, month_format(calendar_nth_month(calendar, subject->year, MONTHS_PER_YEAR)));
    ARRAY(Fairshare__V1__Intervention *) interventions = {0};
    while (query_next_row(&query)) {
        ARRAY_PUSH(interventions, read_intervention(&query, calendar, arena));
    }
    *count = interventions.count;
    return arena_take_pointers(arena, interventions.items, interventions.count);
}
