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
#include "lib/engine/queue/limit_check.h"

#define SAME_NUMBER(ours, number)                                                                  \
    case ours: {                                                                                   \
        _Static_assert((int)(ours) == (int)(number), #ours " differs from the API");               \
        break;                                                                                     \
    }
#define SAME(ours, theirs) SAME_NUMBER(ours, FAIRSHARE__V1__##theirs)

/* The kinds of event count from the first field of JobEvent's oneof. */
#define SAME_EVENT(name)                                                                           \
    SAME_NUMBER(EVENT_##name,                                                                      \
                FAIRSHARE__V1__JOB_EVENT__KIND_##name - FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT)

#define NEVER_CALLED __attribute__((unused)) static void

/* NOLINTBEGIN(bugprone-branch-clone) */

NEVER_CALLED check_jobs(JobState state, Outcome outcome, EventKind event)
{
    switch (state) {
        SAME(JOB_PENDING, JOB_STATE__JOB_STATE_PENDING)
        SAME(JOB_RUNNING, JOB_STATE__JOB_STATE_RUNNING)
        SAME(JOB_SUSPENDED, JOB_STATE__JOB_STATE_SUSPENDED)
        SAME(JOB_FINISHED, JOB_STATE__JOB_STATE_FINISHED)
        SAME(JOB_CANCELLED, JOB_STATE__JOB_STATE_CANCELLED)
        SAME(JOB_LOST, JOB_STATE__JOB_STATE_LOST)
        SAME(JOB_REQUEUED, JOB_STATE__JOB_STATE_REQUEUED)
    }
    switch (outcome) {
        SAME(OUTCOME_FINISHED, OUTCOME__OUTCOME_FINISHED)
        SAME(OUTCOME_CANCELLED, OUTCOME__OUTCOME_CANCELLED)
        SAME(OUTCOME_REQUEUED, OUTCOME__OUTCOME_REQUEUED)
        SAME(OUTCOME_LOST, OUTCOME__OUTCOME_LOST)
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
        SAME(ACTION_START, ACTION__ACTION_START)
        SAME(ACTION_BACKFILL, ACTION__ACTION_BACKFILL)
        SAME(ACTION_RESERVED, ACTION__ACTION_RESERVED)
        SAME(ACTION_WAITING, ACTION__ACTION_WAITING)
        SAME(ACTION_BLOCKED, ACTION__ACTION_BLOCKED)
    case ACTION_NONE:
        break;
    }
    switch (reason) {
        SAME(REASON_HELD, REASON__REASON_HELD)
        SAME(REASON_NOT_BEFORE, REASON__REASON_NOT_BEFORE)
        SAME(REASON_TIME_LIMIT, REASON__REASON_TIME_LIMIT)
        SAME(REASON_TOO_LARGE, REASON__REASON_TOO_LARGE)
        SAME(REASON_UNAVAILABLE, REASON__REASON_UNAVAILABLE)
        SAME(REASON_RESOURCES, REASON__REASON_RESOURCES)
        SAME(REASON_RESERVATION, REASON__REASON_RESERVATION)
        SAME(REASON_BACKFILL_OFF, REASON__REASON_BACKFILL_OFF)
        SAME(REASON_EXHAUSTED, REASON__REASON_EXHAUSTED)
        SAME(REASON_LIMIT, REASON__REASON_LIMIT)
        SAME(REASON_SUSPENDED, REASON__REASON_SUSPENDED)
        SAME(REASON_PROJECT_NOT_STARTED, REASON__REASON_PROJECT_NOT_STARTED)
        SAME(REASON_PROJECT_ENDED, REASON__REASON_PROJECT_ENDED)
        SAME(REASON_BOOKING, REASON__REASON_BOOKING)
    case REASON_NONE:
        break;
    }
}

NEVER_CALLED check_analysis(OrderKey key, BlockKind block)
{
    switch (key) {
        SAME(KEY_EXPEDITED, ORDER_KEY__ORDER_KEY_EXPEDITED)
        SAME(KEY_LENGTH, ORDER_KEY__ORDER_KEY_LENGTH)
        SAME(KEY_ALLOCATION, ORDER_KEY__ORDER_KEY_ALLOCATION)
        SAME(KEY_TIER, ORDER_KEY__ORDER_KEY_TIER)
        SAME(KEY_MAX_WAIT, ORDER_KEY__ORDER_KEY_MAX_WAIT)
        SAME(KEY_VALUE, ORDER_KEY__ORDER_KEY_VALUE)
        SAME(KEY_SHARE, ORDER_KEY__ORDER_KEY_SHARE)
        SAME(KEY_NET_LOST_VALUE, ORDER_KEY__ORDER_KEY_NET_LOST_VALUE)
        SAME(KEY_PRIORITY, ORDER_KEY__ORDER_KEY_PRIORITY)
        SAME(KEY_SUBMISSION, ORDER_KEY__ORDER_KEY_SUBMISSION)
        SAME(KEY_NO_SHARES, ORDER_KEY__ORDER_KEY_NO_SHARES)
    case KEY_NONE:
    case KEY_COUNT:
        break;
    }
    switch (block) {
        SAME(BLOCK_RUNNING, BLOCK_KIND__BLOCK_KIND_RUNNING)
        SAME(BLOCK_BACKFILLED, BLOCK_KIND__BLOCK_KIND_BACKFILLED)
        SAME(BLOCK_RESERVED, BLOCK_KIND__BLOCK_KIND_RESERVED)
        SAME(BLOCK_BOOKING, BLOCK_KIND__BLOCK_KIND_BOOKING)
    }
}

NEVER_CALLED check_ledger(EntryKind entry, ClosingOutcome closing)
{
    switch (entry) {
        SAME(ENTRY_AWARD, ENTRY_KIND__ENTRY_KIND_AWARD)
        SAME(ENTRY_SUPPLEMENT, ENTRY_KIND__ENTRY_KIND_SUPPLEMENT)
        SAME(ENTRY_WITHDRAWAL, ENTRY_KIND__ENTRY_KIND_WITHDRAWAL)
        SAME(ENTRY_TRANSFER_OUT, ENTRY_KIND__ENTRY_KIND_TRANSFER_OUT)
        SAME(ENTRY_TRANSFER_IN, ENTRY_KIND__ENTRY_KIND_TRANSFER_IN)
        SAME(ENTRY_REWARD, ENTRY_KIND__ENTRY_KIND_REWARD)
        SAME(ENTRY_PENALTY, ENTRY_KIND__ENTRY_KIND_PENALTY)
        SAME(ENTRY_EXPIRY, ENTRY_KIND__ENTRY_KIND_EXPIRY)
        SAME(ENTRY_REVERSAL, ENTRY_KIND__ENTRY_KIND_REVERSAL)
    }
    switch (closing) {
        SAME(CLOSING_UNCHANGED, CLOSING_OUTCOME__CLOSING_OUTCOME_UNCHANGED)
        SAME(CLOSING_PENALIZED, CLOSING_OUTCOME__CLOSING_OUTCOME_PENALIZED)
        SAME(CLOSING_REWARDED, CLOSING_OUTCOME__CLOSING_OUTCOME_REWARDED)
        SAME(CLOSING_WAIVED, CLOSING_OUTCOME__CLOSING_OUTCOME_WAIVED)
        SAME(CLOSING_EXEMPT, CLOSING_OUTCOME__CLOSING_OUTCOME_EXEMPT)
        SAME(CLOSING_EXPIRED, CLOSING_OUTCOME__CLOSING_OUTCOME_EXPIRED)
    }
}

NEVER_CALLED check_errors(ErrorCode code)
{
    switch (code) {
        SAME(ERROR_INVALID_ARGUMENT, CODE__CODE_INVALID_ARGUMENT)
        SAME(ERROR_NOT_FOUND, CODE__CODE_NOT_FOUND)
        SAME(ERROR_ALREADY_EXISTS, CODE__CODE_ALREADY_EXISTS)
        SAME(ERROR_PERMISSION_DENIED, CODE__CODE_PERMISSION_DENIED)
        SAME(ERROR_RESOURCE_EXHAUSTED, CODE__CODE_RESOURCE_EXHAUSTED)
        SAME(ERROR_FAILED_PRECONDITION, CODE__CODE_FAILED_PRECONDITION)
        SAME(ERROR_UNIMPLEMENTED, CODE__CODE_UNIMPLEMENTED)
        SAME(ERROR_INTERNAL, CODE__CODE_INTERNAL)
        SAME(ERROR_UNAVAILABLE, CODE__CODE_UNAVAILABLE)
        SAME(ERROR_UNAUTHENTICATED, CODE__CODE_UNAUTHENTICATED)
    case ERROR_NONE:
        break;
    }
}

/* NOLINTEND(bugprone-branch-clone) */
