/* What a month's closing does to a project. */
#pragma once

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
