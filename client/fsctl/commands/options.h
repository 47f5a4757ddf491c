/* Parameters that several files of commands share. */
#pragma once

#include "client/fsctl/framework/command.h"

#define OPTION(...)                                                                                \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

#define DOMAIN_OPTION(path)                                                                        \
    OPTION("--domain NAME", VALUE_TEXT, path, QUALIFIER, "The domain, if not the default.")
#define CLUSTER_OPTION                                                                             \
    OPTION("--cluster NAME", VALUE_TEXT, "cluster", QUALIFIER,                                     \
           "If not the only one, or the one called default.")
#define JOB_ID(path, role)                                                                         \
    OPTION("ID", VALUE_TEXT, path, role, "The resource manager's id for the job.")
#define RESOURCE_OPTION(path, help) OPTION("--resource NAME=N", VALUE_AMOUNTS, path, OPTIONAL, help)
#define FEATURE_OPTION(path, help) OPTION("--feature F", VALUE_NAMES, path, OPTIONAL, help)
#define AMOUNT_OPTION                                                                              \
    OPTION("--core-hours N", VALUE_CORE_HOURS, "amount", REQUIRED,                                 \
           "The amount, such as 1500, 0.5, 500k or 12M.")
#define REASON_OPTION                                                                              \
    OPTION("--reason TEXT", VALUE_TEXT, "reason", OPTIONAL, "Why, for the record.")
#define YEAR_OPTION(help) OPTION("--year Y", VALUE_COUNT, "year", OPTIONAL, help)
#define DRY_RUN_OPTION                                                                             \
    OPTION("--dry-run", VALUE_NONE, "dry_run", OPTIONAL, "Only say what would be done.")
#define FROM_CLUSTER_OPTION                                                                        \
    OPTION("--from-cluster NAME", VALUE_PATH, "from_cluster", QUALIFIER,                           \
           "Which of Slurm's clusters to take, if the file has several.")
#define CSV_OPTION                                                                                 \
    OPTION("--csv", VALUE_NONE, "csv", OPTIONAL, "Print CSV, with amounts in core-hours.")
#define HTML_OPTION                                                                                \
    OPTION("--html FILE", VALUE_PATH, "html", OPTIONAL,                                            \
           "Also write a report with charts, as one HTML page.")
#define COVERED_PROJECT                                                                            \
    OPTION("PROJECT", VALUE_TEXT, "project", OPTIONAL,                                             \
           "Only the awards that cover this project or are beneath it.")
#define ENTRY_YEAR_OPTION                                                                          \
    YEAR_OPTION("The allocation year, named by the calendar year in which it begins; else that "   \
                "of the date.")
#define ENTRY_DATE_OPTION                                                                          \
    OPTION("--date DATE", VALUE_TEXT, "date", OPTIONAL,                                            \
           "When it takes effect; else now, or the first second of another year.")
