/* The jeopardy penalty and reward. A project has the balance A at the end of month m, has used u in
 * that month, and so had B = A + u to spend. g is jeopardy.grace_months.
 *
 *   ceiling    the sum of amount x min(1, (12 + g - m) / (13 - k)) over each grant or refund, dated
 *              in month k; floored. It applies from g months after the first grant.
 *   penalized  if A is above the ceiling; the excess goes to the pool.
 *   rewarded   if not penalized, u > 0, B > 0, and u is at least 110% of B / (13 - m).
 *
 * Rewarded projects share the pool in proportion to usage. In month 12 all balances expire. */
#include "lib/engine/ledger/closing.h"

#include "lib/engine/ledger/ledger.h"

/* The least common multiple of 1 to 12, so that the sum for a ceiling is exact. */
enum {
    COMMON_DENOMINATOR = 27720
};

/* The project must have a grant. The ceiling is the floor of the sum, over months k <= month, of
 *     (granted + refunded in k) x min(1, (12 + grace_months - month) / (13 - k)) */
static int64_t penalty_ceiling(const WorksheetProject *project, int month, int64_t grace_months)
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

static ClosingProject totals_up_to(const WorksheetProject *project, int month)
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
    int64_t grants = totals_up_to(project, month).grants;
    if (grants == 0 || month < sheet->year.first_month) {
        return CLOSING_NO_BOUND;
    }
    if (month == MONTHS_PER_YEAR) {
        return 0;
    }
    return grants < settings->small_project
               ? CLOSING_NO_BOUND
               : penalty_ceiling(project, month, settings->grace_months);
}

static void decide_penalty_or_reward(ClosingProject *result, const WorksheetProject *project,
                                     int month, const Settings *settings)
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
    result->ceiling = penalty_ceiling(project, month, settings->grace_months);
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

/* The projects are stored in order of name, so comparing addresses breaks ties by name. */
static int compare_by_remainder(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    if (a->remainder != b->remainder) {
        return a->remainder > b->remainder ? -1 : 1;
    }
    return a->project < b->project ? -1 : 1;
}

/* Shares the pool among the rewarded projects, by the largest remainder method. Returns what is
 * left: all of the pool if nobody is rewarded, or else 0. */
static int64_t distribute_pool(const Closing *closing, const Settings *settings)
{
    ARRAY(Claim) claims = {0};
    Wide total = 0;
    ARRAY_FOREACH(ClosingProject, project, closing->projects) {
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
    ARRAY_SORT(claims, compare_by_remainder);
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
        ClosingProject result = totals_up_to(&sheet->projects.items[i], month);
        if (result.grants == 0) {
            continue;
        }
        result.sheet_position = i;
        decide_penalty_or_reward(&result, &sheet->projects.items[i], month, settings);
        if (result.outcome == CLOSING_PENALIZED) {
            closing.pool = amount_add(closing.pool, result.before - result.after);
        }
        ARRAY_PUSH(closing.projects, result);
    }
    closing.carried = month < MONTHS_PER_YEAR ? distribute_pool(&closing, settings) : 0;
    return closing;
}

void closing_enter_on_sheet(const Closing *closing, Worksheet *sheet)
{
    ARRAY_FOREACH(const ClosingProject, project, closing->projects) {
        WorksheetMonth *month =
            &sheet->projects.items[project->sheet_position].months[closing->month_of_year];
        month->adjusted = amount_add(month->adjusted, project->after - project->before);
    }
    sheet->year.last_closed = closing->month_of_year;
    sheet->year.carried = closing->carried;
    sheet->year.released += closing->released;
}

/* NULL if the month is not in the sheet's year. */
static WorksheetMonth *sheet_month(const Worksheet *sheet, WorksheetProject *project, Month month)
{
    const Calendar *calendar = &sheet->domain->calendar;
    if (calendar_year_of_month(calendar, month) != sheet->year.year) {
        return NULL;
    }
    return &project->months[calendar_month_number(calendar, month)];
}

static void add_entries_and_postings(const Worksheet *sheet, WorksheetProject *project)
{
    const Funding *funding = project->account->funding;
    for (size_t i = 0; i < funding->entries.count; i++) {
        const LedgerEntry *entry = funding->entries.items[i];
        const Calendar *calendar = &sheet->domain->calendar;
        /* An update of the time zone may have moved the year's start past the entry. */
        Month dated = amount_max(calendar_month(calendar, entry->effective_time),
                                 calendar_nth_month(calendar, entry->year, 1));
        WorksheetMonth *month = sheet_month(sheet, project, dated);
        if (month != NULL && entry_counts(entry)) {
            int64_t *sum = entry_is_grant(entry) ? &month->granted : &month->adjusted;
            *sum = amount_add(*sum, entry->amount);
        }
    }
    ARRAY_FOREACH(const MonthUsage, posted, funding->posted) {
        WorksheetMonth *month = sheet_month(sheet, project, posted->month);
        if (month != NULL) {
            month->usage = posted->usage;
            month->refunded = posted->refunded;
        }
    }
}

