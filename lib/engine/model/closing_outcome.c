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

Closing closing_copy(const Closing *closing)
{
    Closing copy = *closing;
    memset(&copy.projects, 0, sizeof(copy.projects));
    for (size_t i = 0; i < closing->projects.count; i++) {
        ClosingProject project = closing->projects.items[i];
        project.explanation = memory_copy_text(project.explanation);
        ARRAY_PUSH(copy.projects, project);
    }
    memset(&copy.settings, 0, sizeof(copy.settings));
    for (size_t i = 0; i < closing->settings.count; i++) {
        ARRAY_PUSH(copy.settings, closing->settings.items[i]);
    }
    return copy;
}

void closing_free(Closing *closing)
{
    for (size_t i = 0; i < closing->projects.count; i++) {
        free(closing->projects.items[i].explanation);
    }
    ARRAY_FREE(closing->projects);
    ARRAY_FREE(closing->settings);
}

void closings_free(Closings *closings)
{
    for (size_t i = 0; i < closings->count; i++) {
        closing_free(&closings->items[i]);
    }
    ARRAY_FREE(*closings);
}
