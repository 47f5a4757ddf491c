/* What operators did by hand to a project in one year, outside the ledger: manual charges, their
 * reversals, refunds and waivers. */
#pragma once

#include <fairshare/v1/reports.pb-c.h>

#include "daemon/store/ledger.h"

/* `subject` names the domain, the project and the year. In the order done. */
Fairshare__V1__Intervention **interventions_read(Database *database, const EntryFilter *subject,
                                                 Arena *arena, size_t *count);
