/* In month m, a project has the balance A at the month's end, has used u in it, and so had B = A +
 * u to spend. g is jeopardy.grace_months.
 *
 *   ceiling    the sum of amount x min(1, (12 + g - m) / (13 - k)) over each grant or refund, dated
 *              in month k; floored. It applies from g months after the first grant.
 *   penalized  if A is above the ceiling; the excess goes to the pool.
 *   rewarded   if not penalized, u > 0, B > 0, and u is at least 110% of B / (13 - m).
 *
 * The rewarded share the pool in proportion to usage. Month 12 moves nothing: all expires. */
#include "lib/engine/ledger/closing.h"

/* Every 13 - k divides this. */
enum {
    COMMON_DENOMINATOR = 27720
};

static int64_t ceiling_of(const WorksheetProject *project, int month, int64_t grace_months)
{
    int first_grant = 1;
    while (project->months[first_grant].granted == 0) {
        first_grant++;
    }
    if (month < first_grant + grace_months) {
        return CLOSING_NO_BOUND;
    }
    Wide sum = 0;
    for (int k = 1; k <= month; k++) {
        int64_t months_from_grant = MONTHS_PER_YEAR + 1 - k;
        int64_t months_kept = amount_min(MONTHS_PER_YEAR + grace_months - month, months_from_grant);
        int64_t amount = amount_add(project->months[k].granted, project->months[k].refunded);
        sum += (Wide)amount * (Wide)(months_kept * (COMMON_DENOMINATOR / months_from_grant));
    }
    return amount_from_wide(sum / COMMON_DENOMINATOR);
}

static int64_t reward_threshold_of(int64_t to_spend, int month, const Settings *settings)
{
    if (to_spend <= 0) {
        return CLOSING_NO_BOUND;
    }
    int months = MONTHS_PER_YEAR + 1 - month;
    if (settings->annualizes_by_elapsed) {
        months = month > 1 ? month - 1 : MONTHS_PER_YEAR;
    }
    return amount_divide_up((Wide)to_spend * 11, (Wide)months * 10);
}

static ClosingProject sum_up(const WorksheetProject *project, int month)
{
    ClosingProject result = {
        .account = project->account,
        .outcome = CLOSING_UNCHANGED,
        .ceiling = CLOSING_NO_BOUND,
        .reward_threshold = CLOSING_NO_BOUND,
    };
    int64_t adjusted = 0;
    for (int k = 1; k <= month; k++) {
        const WorksheetMonth *figures = &project->months[k];
        result.usage = amount_add(figures->usage, -figures->refunded);
        result.year_usage = amount_add(result.year_usage, result.usage);
        result.grants += figures->granted;
        adjusted = amount_add(adjusted, figures->adjusted);
    }
    result.before = amount_add(amount_add(result.grants, adjusted), -result.year_usage);
    result.after = result.before;
    return result;
}

int64_t closing_ceiling(const Worksheet *sheet, const WorksheetProject *project, int month)
{
    const Settings *settings = &sheet->domain->settings;
    int64_t grants = sum_up(project, month).grants;
    if (grants == 0 || month < sheet->year.first_month) {
        return CLOSING_NO_BOUND;
    }
    if (month == MONTHS_PER_YEAR) {
        return 0;
    }
    return grants < settings->small_project ? CLOSING_NO_BOUND
                                            : ceiling_of(project, month, settings->grace_months);
}

static void judge(ClosingProject *result, const WorksheetProject *project, int month,
                  const Settings *settings)
{
    if (month == MONTHS_PER_YEAR) {
        result->outcome = result->before > 0 ? CLOSING_EXPIRED : CLOSING_UNCHANGED;
        result->after = amount_min(result->before, 0);
        return;
    }
    if (result->grants < settings->small_project) {
        result->outcome = CLOSING_EXEMPT;
        return;
    }
    result->ceiling = ceiling_of(project, month, settings->grace_months);
    result->reward_threshold =
        reward_threshold_of(amount_add(result->before, result->usage), month, settings);
    bool is_above = result->ceiling != CLOSING_NO_BOUND && result->before > result->ceiling;
    if (is_above && !project->months[month].is_waived) {
        result->outcome = CLOSING_PENALIZED;
        result->after = result->ceiling;
    } else if (result->reward_threshold != CLOSING_NO_BOUND &&
               result->usage >= result->reward_threshold) {
        result->outcome = CLOSING_REWARDED;
    } else if (is_above) {
        result->outcome = CLOSING_WAIVED;
    }
}

