#include "client/fsctl/commands/remark_output.h"

#include "client/fsctl/output/display.h"

void remarks_print(const char *path, const char *kind, const RemarkList *remarks)
{
    for (size_t i = 0; i < remarks->count; i++) {
        Error line; /* error_set makes printable text of any path */
        error_set(&line, ERROR_NONE, "%s%s: line %d: %s", kind, path, remarks->items[i]->line,
                  remarks->items[i]->message);
        fprintf(stderr, "fsctl: %s\n", line.message);
    }
}

void remarks_warn_of_bad_rows(const BadRows *rows)
{
    if (rows->count > 0) {
        Error warning;
        error_set(&warning, ERROR_NONE, "skipped %s that cannot be read, from %s",
                  display_quantity(rows->count, "row").text, rows->first.message);
        print_warning(warning.message);
    }
}

void remarks_refuse(Session *session, const void *response, const char *path,
                    const RemarkList *problems)
{
    session_print_json(session, response);
    fflush(stdout);
    remarks_print(path, "", problems);
    fprintf(stderr, "fsctl: nothing was imported, because of %s\n",
            display_quantity((int64_t)problems->count, "problem").text);
    session->status = EXIT_REFUSED;
}
