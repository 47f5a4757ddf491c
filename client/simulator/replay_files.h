/* What a replay or a comparison is given: its files, and what was read from them. */
#pragma once

#include "client/simulator/scheduler.h"

typedef struct {
    const char *trace_path; /* each of the three is NULL unless given */
    const char *site_path;
    const char *values_path;
    OptionalAmount cores;
    Overrides settings; /* from --set */

    Trace trace;
    SiteFile site_file;
} ReplayInput;

/* It borrows from the input, and has no months yet. */
ReplaySite replay_input_site(const ReplayInput *input);

void replay_input_free(ReplayInput *input);

/* Whether it could be written, and is none of the inputs. For use before a replay, which may be
 * long; it empties no file that is there. */
bool jobs_file_check(const char *path, const ReplayInput *input, Error *error);

bool jobs_file_write(const char *path, const Trace *trace, Error *error);
