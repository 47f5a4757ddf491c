/* Prints the remarks on an input file, which are its problems and notes, on standard error. */
#pragma once

#include "client/fsctl/framework/session.h"
#include "client/import/past_runs.h"
#include "client/import/remarks.h"

/* `kind` goes before each line. It is "note: ", or "" for problems. */
void remarks_print(const char *path, const char *kind, const RemarkList *remarks);

/* Prints the problems, says that nothing was imported, and sets the exit status. With --json it
 * first prints `response`, which lists the same problems. */
void remarks_refuse(Session *session, const void *response, const char *path,
                    const RemarkList *problems);

/* Warns of the rows that were skipped as unreadable, if there are any. */
void remarks_warn_of_bad_rows(const BadRows *rows);
