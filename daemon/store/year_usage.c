#include "daemon/store/year_usage.h"

#include "daemon/store/usage_rows.h"

static void read_month(Database *database, const Engine *engine, const Account *account,
                       Month month, ManualCharges *charges)
{
    Query query =
        query_begin(database, "SELECT sum(usage), domain, lineage FROM monthly_usage "
                              "WHERE month = ?1 AND domain = ?2 AND " LINEAGE_HAS(
                                  "?3") " "
                                        "GROUP BY lineage HAVING sum(usage) <> 0 ORDER BY lineage");
    ShortText month_text = month_format(month);
    query_bind_text(&query, month_text.text);
    query_bind(&query, account->domain->entity.id);
    query_bind(&query, account->node->entity.id);
    int64_t last_second = calendar_month_span(&account->domain->calendar, month).until - 1;
    while (query_next_row(&query)) {
        ManualCharge charge = {.time = amount_min(last_second, engine->now)};
        charge.amount = query_integer(&query);
        charge.lineage = query_lineage(&query, engine);
        if (database->failed) {
            lineage_free(&charge.lineage);
        } else {
            ARRAY_PUSH(*charges, charge);
        }
    }
}

ManualCharges year_usage_read(Database *database, const Engine *engine, const ShareNode *project,
                              const char *reason)
{
    ManualCharges charges = {0};
    for (size_t i = 0; i < project->accounts.count; i++) {
        const Account *account = project->accounts.items[i];
        const Calendar *calendar = &account->domain->calendar;
        Month first = calendar_nth_month(calendar, calendar_year(calendar, engine->now), 1);
        for (Month month = first; month <= calendar_month(calendar, engine->now); month++) {
            read_month(database, engine, account, month, &charges);
        }
    }
    for (size_t i = 0; i < charges.count; i++) {
        charges.items[i].reason = reason;
    }
    return charges;
}
