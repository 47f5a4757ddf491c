/* Limits how many bytes each guest may make the daemon store in an hour. A guest is a caller who is
 * neither an administrator nor a resource manager.
 *
 * Call quota_check before a write, and quota_spend after it. A write costs the size of its request,
 * which may go in the audit log, and of its reply, which is kept for a retry. */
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
void quota_spend(Quotas *quotas, const char *name, size_t bytes);
void quotas_clear(Quotas *quotas);
