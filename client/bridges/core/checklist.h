/* The output of a bridge's `check` command, and the checks that are the same for every resource
 * manager. A bridge adds its own findings with checklist_print, and ends with checklist_finish. No
 * check changes anything. */
#pragma once

#include "client/bridges/core/bridge.h"

typedef enum {
    VERDICT_FINE,
    VERDICT_ADVICE,
    VERDICT_CHANGE, /* the bridge cannot do its work until the operator makes this change */
} Verdict;

/* Empty when zeroed. */
typedef struct {
    int changes;
} Checklist;

void checklist_print(Checklist *checklist, Verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Checks that fairshared can be reached, that the cluster can be chosen, and that the bridge has
 * the rights it needs. The source must have read its layout. */
void checklist_check_daemon(Checklist *checklist, const BridgeOptions *options,
                            const Source *source);

/* Checks whether the state directory holds refused runs that are not billed yet. */
void checklist_check_unbilled(Checklist *checklist, const BridgeOptions *options);

/* Fails if any finding was VERDICT_CHANGE. */
bool checklist_finish(const Checklist *checklist, Error *error);
