/* A project's year, month by month, from the ledger and the posted usage. */
#pragma once

#include "daemon/reports/report.h"
#include "daemon/store/ledger.h"

typedef struct {
    EntryFilter entries; /* names the domain, the project and the year */
    char domain_name[NAME_LENGTH_MAX + 1];
    char project_name[NAME_LENGTH_MAX + 1];
    int64_t now;
} StatementQuery;

/* Takes a StatementQuery, and gives a GetStatementResponse. */
ReportFunction statement_write;
