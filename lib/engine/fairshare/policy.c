#include "lib/engine/fairshare/policy.h"

#include <strings.h>

#define POLICY_ADDRESS(name, separator) &name##_policy,

const Policy *const all_policies[] = {POLICY_LIST(POLICY_ADDRESS) NULL};

const Policy *policy_find(const char *name, Error *error)
{
    for (const Policy *const *at = all_policies; *at != NULL; at++) {
        if (strcasecmp(name, (*at)->name) == 0) {
            return *at;
        }
    }
    TextBuffer choices = {0};
    for (const Policy *const *at = all_policies; *at != NULL; at++) {
        text_append(&choices, "%s%s", choices.count > 0 ? ", " : "", (*at)->name);
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown policy '%s'; choose from %s", name,
              choices.items);
    ARRAY_FREE(choices);
    return NULL;
}

const Policy *policy_find_ranking(const char *name, Error *error)
{
    const Policy *policy = policy_find(name, error);
    if (policy == NULL || policy_ranks_nodes(policy)) {
        return policy;
    }
    TextBuffer others = {0};
    const char *last = NULL;
    for (const Policy *const *at = all_policies; *at != NULL; at++) {
        if (policy_ranks_nodes(*at) && last != NULL) {
            text_append(&others, "%s%s", others.count > 0 ? ", " : "", last);
        }
        last = policy_ranks_nodes(*at) ? (*at)->name : last;
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "%s does not rank the share tree; choose %s or %s",
              policy->name, others.items, last);
    ARRAY_FREE(others);
    return NULL;
}

/* A double is a sign bit and a magnitude. Read as integers, magnitudes keep their order. */
int64_t rank_key_of_number(double number)
{
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof(bits));
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

bool settings_appraise_jobs(const Settings *settings)
{
    return settings->policy->appraise != NULL || settings->within_user != NULL;
}

bool settings_index_lengths(const Settings *settings)
{
    return settings_backfill_by_length(settings) && !settings->learns_durations &&
           !settings_appraise_jobs(settings);
}
