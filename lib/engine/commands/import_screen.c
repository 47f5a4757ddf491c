#include "lib/engine/commands/import_screen.h"

const char *import_skip_reason(ImportEffect effect)
{
    static const char *const reasons[] = {
        [IMPORTED_KNOWN] = PAST_RUN_IS_KNOWN,
        [IMPORTED_DIFFERENT] =
            "known, but billed otherwise; to bill it as this says, give --replace",
        [IMPORTED_CONFLICT] = ("at odds with a known run of its id; check the time zone and the "
                               "cluster, or give --replace"),
        [IMPORTED_REFUNDED] = "left as it was billed, because its refund would be wrong afterwards",
    };
    return reasons[effect];
}

/* An array task has two ids (JobID and JobIDRaw), and the record may lack one. Tasks differ in
 * little else, so a similar known task may be the same run or another task of the array. */
bool import_screen_needs_stored_tasks(const PastRun *run, const RunLocation *location,
                                      ImportEffect effect)
{
    return effect == IMPORTED_NEW && past_run_lacks_an_id(run) && location->membership != NULL &&
           location->partition != NULL;
}

const char *import_screen_check(ImportScreen *screen, const Engine *engine, const PastRun *run,
                                const RunLocation *location, ImportEffect effect,
                                bool has_stored_task)
{
    /* An archived run is no longer in the database, so it would look new. */
    if (import_skip_reason(effect) == NULL && run->start_time >= screen->archived.from &&
        run->start_time < screen->archived.until) {
        return "began in the time that has been archived";
    }
    if (!import_screen_needs_stored_tasks(run, location, effect)) {
        return NULL;
    }
    if (!screen->has_running_tasks.given) {
        screen->has_running_tasks = amount_given(run_import_has_running_tasks(engine));
    }
    if (has_stored_task ||
        (screen->has_running_tasks.value && run_import_is_running_task(run, location))) {
        return "perhaps an array task that is known by its other id; give both JobID and JobIDRaw";
    }
    return NULL;
}
