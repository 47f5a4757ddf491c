/* The lines of the Standard Workload Format. */
#pragma once

#include "client/import/past_runs.h"
#include "client/import/text_file.h"
#include "lib/common/units.h"

enum {
    SWF_ID = 0,
    SWF_SUBMIT_TIME = 1,
    SWF_WAIT_TIME = 2,
    SWF_RUN_TIME = 3,
    SWF_CORES = 4,
    SWF_TIME_LIMIT = 8,
    SWF_STATUS = 10,
    SWF_USER = 11,
    SWF_GROUP = 12,
    SWF_FIELD_COUNT = 18,
};

bool swf_is_comment(const char *line);

/* Sets `*value` if it is 0 and the comment has that label, as "; MaxProcs: 64" has. */
bool swf_read_label(const char *comment, const char *label, int64_t *value, Error *error);

/* Cuts up the line. */
bool swf_read_fields(char *line, int64_t fields[SWF_FIELD_COUNT], Error *error);

ShortText swf_user_name(const int64_t fields[SWF_FIELD_COUNT]);

/* The group's, or the user's where there is none. */
ShortText swf_project_name(const int64_t fields[SWF_FIELD_COUNT]);

/* Hands over each job as it really ran. `origin` is when the file's time 0 was, or 0 to go by its
 * UnixStartTime. Sets `*cores` to its MaxProcs, if it has that. */
bool swf_read_history(Lines *lines, int64_t origin, RunSink sink, int64_t *cores, Error *error);
