/* Prints what an import has to say about the lines of its file. */
#pragma once

#include "client/fsctl/session.h"
#include "client/import/past_runs.h"
#include "client/import/remarks.h"

/* On standard error. `kind` goes before each, and is "note: " or empty. */
void remarks_print(const char *path, const char *kind, const Remarks *remarks);

/* For qsort and bsearch. */
int remarks_compare_lines(const void *a, const void *b);

/* Prints the problems, and that nothing was imported. */
ExitStatus remarks_refuse(const char *path, const Remarks *problems);

/* Does nothing if there are none. */
void remarks_warn_of_bad_rows(const BadRows *rows);
