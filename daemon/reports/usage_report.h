/* The report of usage over a period of whole days. Whole months are read from monthly_usage, and
 * only the days at the two ends from daily_usage. So the cost follows the number of memberships and
 * not of jobs. */
#pragma once

#include "daemon/identity/visibility.h"
#include "daemon/reports/report.h"

enum {
    GROUPING_COUNT = FAIRSHARE__V1__GROUPING__GROUPING_MONTH + 1
};

/* Entities are given by id. A filter that is 0 or empty matches everything. */
typedef struct {
    int64_t domain;
    char *domain_name;
    Calendar calendar;
    Day first_day;
    Day last_day;
    bool groups_by[GROUPING_COUNT];
    bool with_resources;
    int64_t project;
    const char *user;
    int64_t partition;
    Visibility visibility;
    int64_t now;
} UsageQuery;

/* Takes a UsageQuery, and gives a GetReportResponse. */
ReportFunction usage_report_build;
