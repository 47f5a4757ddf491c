#include "lib/engine/model/resources.h"

#include <inttypes.h>

#include "lib/common/units.h"

const char *resource_name(Resource resource)
{
    static const char *const names[RESOURCE_COUNT] = {"cores", "GPUs", "memory", "nodes"};
    return names[resource];
}

ShortText resource_describe(Resource resource, int64_t amount)
{
    if (resource == RESOURCE_MEMORY) {
        return units_format("%s of memory", units_format_memory(amount).text);
    }
    const char *plural = resource_name(resource);
    return units_format("%" PRId64 " %.*s", amount, (int)strlen(plural) - (amount == 1), plural);
}

bool resources_edit(Resources *resources, const OptionalAmount edit[RESOURCE_COUNT], Error *error)
{
    for (Resource i = RESOURCE_CORES; i < RESOURCE_COUNT; i++) {
        int64_t amount = amount_or(edit[i], resources->of[i]);
        int64_t least = i == RESOURCE_CORES ? 1 : 0;
        if (amount < least || amount > RESOURCE_MAX) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "%s must be from %" PRId64 " to 10^12%s, not %" PRId64, resource_name(i),
                        least, i == RESOURCE_MEMORY ? " MiB" : "", amount);
        }
        resources->of[i] = amount;
    }
    return true;
}
