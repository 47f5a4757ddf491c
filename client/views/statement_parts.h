/* The tables and sentences of a statement, for the terminal and for its HTML report. */
#pragma once

#include <fairshare/v1/reports.pb-c.h>

#include "client/output/paragraph.h"
#include "client/output/table.h"

typedef Fairshare__V1__GetStatementResponse Statement;
typedef Fairshare__V1__StatementMonth StatementMonth;
typedef Fairshare__V1__Intervention Intervention;

/* The caller frees what these three return. */
TextBuffer statement_title(const Statement *statement);
Table statement_months_table(const Statement *statement);
Table statement_members_table(const Statement *statement);

/* For a month whose usage is negative. */
void paragraph_add_negative_usage(TextBuffer *text, const StatementMonth *month);

/* Both leave out the day. */
void paragraph_add_entry(TextBuffer *text, const Fairshare__V1__Entry *entry);
void paragraph_add_intervention(TextBuffer *text, const Intervention *deed);