static void add_open_run(const Worksheet *sheet, WorksheetProject *project, const Run *run,
                         int64_t now)
{
    const Calendar *calendar = &sheet->domain->calendar;
    Month first = calendar_nth_month(calendar, sheet->year.year, 1);
    Month last = amount_min(first + MONTHS_PER_YEAR - 1, calendar_month(calendar, now));
    for (Month ran = amount_max(first, calendar_month(calendar, run->start_time)); ran <= last;
         ran++) {
        Month posted = ran;
        if (posting_month(sheet->domain->ledger, &sheet->domain->calendar, &posted)) {
            WorksheetMonth *month = &project->months[calendar_month_number(calendar, posted)];
            month->usage = amount_add(month->usage, posting_owed(calendar, run, ran, now));
        }
    }
}

/* `by_node` gives each node's project on the sheet, or NULL. */
static void add_open_runs(const Site *site, const Worksheet *sheet,
                          WorksheetProject *const *by_node)
{
    OPEN_RUN_FOREACH(run, site, sheet->domain) {
        for (size_t i = 0; i < run->lineage.count; i++) {
            WorksheetProject *project = by_node[run->lineage.accounts[i]->node->entity.id];
            if (project != NULL) {
                add_open_run(sheet, project, run, site->now);
            }
        }
    }
}

static void add_waivers(const Worksheet *sheet, WorksheetProject *const *by_node)
{
    const Ledger *ledger = sheet->domain->ledger;
    ARRAY_FOREACH(const Waiver, waiver, ledger->waivers) {
        WorksheetProject *project = by_node[waiver->account->node->entity.id];
        WorksheetMonth *month = project != NULL ? sheet_month(sheet, project, waiver->month) : NULL;
        if (month != NULL) {
            month->is_waived = true;
        }
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const WorksheetProject *)a)->account->node->entity.name,
                  ((const WorksheetProject *)b)->account->node->entity.name);
}

Worksheet worksheet_of(const Site *site, const Domain *domain, int64_t year)
{
    const LedgerYear *found = ledger_find_year(domain->ledger, year);
    Worksheet sheet = {domain, .year = found != NULL ? *found : (LedgerYear){.year = year}};
    for (size_t i = 0; i < domain->ledger->holders.count; i++) {
        Account *account = domain->ledger->holders.items[i];
        if (holds_award(account, year, TIME_NEVER)) {
            ARRAY_PUSH(sheet.projects, ((WorksheetProject){.account = account}));
        }
    }
    if (sheet.projects.count == 0) {
        return sheet;
    }
    ARRAY_SORT(sheet.projects, compare_names);

    WorksheetProject **by_node = memory_new(site->share_nodes.all.count + 1, sizeof(*by_node));
    ARRAY_FOREACH(WorksheetProject, project, sheet.projects) {
        by_node[project->account->node->entity.id] = project;
        add_entries_and_postings(&sheet, project);
    }
    add_open_runs(site, &sheet, by_node);
    add_waivers(&sheet, by_node);
    free(by_node);
    return sheet;
}

static ShortText hours(int64_t core_seconds)
{
    return units_format_core_hours(core_seconds);
}

static Sentence explain_excess(const char *month, const ClosingProject *project)
{
    return sentence_format(
        "At the end of %s it had %s core-hours left, and could keep %s of the %s granted, "
        "so %s %s.",
        month, hours(project->before).text, hours(project->ceiling).text,
        hours(project->grants).text, hours(project->before - project->ceiling).text,
        project->outcome == CLOSING_WAIVED ? "would have gone to the pool; that was waived"
                                           : "went to the pool");
}

static Sentence explain_reward(const char *month, const Closing *closing,
                               const ClosingProject *project)
{
    return sentence_format(
        "In %s it used %s core-hours, and needed %s for a reward, so it got %s of the pool of "
        "%s, which was shared by usage in the %s.",
        month, hours(project->usage).text, hours(project->reward_threshold).text,
        hours(project->after - project->before).text, hours(closing->pool).text,
        closing->domain->settings.rewards_by_year ? "year" : "month");
}

static Sentence explain_no_change(const char *month, const ClosingProject *project)
{
    if (project->reward_threshold == CLOSING_NO_BOUND) {
        return sentence_format(
            "At the end of %s its balance was %s core-hours, with nothing to lose or to be "
            "rewarded for.",
            month, hours(project->before).text);
    }
    Sentence kept = project->ceiling == CLOSING_NO_BOUND
                        ? sentence_format("penalties had not begun")
                        : sentence_format("it could keep %s", hours(project->ceiling).text);
    return sentence_format(
        "In %s it used %s core-hours, short of the %s for a reward. It had %s left, and %s.", month,
        hours(project->usage).text, hours(project->reward_threshold).text,
        hours(project->before).text, kept.text);
}

Sentence closing_explain(const Closing *closing, const ClosingProject *project)
{
    ShortText month = month_format(closing->month);
    switch (project->outcome) {
    case CLOSING_PENALIZED:
    case CLOSING_WAIVED:
        return explain_excess(month.text, project);
    case CLOSING_REWARDED:
        return explain_reward(month.text, closing, project);
    case CLOSING_EXEMPT:
        return sentence_format(
            "Its grants of %s core-hours are below %s, so it is neither penalized nor rewarded.",
            hours(project->grants).text, hours(closing->domain->settings.small_project).text);
    case CLOSING_EXPIRED:
        return sentence_format(
            "The year ended with %s, and the %s core-hours that were left expired.", month.text,
            hours(project->before).text);
    default:
        return explain_no_change(month.text, project);
    }
}
