/* Reads what a project has used in the present allocation year, for a merge. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/project_merge.h"

/* One charge for each domain, lineage and month, dated at the end of that month or else now. The
 * caller frees the array and the lineages. */
ManualCharges year_usage_read(Database *database, const Engine *engine, const ShareNode *project,
                              const char *reason);
