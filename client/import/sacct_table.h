/* Reads the rows of sacct's usual output. Several outputs may follow each other, each with its own
 * header. */
#pragma once

#include "client/import/sacct_fields.h"
#include "client/import/text_file.h"

/* `titles` are the columns of a file that has no header, separated by commas; or NULL. Fails if a
 * column that every run needs is not there. */
bool sacct_table_read(Lines *lines, const char *titles, SacctSink sink, Error *error);
