/* How much each guest may have the daemon store in an hour. A write costs its request, which may go
 * in the audit log, and its reply, which is kept for a retry. */
#pragma once

#include <stddef.h>

#include "lib/common/amount.h"
#include "lib/common/error.h"

/* Empty when zeroed. */
typedef struct {
    int64_t hour;
    struct Spending *by_name;
} Quotas;

bool quota_check(Quotas *quotas, const char *name, int64_t time, Error *error);

/* Call only after quota_check. */
void quota_spend(Quotas *quotas, const char *name, size_t bytes);

void quotas_clear(Quotas *quotas);
