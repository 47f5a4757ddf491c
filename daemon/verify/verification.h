/* A verification under way, as its checks share it. */
#pragma once

#include <fairshare/v1/database.pb-c.h>

#include "daemon/verify/remembered.h"
#include "daemon/verify/sums.h"

typedef struct {
    Database *database;
    const Remembered *remembered;
    Sums sums;
    Arena *arena;
    Fairshare__V1__VerifyDatabaseResponse *response;
} Verification;

/* In the order in which they run. A failure to read stays with the database. */
typedef void Check(Verification *verification);
Check check_file, check_rows;         /* row_checks.c */
Check check_double_bills;             /* double_bills.c */
Check check_usage;                    /* usage_checks.c */
Check check_closings, check_balances; /* ledger_checks.c; they need the sums of check_usage */

/* Records a difference. `place` is a literal. */
void verification_note(Verification *verification, const char *place, const char *description);

/* Records something that is suspect, but may be right. */
void verification_warn(Verification *verification, const char *description);

/* Records one if the numbers differ, as "SUBJECT is FOUND, but SOURCE gives EXPECTED". */
typedef struct {
    const char *place;
    const char *source;
    int64_t expected;
    int64_t found;
} Comparison;

void verification_compare(Verification *verification, Comparison comparison, const char *subject,
                          ...) __attribute__((format(printf, 3, 4)));

/* Such as "physics/ada in domain 'default'". */
typedef struct {
    char text[4 * NAME_LENGTH_MAX];
} AccountName;

AccountName verification_name(const Verification *verification, int64_t domain, int64_t node);

/* NULL if the engine has no such domain. */
const Calendar *verification_calendar(const Verification *verification, int64_t domain);

/* The column `month` as a Month, and `day` as a Day. */
#define MONTH_NUMBER "(substr(month, 1, 4) * 12 + substr(month, 6, 2) - 1)"
#define DAY_NUMBER "(unixepoch(day) / 86400)"
