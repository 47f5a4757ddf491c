/* Prints, on standard error, the notes and problems that were found in the rows of an input
 * file. */
#pragma once

#include "client/fsctl/framework/session.h"
#include "client/import/past_runs.h"
#include "client/import/remarks.h"

/* `kind` goes before each line. It is "note: ", or "" for problems. */
void row_problems_print(const char *path, const char *kind, const Remarks *remarks);

/* Orders by line number, for qsort and bsearch. */
int row_problems_compare_lines(const void *a, const void *b);

/* Prints the problems, says that nothing was imported, and returns EXIT_REFUSED. */
ExitStatus row_problems_refuse(const char *path, const Remarks *problems);

/* Warns of the rows that were skipped as unreadable, if there are any. */
void row_problems_warn_of_skipped(const BadRows *rows);
