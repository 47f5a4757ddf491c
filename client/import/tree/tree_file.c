#include "client/import/tree/tree_file.h"

#include <stdarg.h>
#include <stdio.h>

#include "client/import/tree/sacctmgr_dump.h"
#include "client/import/tree/tree_table.h"
#include "client/sheets/sheet.h"
#include "client/sheets/text_file.h"
#include "lib/common/units.h"
#include "proto/codec/text.h"

enum {
    FILE_MIB_MAX = 32,
};

void tree_file_add_problem(TreeFile *file, int line, const Error *error)
{
    ARRAY_PUSH(file->problems, remark_create(file->arena, line, error->message));
}

void tree_file_add_note(TreeFile *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notes_add_from_list(&file->notes, file->arena, line, format, arguments);
    va_end(arguments);
}

void tree_file_leave_setting(TreeFile *file, const char *name)
{
    static const char descriptive[] =
        " Description, Descr, Organization, Org, DefaultAccount, Comment, ID, ParentID,";
    ShortText entry = units_format(" %s,", name);
    size_t length = strlen(file->left_settings);
    if (name[0] != '\0' && strcasestr(descriptive, entry.text) == NULL &&
        strcasestr(file->left_settings, entry.text) == NULL &&
        length + strlen(entry.text) < sizeof(file->left_settings)) {
        memcpy(file->left_settings + length, entry.text, strlen(entry.text) + 1);
    }
}

/* A listing may leave the limits out, so this is said even if it shows none. */
static void note_limits(TreeFile *file, int line)
{
    int length = (int)strlen(file->left_settings);
    tree_file_add_note(file, line,
                       "Slurm's limits and other settings are not imported%s%.*s. Slurm goes on "
                       "enforcing them; for another resource manager, use fsctl limit set",
                       length > 0 ? ":" : "", length > 0 ? length - 1 : 0, file->left_settings);
}

static char *copy_name(TreeFile *file, int line, const char *name)
{
    const char *fault = text_fault(name, strlen(name));
    if (fault != NULL) {
        Error error;
        error_set(&error, ERROR_INVALID_ARGUMENT, "the name '%s' %s", name, fault);
        tree_file_add_problem(file, line, &error);
    }
    return arena_copy_text(file->arena, fault == NULL ? name : "?");
}

Fairshare__V1__TreeRow *tree_file_add_row(TreeFile *file, int line, const char *project,
                                          const char *user, const char *parent,
                                          OptionalAmount shares)
{
    Fairshare__V1__TreeRow *row = ARENA_MESSAGE(file->arena, tree_row);
    row->line = line;
    row->project = copy_name(file, line, project);
    row->user = copy_name(file, line, user);
    if (parent != NULL) {
        row->optional_parent_case = FAIRSHARE__V1__TREE_ROW__OPTIONAL_PARENT_PARENT;
        row->parent = copy_name(file, line, parent);
    }
    if (shares.given) {
        row->optional_shares_case = FAIRSHARE__V1__TREE_ROW__OPTIONAL_SHARES_SHARES;
        row->shares = shares.value;
    }
    ARRAY_PUSH(file->rows, row);
    return row;
}

static bool read_text(TreeFile *file, char *text, const char *cluster, Error *error)
{
    sheet_tidy_text(text);
    Associations associations = {0};
    bool is_read = true;
    if (sacctmgr_dump_is_in(text)) {
        sacctmgr_dump_read(file, text, &associations);
    } else {
        is_read = tree_table_read(file, text, &associations, error);
    }
    if (associations.count > 0) {
        note_limits(file, associations.items[0].line);
    }
    is_read = is_read && associations_to_rows(file, &associations, cluster, error);
    ARRAY_FREE(associations);
    notes_finish(&file->notes, file->arena);
    return is_read && (file->rows.count + file->problems.count > 0 ||
                       FAIL(error, ERROR_INVALID_ARGUMENT, "it has no projects and no users"));
}

bool tree_file_read(TreeFile *file, Arena *arena, const char *path, const char *cluster,
                    Error *error)
{
    *file = (TreeFile){.arena = arena};
    char *text = text_file_read(path, FILE_MIB_MAX, error);
    bool is_read = text != NULL && read_text(file, text, cluster, error);
    free(text);
    return is_read || FAIL_IN(error, "%s", path);
}

void tree_file_free(TreeFile *file)
{
    ARRAY_FREE(file->rows);
    ARRAY_FREE(file->problems);
    notes_free(&file->notes);
}
