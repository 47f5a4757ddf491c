/* Splits a row that has the separator or a line break in its free text, which sacct does not
 * escape.
 *
 * Any column of free text may hold the surplus. A reading is possible if every other column gets
 * text of its own form. The row is read only if all possible readings agree on each field. */
#pragma once

#include "client/import/history/sacct_layout.h"

/* The line has at least as many fields as there are columns, and is cut up. Sets `found` for each
 * field that the layout has; for a step, perhaps only for its id. */
bool sacct_free_text_split(const SacctLayout *layout, char *line, char *found[SACCT_FIELD_COUNT],
                           Error *error);
