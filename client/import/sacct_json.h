/* Reads the output of sacct --json, one job at a time, as rows like those of its table.
 *
 * It may also be several outputs, a list of jobs, or one job after another. */
#pragma once

#include "client/import/sacct_fields.h"
#include "client/import/text_file.h"

bool sacct_json_read(Lines *lines, SacctSink sink, Error *error);
