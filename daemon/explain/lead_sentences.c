/* Why other jobs are ahead. */
#include "daemon/explain/sentences.h"

#include "lib/engine/analysis/explanation.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/fairshare/account.h"

typedef Fairshare__V1__Standing NodeStanding;

static void say_node(TextBuffer *text, const NodeStanding *node)
{
    if (text_is_given(node->user)) {
        text_append(text, "user %s in %s", node->user, node->project);
    } else {
        text_append(text, "project %s", node->project);
    }
}

static const char *name_of(const NodeStanding *node)
{
    return text_is_given(node->user) ? node->user : node->project;
}

/* A margin that rounds to 0.00 core-hours would read as no margin. */
static ShortText describe_margin(int64_t core_seconds)
{
    return core_seconds < SECONDS_PER_HOUR
               ? units_format("%s core-seconds", units_format_count(core_seconds).text)
               : units_format("%s core-hours", units_format_core_hours(core_seconds).text);
}

static void say_values(TextBuffer *text, const Fairshare__V1__Lead *lead, int64_t now)
{
    text_append(text, "the fairshare value of %s is %s above that of ", name_of(lead->rival),
                describe_margin(lead->rival->value - lead->own->value).text);
    say_node(text, lead->own);
    text_append(text, "%s. ", lead->counts_starts ? ", counting the jobs that start now" : "");
    if (lead->turn_time != 0) {
        text_append(text, "Recovery closes the gap ");
        say_when(text, lead->turn_time, now);
        text_append(text, ", and each job that %s starts narrows it.", name_of(lead->rival));
    } else if (lead->horizon >= now + OUTLOOK_MAX) {
        text_append(text,
                    "Recovery alone will not close the gap within a year, but each job that %s "
                    "starts narrows it.",
                    name_of(lead->rival));
    } else if (lead->horizon != 0) {
        text_append(
            text, "Recovery alone will not close the gap before rates change or values are reset ");
        say_when(text, lead->horizon, now);
        text_append(text, ", but each job that %s starts narrows it.", name_of(lead->rival));
    } else {
        text_append(
            text, "Recovery alone will not close the gap, but each job that %s starts narrows it.",
            name_of(lead->rival));
    }
}

/* %g alone would give a tiny share an exponent. */
static ShortText describe_share(double share)
{
    return share > 0 && share < 1e-5 ? units_format("under 0.001%%")
                                     : units_format("%.3g%%", 100 * share);
}

static void say_shares(TextBuffer *text, const Fairshare__V1__Lead *lead)
{
    text_append(text, "%s is entitled to %s and has had %s of recent usage, while ",
                name_of(lead->rival), describe_share(lead->rival->target_share).text,
                describe_share(lead->rival->actual_share).text);
    say_node(text, lead->own);
    text_append(text, " is entitled to %s and has had %s%s.",
                describe_share(lead->own->target_share).text,
                describe_share(lead->own->actual_share).text,
                lead->counts_starts ? ", counting the jobs that start now" : "");
    if (lead->margin != 0) {
        text_append(text, " That lead ends once %s has started %s more.", name_of(lead->rival),
                    describe_margin(lead->margin).text);
    }
}

static const char *cause_of(OrderKey key, bool is_one_job)
{
    /* For one job, then for several if that differs. */
    static const char *const causes[KEY_COUNT][2] = {
        [KEY_EXPEDITED] = {"an administrator has expedited it",
                           "an administrator has expedited them"},
        [KEY_LENGTH] = {"backfill takes shorter or smaller jobs first"},
        [KEY_ALLOCATION] = {"this job's allocation is used up or has expired"},
        [KEY_TIER] = {"its class has a higher tier", "their classes have a higher tier"},
        [KEY_MAX_WAIT] = {"it has reached the longest wait that the site aims for",
                          "they have reached the longest wait that the site aims for"},
        [KEY_VALUE] = {"its project or user has a larger fairshare value",
                       "their projects or users have larger fairshare values"},
        [KEY_SHARE] = {"its project or user has had less of its share",
                       "their projects or users have had less of their shares"},
        [KEY_NET_LOST_VALUE] = {"that order loses less of the value of the jobs' results"},
        [KEY_PRIORITY] = {"its job priority is higher", "their job priorities are higher"},
        [KEY_SUBMISSION] = {"it was submitted earlier", "they were submitted earlier"},
        [KEY_NO_SHARES] = {"this job's project or user has 0 shares, and so goes last"},
    };
    return is_one_job || causes[key][1] == NULL ? causes[key][0] : causes[key][1];
}

static bool follows_same_key(const Fairshare__V1__Explanation *explanation,
                             const Fairshare__V1__Lead *lead)
{
    for (size_t i = 1; i < explanation->n_leads; i++) {
        if (explanation->leads[i] == lead) {
            return explanation->leads[i - 1]->key == lead->key;
        }
    }
    return false;
}

void say_lead(TextBuffer *text, const Fairshare__V1__Explanation *explanation,
              const Fairshare__V1__Lead *lead)
{
    OrderKey key = (OrderKey)lead->key;
    const char *noun = lead->jobs == 1 ? "job" : "jobs";
    const char *verb = lead->jobs == 1 ? "is" : "are";
    ShortText count = units_format_count(lead->jobs);
    if (lead->rival == NULL) {
        text_append(text, "%s %s%s %s ahead because %s", count.text,
                    follows_same_key(explanation, lead) ? "more " : "", noun, verb,
                    cause_of(key, lead->jobs == 1));
        if (key == KEY_NET_LOST_VALUE) {
            text_append(text, ". This job's net lost value is %.6g, and the lowest goes first",
                        explanation->job->net_lost_value);
        }
        text_append(text, ".");
        return;
    }
    text_append(text, "%s %s of ", count.text, noun);
    say_node(text, lead->rival);
    text_append(text, " %s ahead: ", verb);
    if (key == KEY_VALUE) {
        say_values(text, lead, explanation->time);
    } else {
        say_shares(text, lead);
    }
}
