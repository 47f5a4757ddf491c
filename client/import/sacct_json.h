/* Turns the output of sacct --json into rows of fields like those of sacct's table, for sacct.c.
 *
 * The output can be gigabytes long, so it is streamed, and only the needed members of each job
 * are parsed. The file may also hold several outputs, a list of jobs, or one job after another. */
#pragma once

#include "client/import/sacct_fields.h"
#include "client/import/text_file.h"

bool sacct_json_read(Lines *lines, SacctSink sink, Error *error);
