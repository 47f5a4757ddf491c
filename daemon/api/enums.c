/* The engine's enums have the same numbers as the API's, so a conversion is a cast. This file has
 * the compiler check that: a number that differs fails an assertion, and a new value that is not
 * listed here fails its switch. The functions are never called. proto/codec/roles.c checks the
 * roles. */
#include <fairshare/v1/service.pb-c.h>

#include "lib/common/error.h"
#include "lib/engine/analysis/blocks.h"
#include "lib/engine/analysis/explanation.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/model/allocation.h"
#include "lib/engine/model/job.h"
#include "lib/engine/model/run.h"
#include "lib/engine/plan/plan.h"

#define SAME_NUMBER(ours, number)                                                                  \
    case ours: {                                                                                   \
        _Static_assert((int)(ours) == (int)(number), #ours " differs from the API");               \
        break;                                                                                     \
    }
#define SAME(ours, type, name) SAME_NUMBER(ours, FAIRSHARE__V1__##type##__##type##_##name)

/* The kinds of event count from the first field of JobEvent's oneof. */
#define SAME_EVENT(name)                                                                           \
    SAME_NUMBER(EVENT_##name,                                                                      \
                FAIRSHARE__V1__JOB_EVENT__KIND_##name - FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT)

#define NEVER_CALLED __attribute__((unused)) static void

/* NOLINTBEGIN(bugprone-branch-clone) */

NEVER_CALLED check_jobs(JobState state, Outcome outcome, EventKind event)
{
    switch (state) {
        SAME(JOB_PENDING, JOB_STATE, PENDING)
        SAME(JOB_RUNNING, JOB_STATE, RUNNING)
        SAME(JOB_SUSPENDED, JOB_STATE, SUSPENDED)
        SAME(JOB_FINISHED, JOB_STATE, FINISHED)
        SAME(JOB_CANCELLED, JOB_STATE, CANCELLED)
        SAME(JOB_LOST, JOB_STATE, LOST)
        SAME(JOB_REQUEUED, JOB_STATE, REQUEUED)
    }
    switch (outcome) {
        SAME(OUTCOME_FINISHED, OUTCOME, FINISHED)
        SAME(OUTCOME_CANCELLED, OUTCOME, CANCELLED)
        SAME(OUTCOME_REQUEUED, OUTCOME, REQUEUED)
        SAME(OUTCOME_LOST, OUTCOME, LOST)
    case OUTCOME_NONE:
    case OUTCOME_MERGED:
        break;
    }
    switch (event) {
        SAME_EVENT(SUBMIT)
        SAME_EVENT(START)
        SAME_EVENT(FINISH)
        SAME_EVENT(CANCEL)
        SAME_EVENT(HOLD)
        SAME_EVENT(RELEASE)
        SAME_EVENT(SUSPEND)
        SAME_EVENT(RESUME)
        SAME_EVENT(REQUEUE)
        SAME_EVENT(CHANGE)
    }
}

NEVER_CALLED check_plans(Action action, Reason reason)
{
    switch (action) {
        SAME(ACTION_START, ACTION, START)
        SAME(ACTION_BACKFILL, ACTION, BACKFILL)
        SAME(ACTION_RESERVED, ACTION, RESERVED)
        SAME(ACTION_WAITING, ACTION, WAITING)
        SAME(ACTION_BLOCKED, ACTION, BLOCKED)
    case ACTION_NONE:
        break;
    }
    switch (reason) {
        SAME(REASON_HELD, REASON, HELD)
        SAME(REASON_NOT_BEFORE, REASON, NOT_BEFORE)
        SAME(REASON_TIME_LIMIT, REASON, TIME_LIMIT)
        SAME(REASON_TOO_LARGE, REASON, TOO_LARGE)
        SAME(REASON_UNAVAILABLE, REASON, UNAVAILABLE)
        SAME(REASON_RESOURCES, REASON, RESOURCES)
        SAME(REASON_RESERVATION, REASON, RESERVATION)
        SAME(REASON_BACKFILL_OFF, REASON, BACKFILL_OFF)
        SAME(REASON_EXHAUSTED, REASON, EXHAUSTED)
        SAME(REASON_LIMIT, REASON, LIMIT)
        SAME(REASON_SUSPENDED, REASON, SUSPENDED)
        SAME(REASON_PROJECT_NOT_STARTED, REASON, PROJECT_NOT_STARTED)
        SAME(REASON_PROJECT_ENDED, REASON, PROJECT_ENDED)
        SAME(REASON_BOOKING, REASON, BOOKING)
    case REASON_NONE:
        break;
    }
}

NEVER_CALLED check_analysis(OrderKey key, BlockKind block)
{
    switch (key) {
        SAME(KEY_EXPEDITED, ORDER_KEY, EXPEDITED)
        SAME(KEY_LENGTH, ORDER_KEY, LENGTH)
        SAME(KEY_ALLOCATION, ORDER_KEY, ALLOCATION)
        SAME(KEY_TIER, ORDER_KEY, TIER)
        SAME(KEY_MAX_WAIT, ORDER_KEY, MAX_WAIT)
        SAME(KEY_VALUE, ORDER_KEY, VALUE)
        SAME(KEY_SHARE, ORDER_KEY, SHARE)
        SAME(KEY_NET_LOST_VALUE, ORDER_KEY, NET_LOST_VALUE)
        SAME(KEY_PRIORITY, ORDER_KEY, PRIORITY)
        SAME(KEY_SUBMISSION, ORDER_KEY, SUBMISSION)
        SAME(KEY_NO_SHARES, ORDER_KEY, NO_SHARES)
    case KEY_NONE:
    case KEY_COUNT:
        break;
    }
    switch (block) {
        SAME(BLOCK_RUNNING, BLOCK_KIND, RUNNING)
        SAME(BLOCK_BACKFILLED, BLOCK_KIND, BACKFILLED)
        SAME(BLOCK_RESERVED, BLOCK_KIND, RESERVED)
        SAME(BLOCK_BOOKING, BLOCK_KIND, BOOKING)
    }
}

NEVER_CALLED check_ledger(EntryKind entry, ClosingOutcome closing)
{
    switch (entry) {
        SAME(ENTRY_AWARD, ENTRY_KIND, AWARD)
        SAME(ENTRY_SUPPLEMENT, ENTRY_KIND, SUPPLEMENT)
        SAME(ENTRY_WITHDRAWAL, ENTRY_KIND, WITHDRAWAL)
        SAME(ENTRY_TRANSFER_OUT, ENTRY_KIND, TRANSFER_OUT)
        SAME(ENTRY_TRANSFER_IN, ENTRY_KIND, TRANSFER_IN)
        SAME(ENTRY_REWARD, ENTRY_KIND, REWARD)
        SAME(ENTRY_PENALTY, ENTRY_KIND, PENALTY)
        SAME(ENTRY_EXPIRY, ENTRY_KIND, EXPIRY)
        SAME(ENTRY_REVERSAL, ENTRY_KIND, REVERSAL)
    }
    switch (closing) {
        SAME(CLOSING_UNCHANGED, CLOSING_OUTCOME, UNCHANGED)
        SAME(CLOSING_PENALIZED, CLOSING_OUTCOME, PENALIZED)
        SAME(CLOSING_REWARDED, CLOSING_OUTCOME, REWARDED)
        SAME(CLOSING_WAIVED, CLOSING_OUTCOME, WAIVED)
        SAME(CLOSING_EXEMPT, CLOSING_OUTCOME, EXEMPT)
        SAME(CLOSING_EXPIRED, CLOSING_OUTCOME, EXPIRED)
    }
}

NEVER_CALLED check_errors(ErrorCode code)
{
    switch (code) {
        SAME(ERROR_INVALID_ARGUMENT, CODE, INVALID_ARGUMENT)
        SAME(ERROR_NOT_FOUND, CODE, NOT_FOUND)
        SAME(ERROR_ALREADY_EXISTS, CODE, ALREADY_EXISTS)
        SAME(ERROR_PERMISSION_DENIED, CODE, PERMISSION_DENIED)
        SAME(ERROR_RESOURCE_EXHAUSTED, CODE, RESOURCE_EXHAUSTED)
        SAME(ERROR_FAILED_PRECONDITION, CODE, FAILED_PRECONDITION)
        SAME(ERROR_UNIMPLEMENTED, CODE, UNIMPLEMENTED)
        SAME(ERROR_INTERNAL, CODE, INTERNAL)
        SAME(ERROR_UNAVAILABLE, CODE, UNAVAILABLE)
        SAME(ERROR_UNAUTHENTICATED, CODE, UNAUTHENTICATED)
    case ERROR_NONE:
        break;
    }
}

/* NOLINTEND(bugprone-branch-clone) */
