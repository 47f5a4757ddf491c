#include "lib/policy/policy.h"

#include <stdio.h>
#include <strings.h>

#include "lib/base/memory.h"

static const Policy *const policies[] = {&recovery_policy, &fifo_policy};

const Policy *policy_find(const char *name, Error *error)
{
    char choices[128] = "";
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        if (strcasecmp(name, policies[i]->name) == 0) {
            return policies[i];
        }
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof(choices) - used, "%s%s", i > 0 ? ", " : "",
                 policies[i]->name);
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown policy '%s'; choose from %s", name, choices);
    return NULL;
}
