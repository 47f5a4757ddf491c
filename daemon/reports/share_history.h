/* The report behind the charts of shares: the daily usage and the hourly fairshare values of the
 * children of one project, or of the top projects. */
#pragma once

#include "daemon/reports/report.h"
#include "lib/engine/analysis/standings.h"

/* A node as the engine has it now. */
typedef struct {
    int64_t id;
    char *name;
    bool is_project;
    bool is_wanted;    /* the caller may see it, and the search finds it */
    Standing standing; /* without its account or rank */
} Sibling;

typedef struct {
    int64_t domain;
    char *domain_name;
    char *time_zone;
    const char *policy;
    Calendar calendar;
    int64_t maximum;
    int64_t now;
    Day first_day;
    size_t day_count;

    int64_t parent; /* or 0 */
    char *parent_name;
    char **ancestors; /* of the parent, from the top */
    size_t ancestor_count;
    Sibling *siblings;
    size_t sibling_count;
    /* By node id: the position, from 1, of the sibling that is or contains the node. Else 0. */
    uint32_t *sibling_numbers;
    size_t node_count;
} ShareHistoryQuery;

/* Takes a ShareHistoryQuery, and gives a GetShareHistoryResponse. */
ReportFunction share_history_build;
