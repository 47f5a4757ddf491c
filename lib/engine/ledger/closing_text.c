#include "lib/engine/ledger/closing_text.h"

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
