/* The record of a closing: what the end of one month did to the allocations of one domain.
 *
 * ledger/closing.h has the rule. All amounts are in core-seconds. */
#pragma once

#include "lib/common/text.h"
#include "lib/engine/model/share_node.h"

/* The numbers are those of fairshare.v1.ClosingOutcome. */
typedef enum {
    CLOSING_UNCHANGED = 1,
    CLOSING_PENALIZED,
    CLOSING_REWARDED,
    CLOSING_WAIVED,
    CLOSING_EXEMPT,
    CLOSING_EXPIRED,
} ClosingOutcome;

/* The word for an outcome in output and in the database. */
const char *closing_outcome_name(ClosingOutcome outcome);

#define CLOSING_NO_BOUND INT64_C(-1)

typedef struct {
    Account *account;
    size_t sheet_position; /* the project's, in the worksheet that the closing was worked out on */
    ClosingOutcome outcome;
    int64_t before; /* the balance at the month's end */
    int64_t after;  /* the balance after the penalty, reward or expiry */
    int64_t usage;  /* in the month */
    int64_t year_usage;
    int64_t grants;           /* in the year so far */
    int64_t ceiling;          /* the most that the project may keep, or CLOSING_NO_BOUND */
    int64_t reward_threshold; /* the least usage that earns a reward, or CLOSING_NO_BOUND */
    char *explanation;        /* owned; NULL in a forecast */
} ClosingProject;

typedef struct {
    const Domain *domain;
    Month month;
    int month_of_year; /* from 1 */
    int64_t pool;
    int64_t carried;                /* the part of the pool that goes on to the next month */
    int64_t carried_in;             /* the part that came from the month before */
    int64_t released;               /* from the reserve into the pool */
    int64_t unreleased;             /* what is left of the reserve */
    ARRAY(ClosingProject) projects; /* by name */

    /* A forecast leaves the rest zero. The text is borrowed until the next command. */
    bool is_forced; /* a cluster with running jobs had not reported since the month ended */
    int64_t closing_time;
    const char *author;
    int64_t last_entry;          /* the id of the ledger's last entry afterwards */
    ARRAY(SettingEdit) settings; /* those that bear on closings, as they were in force */
} Closing;

typedef ARRAY(Closing) Closings;

/* Release the copy with closing_free. */
Closing closing_copy(const Closing *closing);
void closing_free(Closing *closing);

/* Frees the list and each closing in it. */
void closings_free(Closings *closings);