static void release_reserve(Closing *closing, const LedgerYear *year, const Settings *settings)
{
    int64_t unreleased = amount_max(settings->reserve - year->released, 0);
    int64_t months_left = settings->reserve_months + 1 - closing->month_of_year;
    if (closing->month_of_year < MONTHS_PER_YEAR) {
        closing->released = unreleased / amount_max(months_left, 1);
    }
    closing->unreleased = unreleased - closing->released;
}

typedef struct {
    ClosingProject *project;
    Wide weight;
    Wide remainder;
} Claim;

/* The projects are in order of name, so their addresses are too. */
static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    if (a->remainder != b->remainder) {
        return a->remainder > b->remainder ? -1 : 1;
    }
    return a->project < b->project ? -1 : 1;
}

/* By largest remainder. Returns what is left for want of anybody to reward. */
static int64_t share_pool(const Closing *closing, const Settings *settings)
{
    ARRAY(Claim) claims = {0};
    Wide total = 0;
    for (size_t i = 0; i < closing->projects.count; i++) {
        ClosingProject *project = &closing->projects.items[i];
        int64_t weight = settings->rewards_by_year ? project->year_usage : project->usage;
        if (project->outcome == CLOSING_REWARDED && weight > 0) {
            ARRAY_PUSH(claims, ((Claim){.project = project, .weight = (Wide)weight}));
            total += (uint64_t)weight;
        }
    }
    int64_t left = closing->pool;
    for (size_t i = 0; total > 0 && i < claims.count; i++) {
        Claim *claim = &claims.items[i];
        int64_t part = (int64_t)((Wide)closing->pool * claim->weight / total);
        claim->remainder = (Wide)closing->pool * claim->weight % total;
        claim->project->after = amount_add(claim->project->after, part);
        left -= part;
    }
    ARRAY_SORT(claims, compare_claims);
    for (size_t i = 0; left > 0 && i < claims.count; i++, left--) {
        claims.items[i].project->after = amount_add(claims.items[i].project->after, 1);
    }
    ARRAY_FREE(claims);
    return left;
}

Closing closing_work_out(const Worksheet *sheet)
{
    const Settings *settings = &sheet->domain->settings;
    int month = ledger_year_next_month(&sheet->year);
    Closing closing = {
        .domain = sheet->domain,
        .month = calendar_nth_month(&sheet->domain->calendar, sheet->year.year, month),
        .month_of_year = month,
        .carried_in = sheet->year.carried,
    };
    release_reserve(&closing, &sheet->year, settings);
    closing.pool = amount_add(closing.carried_in, closing.released);
    for (size_t i = 0; i < sheet->projects.count; i++) {
        ClosingProject result = sum_up(&sheet->projects.items[i], month);
        if (result.grants == 0) {
            continue;
        }
        result.sheet_position = i;
        judge(&result, &sheet->projects.items[i], month, settings);
        if (result.outcome == CLOSING_PENALIZED) {
            closing.pool = amount_add(closing.pool, result.before - result.after);
        }
        ARRAY_PUSH(closing.projects, result);
    }
    closing.carried = month < MONTHS_PER_YEAR ? share_pool(&closing, settings) : 0;
    return closing;
}

void closing_enter_on_sheet(const Closing *closing, Worksheet *sheet)
{
    for (size_t i = 0; i < closing->projects.count; i++) {
        const ClosingProject *project = &closing->projects.items[i];
        WorksheetMonth *month =
            &sheet->projects.items[project->sheet_position].months[closing->month_of_year];
        month->adjusted = amount_add(month->adjusted, project->after - project->before);
    }
    sheet->year.last_closed = closing->month_of_year;
    sheet->year.carried = closing->carried;
    sheet->year.released += closing->released;
}
