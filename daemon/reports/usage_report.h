/* Usage over a period of whole days. Whole months come from their sums, and only the days at the
 * two ends from theirs, so the cost follows the number of memberships and not of jobs. */
#pragma once

#include "daemon/identity/visibility.h"
#include "daemon/reports/report.h"

enum {
    GROUPING_COUNT = FAIRSHARE__V1__GROUPING__GROUPING_MONTH + 1
};

/* Entities are given by id. 0, or empty text, lets everything pass. */
typedef struct {
    int64_t domain;
    char domain_name[NAME_LENGTH_MAX + 1];
    Calendar calendar;
    Day first_day;
    Day last_day;
    bool groups_by[GROUPING_COUNT];
    int64_t project;
    char user[NAME_LENGTH_MAX + 1];
    int64_t partition;
    Visibility visibility;
    int64_t now;
} UsageQuery;

/* Takes a UsageQuery, and gives a GetReportResponse. */
ReportFunction usage_report_write;
