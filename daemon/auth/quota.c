#include "daemon/auth/quota.h"

#include <uthash.h>

#include "lib/common/memory.h"
#include "lib/common/units.h"

enum {
    QUOTA_MIB = 8,
    ROW_OVERHEAD = 200,
};

typedef struct Spending {
    size_t bytes;
    UT_hash_handle hh;
    char name[];
} Spending;

static Spending *find_spending(const Quotas *quotas, const char *name)
{
    Spending *spending = NULL;
    HASH_FIND_STR(quotas->by_name, name, spending);
    return spending;
}

bool quota_check(Quotas *quotas, const char *name, int64_t time, Error *error)
{
    if (time / SECONDS_PER_HOUR != quotas->hour) {
        quotas_clear(quotas);
        quotas->hour = time / SECONDS_PER_HOUR;
    }
    const Spending *spending = find_spending(quotas, name);
    return spending == NULL || spending->bytes < (size_t)QUOTA_MIB << 20 ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                "%s has made this hour's %d MiB of changes; try again from %s", name, QUOTA_MIB,
                units_format_time((quotas->hour + 1) * SECONDS_PER_HOUR).text);
}

void quota_spend(Quotas *quotas, const char *name, size_t bytes)
{
    Spending *spending = find_spending(quotas, name);
    if (spending == NULL) {
        size_t size = strlen(name) + 1;
        spending = memory_new(1, sizeof(*spending) + size);
        memcpy(spending->name, name, size);
        HASH_ADD_STR(quotas->by_name, name, spending);
    }
    spending->bytes += ROW_OVERHEAD + bytes;
}

void quotas_clear(Quotas *quotas)
{
    Spending *spending = quotas->by_name;
    HASH_CLEAR(hh, quotas->by_name);
    while (spending != NULL) {
        Spending *next = spending->hh.next;
        free(spending);
        spending = next;
    }
}
