/* The statement of a project's allocation year. For each month it has the ledger's entries, the
 * usage of each member and the balance. It also lists manual charges, refunds and waivers. */
#pragma once

#include "daemon/reports/report.h"
#include "daemon/store/ledger.h"

typedef struct {
    EntryFilter entries; /* names the domain, the project and the year */
    char *domain_name;
    char *project_name;
    int64_t now;
} StatementQuery;

/* Takes a StatementQuery, and gives a GetStatementResponse. */
ReportFunction statement_build;
