/* Prints the remarks on an input file, which are its problems and notes, on standard error. */
#pragma once

#include "client/fsctl/framework/session.h"
#include "client/import/past_runs.h"
#include "client/import/remarks.h"

/* `kind` goes before each line. It is "note: ", or "" for problems. */
void remarks_print(const char *path, const char *kind, const Remarks *remarks);

/* Orders by line number, for qsort and bsearch. */
int remarks_compare_lines(const void *a, const void *b);

/* Prints the problems, says that nothing was imported, and returns EXIT_REFUSED. */
ExitStatus remarks_refuse(const char *path, const Remarks *problems);

/* Warns of the rows that were skipped as unreadable, if there are any. */
void remarks_warn_of_bad_rows(const BadRows *rows);
