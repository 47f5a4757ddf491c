#include "lib/engine/model/closing_outcome.h"

const char *closing_outcome_name(ClosingOutcome outcome)
{
    static const char *const names[] = {
        [CLOSING_UNCHANGED] = "unchanged", [CLOSING_PENALIZED] = "penalized",
        [CLOSING_REWARDED] = "rewarded",   [CLOSING_WAIVED] = "waived",
        [CLOSING_EXEMPT] = "exempt",       [CLOSING_EXPIRED] = "expired",
    };
    return names[outcome];
}
