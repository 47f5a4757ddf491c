/* Splits the table that sacct prints into rows of fields, for sacct.c.
 *
 * The header gives the layout: fields with a separator (sacct -P or -p), or of fixed width.
 * Several outputs may follow each other, each with its own header. sacct does not escape free
 * text such as a job's name, so a row may have extra separators or run over several lines. Such
 * a row is read if its fields can be found beyond doubt. */
#pragma once

#include "client/import/sacct_fields.h"
#include "client/import/text_file.h"

/* `titles` names the columns of a file that has no header, separated by commas; or is NULL.
 * Fails if the file lacks a column that every run needs. */
bool sacct_table_read(Lines *lines, const char *titles, SacctSink sink, Error *error);
