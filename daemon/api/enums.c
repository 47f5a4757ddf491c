/* The engine's enums have the same numbers as the API's, so a conversion is a cast. This file has
 * the compiler check that, with a switch for each enum. A value that only one side has fails the
 * switch, and a number that differs fails an assertion. The functions are never called.
 *
 * The build writes the CASES_OF macros from the .proto files: see cmake/enum_cases.cmake. */
#include <enum_cases.h>
#include <fairshare/v1/service.pb-c.h>

#include "lib/common/error.h"
#include "lib/engine/analysis/blocks.h"
#include "lib/engine/analysis/explanation.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/model/allocation.h"
#include "lib/engine/model/job.h"
#include "lib/engine/model/run.h"
#include "lib/engine/plan/plan.h"
#include "proto/codec/roles.h"

#define CHECK_ENUM(Type, cases)                                                                    \
    __attribute__((unused)) static void check_##Type(Type value)                                   \
    {                                                                                              \
        switch (value) {                                                                           \
            cases                                                                                  \
        }                                                                                          \
    }

#define NOT_IN_API(ours)                                                                           \
    case ours:                                                                                     \
        break;

#define SAME(ours, number)                                                                         \
    case ours: {                                                                                   \
        _Static_assert((int)(ours) == (int)(number), #ours " differs from the API");               \
        break;                                                                                     \
    }

/* The kinds of event count from the first field of JobEvent's oneof. */
#define SAME_EVENT(name)                                                                           \
    SAME(EVENT_##name,                                                                             \
         FAIRSHARE__V1__JOB_EVENT__KIND_##name - FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT)

/* clang-format off */
/* NOLINTBEGIN(bugprone-branch-clone) */
CHECK_ENUM(Action, CASES_OF_ACTION(ACTION) NOT_IN_API(ACTION_NONE))
CHECK_ENUM(AuthMethod, CASES_OF_PROOF(AUTH) NOT_IN_API(AUTH_NONE) NOT_IN_API(AUTH_COUNT))
CHECK_ENUM(BlockKind, CASES_OF_BLOCK_KIND(BLOCK))
CHECK_ENUM(ClosingOutcome, CASES_OF_CLOSING_OUTCOME(CLOSING))
CHECK_ENUM(EntryKind, CASES_OF_ENTRY_KIND(ENTRY))
CHECK_ENUM(ErrorCode, CASES_OF_CODE(ERROR) NOT_IN_API(ERROR_NONE))
CHECK_ENUM(JobState, CASES_OF_JOB_STATE(JOB))
CHECK_ENUM(NodeState, CASES_OF_NODE_STATE(NODE))
CHECK_ENUM(OrderKey, CASES_OF_ORDER_KEY(KEY) NOT_IN_API(KEY_NONE) NOT_IN_API(KEY_COUNT))
CHECK_ENUM(Outcome, CASES_OF_OUTCOME(OUTCOME) NOT_IN_API(OUTCOME_NONE) NOT_IN_API(OUTCOME_MERGED))
CHECK_ENUM(Reason, CASES_OF_REASON(REASON) NOT_IN_API(REASON_NONE))
CHECK_ENUM(Role, CASES_OF_ROLE(ROLE) NOT_IN_API(ROLE_NONE) NOT_IN_API(ROLE_COUNT))
CHECK_ENUM(EventKind, SAME_EVENT(SUBMIT) SAME_EVENT(START) SAME_EVENT(FINISH) SAME_EVENT(CANCEL)
                      SAME_EVENT(HOLD) SAME_EVENT(RELEASE) SAME_EVENT(SUSPEND) SAME_EVENT(RESUME)
                      SAME_EVENT(REQUEUE) SAME_EVENT(CHANGE))
/* NOLINTEND(bugprone-branch-clone) */
/* clang-format on */
