/* Why other jobs are ahead. */
#include "daemon/explain/sentences.h"

#include "lib/explain/leads.h"

typedef Fairshare__V1__Standing NodeStanding;

static void say_node(Paragraph *text, const NodeStanding *node)
{
    if (text_is_given(node->user)) {
        paragraph_add(text, "user %s in %s", node->user, node->project);
    } else {
        paragraph_add(text, "project %s", node->project);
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

static void say_values(Paragraph *text, const Fairshare__V1__Lead *lead, int64_t now)
{
    paragraph_add(text, "its fairshare value is %s above that of ",
                  describe_margin(lead->rival->value - lead->own->value).text);
    say_node(text, lead->own);
    paragraph_add(text, "%s. ", lead->counts_starts ? ", counting the jobs that start now" : "");
    if (lead->turn_time != 0) {
        paragraph_add(text, "Recovery closes the gap ");
        say_when(text, lead->turn_time, now);
        paragraph_add(text, ", and each job that %s starts narrows it.", name_of(lead->rival));
    } else {
        paragraph_add(
            text, "Recovery alone will not close the gap, but each job that %s starts narrows it.",
            name_of(lead->rival));
    }
}

static void say_shares(Paragraph *text, const Fairshare__V1__Lead *lead)
{
    paragraph_add(text, "it has had %.3g%% of recent usage for a share of %.3g%%, and ",
                  100 * lead->rival->actual_share, 100 * lead->rival->target_share);
    say_node(text, lead->own);
    paragraph_add(text, " %.3g%% for %.3g%%%s.", 100 * lead->own->actual_share,
                  100 * lead->own->target_share,
                  lead->counts_starts ? ", counting the jobs that start now" : "");
    if (lead->margin != 0) {
        paragraph_add(text, " That turns once %s has started %s more.", name_of(lead->rival),
                      describe_margin(lead->margin).text);
    }
}

static const char *cause_of(OrderKey key)
{
    static const char *const causes[KEY_COUNT] = {
        [KEY_EXPEDITED] = "expedited by an administrator",
        [KEY_LENGTH] = "backfill takes shorter or smaller jobs first",
        [KEY_ALLOCATION] = "this job's allocation is used up or has expired",
        [KEY_TIER] = "in a class of a higher tier",
        [KEY_MAX_WAIT] = "past the longest wait that the site aims for",
        [KEY_VALUE] = "from projects or users with a larger fairshare value",
        [KEY_SHARE] = "from projects or users that have had less for their share",
        [KEY_NET_LOST_VALUE] = "with a lower net lost value",
        [KEY_PRIORITY] = "equal in fairshare, but with a higher job priority",
        [KEY_SUBMISSION] = "equal in all else, but submitted earlier",
    };
    return causes[key];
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

void say_lead(Paragraph *text, const Fairshare__V1__Explanation *explanation,
              const Fairshare__V1__Lead *lead)
{
    OrderKey key = (OrderKey)lead->key;
    const char *noun = lead->jobs == 1 ? "job" : "jobs";
    const char *verb = lead->jobs == 1 ? "is" : "are";
    ShortText count = units_format_count(lead->jobs);
    if (lead->rival == NULL) {
        paragraph_add(text, "%s %s%s %s ahead: %s", count.text,
                      follows_same_key(explanation, lead) ? "more " : "", noun, verb,
                      cause_of(key));
        if (key == KEY_NET_LOST_VALUE) {
            paragraph_add(text, " than this job's %.6g", explanation->job->net_lost_value);
        }
        paragraph_add(text, ".");
        return;
    }
    paragraph_add(text, "%s %s of ", count.text, noun);
    say_node(text, lead->rival);
    paragraph_add(text, " %s ahead: ", verb);
    if (key == KEY_VALUE) {
        say_values(text, lead, explanation->time);
    } else {
        say_shares(text, lead);
    }
}
