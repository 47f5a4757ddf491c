/* Reads the Standard Workload Format of the Parallel Workloads Archive.
 *
 * swf_read_history reads a whole file for an import, with each job as it really ran. A replay has
 * other rules for the same lines. It calls swf_read_label for each comment line, and
 * swf_read_fields for any other line. */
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

/* Reads a comment such as "; MaxProcs: 64" into `*value`. Does nothing if the comment has another
 * label, or if `*value` is not 0. */
bool swf_read_label(const char *comment, const char *label, int64_t *value, Error *error);

/* Modifies the line. */
bool swf_read_fields(char *line, int64_t fields[SWF_FIELD_COUNT], Error *error);

ShortText swf_user_name(const int64_t fields[SWF_FIELD_COUNT]);

/* The name of the job's group, or of its user if it has no group. */
ShortText swf_project_name(const int64_t fields[SWF_FIELD_COUNT]);

/* Hands each job to the sink. `origin` is the real time of the file's second 0, or 0 to use the
 * file's UnixStartTime. Sets `*cores` to the file's MaxProcs, if it has one. */
bool swf_read_history(Lines *lines, int64_t origin, RunSink sink, int64_t *cores, Error *error);
