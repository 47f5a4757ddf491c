#include "tests/unit/properties/naive_closing.h"

#include "tests/unit/support/allocations.h"

#define TWELVE_FACTORIAL 479001600

typedef struct {
    int64_t allocation;
    int64_t grants;
    int64_t first_grant;
    int64_t ceiling;
} Totals;

static int64_t usage_up_to(const NaiveProject *project, int month)
{
    Span window = {month_start(1), month_start(month + 1)};
    int64_t usage = 0;
    for (size_t i = 0; i < project->usages.count; i++) {
        NaiveUsage item = project->usages.items[i];
        int64_t seconds =
            amount_min(item.span.until, window.until) - amount_max(item.span.from, window.from);
        usage += item.width * amount_max(seconds, 0);
    }
    return usage;
}

static Totals add_up(const NaiveProject *project, int month, int64_t grace)
{
    Totals totals = {.first_grant = MONTHS_PER_YEAR};
    Wide ceiling = 0;
    for (size_t i = 0; i < project->entries.count; i++) {
        NaiveEntry entry = project->entries.items[i];
        if (entry.month > month || entry.amount == 0) {
            continue;
        }
        totals.allocation += entry.adds_to_allocation ? entry.amount : 0;
        if (entry.raises_ceiling) {
            int64_t part = TWELVE_FACTORIAL * (12 + grace - month) / (13 - entry.month);
            ceiling += (Wide)entry.amount * (Wide)amount_min(part, TWELVE_FACTORIAL);
        }
        if (entry.raises_ceiling && entry.adds_to_allocation) {
            totals.grants += entry.amount;
            totals.first_grant = amount_min(totals.first_grant, entry.month);
        }
    }
    totals.ceiling = (int64_t)(ceiling / TWELVE_FACTORIAL);
    return totals;
}

static void adjust(NaiveProject *project, int month, int64_t amount)
{
    ARRAY_PUSH(project->entries, ((NaiveEntry){month, amount, .adds_to_allocation = true}));
    project->balance += amount;
}

static bool ran_fast(int64_t usage, int64_t to_spend, int month, const Settings *settings)
{
    if (usage <= 0 || to_spend <= 0) {
        return false;
    }
    if (settings->annualizes_by_elapsed && month == 1) {
        return 120 * usage >= 11 * to_spend;
    }
    int64_t months = settings->annualizes_by_elapsed ? month - 1 : 13 - month;
    return 120 * usage * months >= to_spend * 11 * 12;
}

/* Returns what is cut for the pool. */
static int64_t judge(NaiveProject *project, int month, int64_t usage, const Settings *settings)
{
    Totals totals = add_up(project, month, settings->grace_months);
    project->takes_part = totals.grants > 0;
    project->balance = totals.allocation - project->usage_seen;
    bool is_judged = project->takes_part && month < 12 && totals.grants >= settings->small_project;
    project->is_penalized = is_judged && !project->is_waived[month] &&
                            month >= totals.first_grant + settings->grace_months &&
                            project->balance > totals.ceiling;
    project->is_rewarded = is_judged && !project->is_penalized &&
                           ran_fast(usage, project->balance + usage, month, settings);
    if (month == 12) {
        project->balance = amount_min(project->balance, 0);
    }
    int64_t cut = project->is_penalized ? project->balance - totals.ceiling : 0;
    adjust(project, month, -cut);
    return cut;
}

static void share_out(NaiveYear *year, int month, const int64_t *weights, int64_t total)
{
    int64_t pool = year->carried;
    int64_t remainders[NAIVE_PROJECTS];
    for (int i = 0; i < NAIVE_PROJECTS; i++) {
        Wide claim = (Wide)pool * (Wide)weights[i];
        int64_t part = (int64_t)(claim / (uint64_t)total);
        remainders[i] = (int64_t)(claim % (uint64_t)total);
        adjust(&year->projects[i], month, part);
        year->carried -= part;
    }
    for (; year->carried > 0; year->carried--) {
        int best = 0;
        for (int i = 1; i < NAIVE_PROJECTS; i++) {
            best = remainders[i] > remainders[best] ? i : best;
        }
        remainders[best] = -1;
        adjust(&year->projects[best], month, 1);
    }
}

void naive_close(NaiveYear *year, int month, const Settings *settings)
{
    int64_t release = settings->reserve - year->released;
    if (month <= settings->reserve_months) {
        release /= settings->reserve_months - month + 1;
    }
    year->released += release;
    year->carried += release;

    int64_t weights[NAIVE_PROJECTS] = {0};
    int64_t total = 0;
    for (int i = 0; i < NAIVE_PROJECTS; i++) {
        NaiveProject *project = &year->projects[i];
        int64_t seen =
            year->last_closed > 0 ? project->usage_seen : usage_up_to(project, month - 1);
        project->usage_seen = usage_up_to(project, month);
        int64_t usage = project->usage_seen - seen;
        year->carried += judge(project, month, usage, settings);
        if (project->is_rewarded) {
            weights[i] = settings->rewards_by_year ? project->usage_seen : usage;
            total += weights[i];
        }
    }
    if (total > 0) {
        share_out(year, month, weights, total);
    }
    year->carried = month < 12 ? year->carried : 0;
    year->last_closed = month;
}

void naive_year_free(NaiveYear *year)
{
    for (int i = 0; i < NAIVE_PROJECTS; i++) {
        ARRAY_FREE(year->projects[i].entries);
        ARRAY_FREE(year->projects[i].usages);
    }
}
