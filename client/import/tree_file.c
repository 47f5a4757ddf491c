#include "client/import/tree_file.h"

#include <ctype.h>
#include <jansson.h>
#include <limits.h>

#include "client/import/associations.h"
#include "client/import/award_header.h"
#include "client/import/sheet.h"
#include "lib/common/name.h"
#include "lib/common/number.h"
#include "lib/common/units.h"
#include "proto/codec/message.h"

#define SACCTMGR_COMMAND                                                                           \
    "sacctmgr -P show assoc format=Cluster,Account,User,Partition,ParentName,Share"

enum {
    FILE_MIB_MAX = 32
};

typedef enum {
    TITLE_PROJECT,
    TITLE_USER,
    TITLE_PARENT,
    TITLE_SHARES,
    TITLE_USER_SHARES,
    TITLE_RATE,
    TITLE_CLUSTER,
    TITLE_PARTITION,
    TITLE_OF_SSHARE,
    TITLE_UNKNOWN,
} Title;

typedef struct {
    TreeFile *file;
    Sheet sheet;
    size_t positions[TITLE_UNKNOWN]; /* SIZE_MAX for a column that is not there */
    bool is_from_slurm;
    NumberStyle style;
    json_t *used_projects; /* a set: the projects that have a parent, a user or a sub-project */
} TableReader;

static Title title_of(const char *text)
{
    static const char *const spellings[] = {
        [TITLE_PROJECT] = " project projects projectname account accountname acct ",
        [TITLE_USER] = " user users username member members login ",
        [TITLE_PARENT] = " parent parentproject parentaccount parentname parname ",
        [TITLE_SHARES] = " share shares fairshare ",
        [TITLE_USER_SHARES] = " usershare usershares ",
        [TITLE_RATE] = " rate recoveryrate ",
        [TITLE_CLUSTER] = " cluster ",
        [TITLE_PARTITION] = " partition ",
        [TITLE_OF_SSHARE] = " rawshares ",
    };
    return (Title)sheet_find_title(text, isalnum, spellings, TITLE_UNKNOWN);
}

static size_t score_header(const SheetRow *row)
{
    size_t known_count = 0;
    bool has_project = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        known_count += title_of(row->cells[i]) != TITLE_UNKNOWN;
        has_project = has_project || title_of(row->cells[i]) == TITLE_PROJECT;
    }
    return has_project && known_count > 1 ? known_count : 0;
}

/* Tries the separators of CSV first, and then sacctmgr's '|'. */
static bool find_header(TableReader *reader, const char *text, Error *error)
{
    Sheet *sheet = &reader->sheet;
    if (sheet_parse_with_header(sheet, text, score_header, INT_MAX)) {
        return true;
    }
    reader->is_from_slurm = true;
    *sheet = sheet_parse(text, '|', SIZE_MAX);
    for (size_t i = 0; i < sheet->rows.count && sheet->header == NULL; i++) {
        sheet->header = score_header(&sheet->rows.items[i]) > 0 ? &sheet->rows.items[i] : NULL;
    }
    return sheet->header != NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it is no dump of sacctmgr's, and has no header that names a project and another "
                "column; give CSV, or the output of: " SACCTMGR_COMMAND);
}

static bool has_column(const TableReader *reader, Title title)
{
    return reader->positions[title] != SIZE_MAX;
}

static bool column_has_text(const TableReader *reader, size_t position)
{
    const SheetRow *end = sheet_end(&reader->sheet);
    const SheetRow *row = reader->sheet.header + 1;
    while (row < end && sheet_cell(row, position)[0] == '\0') {
        row++;
    }
    return row < end;
}

static void note_unknown_columns(const TableReader *reader)
{
    const SheetRow *header = reader->sheet.header;
    for (size_t i = 0; i < header->cell_count; i++) {
        const char *text = header->cells[i];
        if (text[0] == '\0' || title_of(text) != TITLE_UNKNOWN) {
            continue;
        }
        if (!reader->is_from_slurm) {
            remarks_note(&reader->file->remarks, header->line, "ignored the column '%s'%s", text,
                         header_means_core_hours(text) ? "; import awards takes it" : "");
        } else if (column_has_text(reader, i)) {
            tree_file_ignore_setting(reader->file, text);
        }
    }
}

static bool read_header(TableReader *reader, Error *error)
{
    const SheetRow *header = reader->sheet.header;
    for (const SheetRow *above = reader->sheet.rows.items; above < header; above++) {
        remarks_note(&reader->file->remarks, above->line, "skipped this line above the header");
    }
    for (Title title = TITLE_PROJECT; title < TITLE_UNKNOWN; title++) {
        reader->positions[title] = SIZE_MAX;
    }
    for (size_t i = 0; i < header->cell_count; i++) {
        const char *text = header->cells[i];
        Title title = title_of(text);
        if (title == TITLE_UNKNOWN) {
            continue;
        }
        if (has_column(reader, title)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the columns '%s' and '%s' mean the same; remove or rename one",
                        header->cells[reader->positions[title]], text);
        }
        reader->positions[title] = i;
    }
    reader->is_from_slurm |=
        has_column(reader, TITLE_CLUSTER) || has_column(reader, TITLE_PARTITION);
    if (has_column(reader, TITLE_OF_SSHARE)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "it is the output of sshare; run: " SACCTMGR_COMMAND);
    }
    note_unknown_columns(reader);
    bool has_user = has_column(reader, TITLE_USER);
    return !reader->is_from_slurm || (has_user && has_column(reader, TITLE_SHARES)) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it lacks the column %s; run: " SACCTMGR_COMMAND,
                has_user ? "Share" : "User");
}

/* Drops the apostrophe that keeps a spreadsheet from reading a name as a formula. */
static const char *cell_of(const TableReader *reader, const SheetRow *row, Title title)
{
    const char *cell = sheet_cell(row, reader->positions[title]);
    return cell[0] == '\'' && strspn(cell + 1, "=+-@") > 0 ? cell + 1 : cell;
}

static Association association_of(const TableReader *reader, const SheetRow *row)
{
    Arena *arena = reader->file->arena;
    return (Association){
        .line = row->line,
        .cluster = arena_copy_text(arena, cell_of(reader, row, TITLE_CLUSTER)),
        .account = arena_copy_text(arena, cell_of(reader, row, TITLE_PROJECT)),
        .user = arena_copy_text(arena, cell_of(reader, row, TITLE_USER)),
        .parent = arena_copy_text(arena, cell_of(reader, row, TITLE_PARENT)),
        .partition = arena_copy_text(arena, cell_of(reader, row, TITLE_PARTITION)),
        .shares = arena_copy_text(arena, cell_of(reader, row, TITLE_SHARES)),
    };
}

static bool read_shares(const TableReader *reader, const char *cell, OptionalAmount *shares,
                        Error *error)
{
    shares->given |= cell[0] != '\0';
    return cell[0] == '\0' || number_parse_whole(cell, reader->style, &shares->value, error) ||
           FAIL_IN(error, "the shares");
}

static bool read_rate(const TableReader *reader, const char *cell, ShortText *text, Error *error)
{
    Fraction rate;
    if (cell[0] == '\0') {
        return true;
    }
    if (!number_parse_rate(cell, reader->style, &rate, error)) {
        return FAIL_IN(error, "the recovery rate");
    }
    *text = units_format_fraction(rate);
    return true;
}

/* In a user's row, the column of shares gives the user's shares, unless the file has a column of
 * user shares. */
static bool read_csv_row(const TableReader *reader, const SheetRow *row, Error *error)
{
    const char *project = cell_of(reader, row, TITLE_PROJECT);
    const char *user = cell_of(reader, row, TITLE_USER);
    const char *parent = cell_of(reader, row, TITLE_PARENT);
    OptionalAmount shares = {0};
    OptionalAmount user_shares = {0};
    bool shares_are_for_user = user[0] != '\0' && !has_column(reader, TITLE_USER_SHARES);
    ShortText rate = {""};
    if (!read_shares(reader, cell_of(reader, row, TITLE_USER_SHARES), &user_shares, error) ||
        !read_shares(reader, cell_of(reader, row, TITLE_SHARES),
                     shares_are_for_user ? &user_shares : &shares, error) ||
        !read_rate(reader, cell_of(reader, row, TITLE_RATE), &rate, error)) {
        return false;
    }
    if (strpbrk(user, ",;|") != NULL || (user[0] == '\0' && user_shares.given)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give each user a row, with one name in it");
    }
    if (parent[0] == '\0' && (user[0] != '\0' || !has_column(reader, TITLE_PARENT))) {
        parent = NULL;
    }
    TreeFile *file = reader->file;
    bool is_flat = !has_column(reader, TITLE_PARENT);
    if (user[0] == '\0' || is_flat || shares.given || rate.text[0] != '\0') {
        tree_file_add_row(file, row->line, project, "", parent, shares)->recovery_rate =
            arena_copy_text(file->arena, rate.text);
    }
    if (user[0] != '\0') {
        tree_file_add_row(file, row->line, project, user, parent, user_shares);
    }
    return true;
}

static bool check_row_syntax(const TableReader *reader, const SheetRow *row, Error *error)
{
    if (row->has_stray_quote) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "a quote is stray or never closed");
    }
    if (row->cell_count == 1) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%.40s' stands alone; if it is a project, put a separator after it, and if "
                    "not, remove the line",
                    row->cells[0]);
    }
    size_t width = reader->sheet.header->cell_count;
    if (sheet_first_text(row, width)[0] != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "there are more cells than the header has; put quotes around a cell that "
                    "holds the separator");
    }
    return reader->sheet.separator != '|' || row->cell_count >= width ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has fewer fields than the header");
}

static void inspect_row(TableReader *reader, const SheetRow *row)
{
    for (Title title = TITLE_SHARES; title <= TITLE_RATE; title++) {
        number_style_learn(&reader->style, cell_of(reader, row, title));
    }
    const char *parent = cell_of(reader, row, TITLE_PARENT);
    json_object_set_new(reader->used_projects, parent, json_true());
    if (parent[0] != '\0' || cell_of(reader, row, TITLE_USER)[0] != '\0') {
        json_object_set_new(reader->used_projects, cell_of(reader, row, TITLE_PROJECT),
                            json_true());
    }
}

/* Whether the row is a total. A real project may be called "sum", but then it has a parent, a
 * user or a sub-project in the file. */
static bool is_total(const TableReader *reader, const char *name)
{
    return !reader->is_from_slurm && sheet_is_total(name) &&
           json_object_get(reader->used_projects, name) == NULL;
}

static void read_rows(TableReader *reader, Associations *associations)
{
    const SheetRow *end = sheet_end(&reader->sheet);
    reader->style.commas_separate = reader->sheet.separator == ',';
    for (const SheetRow *row = reader->sheet.header + 1; row < end; row++) {
        inspect_row(reader, row);
    }
    for (const SheetRow *row = reader->sheet.header + 1; row < end; row++) {
        Error error;
        if (row->cell_count == reader->sheet.header->cell_count &&
            sheet_row_repeats_header(row, reader->sheet.header, row->cell_count)) {
            continue;
        }
        const char *name = cell_of(reader, row, TITLE_PROJECT);
        if (is_total(reader, name)) {
            remarks_note(&reader->file->remarks, row->line, "skipped the row '%s'", name);
        } else if (!check_row_syntax(reader, row, &error) ||
                   (!reader->is_from_slurm && !read_csv_row(reader, row, &error))) {
            remarks_add_problem(&reader->file->remarks, row->line, error.message);
        } else if (reader->is_from_slurm) {
            ARRAY_PUSH(*associations, association_of(reader, row));
        }
    }
}

/* `sacctmgr show assoc tree` indents each account by one blank for each level. Sets each
 * account's parent from that. The associations are in order of line, and the accounts are in the
 * field at `position` of the lines of `text`. Returns false if the indents show no tree beneath
 * root. */
static bool read_parents_from_indents(const char *text, size_t position, Associations *associations)
{
    ARRAY(const char *) path = {0}; /* from root down to the latest account */
    bool is_tree = true;
    int line = 1;
    for (size_t i = 0; is_tree && i < associations->count; i++) {
        Association *association = &associations->items[i];
        for (; line < association->line; line++) {
            text = text_after(text, '\n');
        }
        if (association->user[0] != '\0') {
            continue;
        }
        const char *field = text;
        for (size_t skipped = 0; skipped < position; skipped++) {
            field = text_after(field, '|');
        }
        size_t depth = strspn(field, " ");
        bool is_root = name_equals_ignoring_case(association->account, SLURM_ROOT_ACCOUNT);
        is_tree = depth <= path.count && is_root == (depth == 0);
        if (is_tree) {
            association->parent = is_root ? "" : path.items[depth - 1];
            path.count = depth;
            ARRAY_PUSH(path, association->account);
        }
    }
    ARRAY_FREE(path);
    return is_tree;
}

/* Without a column of parents, only indents show the tree. The order of the rows is not enough,
 * because an account may follow either a sibling or its parent. */
static bool find_parents(const TableReader *reader, const char *text, Associations *associations,
                         Error *error)
{
    return !reader->is_from_slurm || has_column(reader, TITLE_PARENT) ||
           (reader->sheet.separator == '|' &&
            read_parents_from_indents(text, reader->positions[TITLE_PROJECT], associations)) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "it does not show which account is beneath which, as it lacks the column "
                "ParentName; run: " SACCTMGR_COMMAND);
}

/* Reads a table with a header. A table from sacctmgr goes to `associations`, and any other
 * straight to the file's rows. Fails if the header is unusable. */
static bool read_table(TreeFile *file, const char *text, Associations *associations, Error *error)
{
    TableReader reader = {.file = file, .used_projects = json_object()};
    bool is_read = find_header(&reader, text, error) && read_header(&reader, error);
    if (is_read) {
        read_rows(&reader, associations);
        is_read = find_parents(&reader, text, associations, error);
    }
    json_decref(reader.used_projects);
    sheet_free(&reader.sheet);
    return is_read;
}

void tree_file_ignore_setting(TreeFile *file, const char *name)
{
    static const char descriptive[] =
        " Description, Descr, Organization, Org, DefaultAccount, Comment, ID, ParentID,";
    ShortText entry = units_format(" %s,", name);
    size_t length = strlen(file->ignored_settings);
    if (name[0] != '\0' && strcasestr(descriptive, entry.text) == NULL &&
        strcasestr(file->ignored_settings, entry.text) == NULL &&
        length + strlen(entry.text) < sizeof(file->ignored_settings)) {
        memcpy(file->ignored_settings + length, entry.text, strlen(entry.text) + 1);
    }
}

/* sacctmgr's output may leave out the limits that the site has, so the note is added even if the
 * file shows none. */
static void note_ignored_settings(TreeFile *file, int line)
{
    int length = (int)strlen(file->ignored_settings);
    remarks_note(&file->remarks, line,
                 "Slurm's limits and other settings are not imported%s%.*s. Slurm goes on "
                 "enforcing them; for another resource manager, use fsctl limit set",
                 length > 0 ? ":" : "", length > 0 ? length - 1 : 0, file->ignored_settings);
}

static char *copy_name(TreeFile *file, int line, const char *name)
{
    const char *fault = text_fault(name, strlen(name));
    if (fault != NULL) {
        Error error;
        error_set(&error, ERROR_INVALID_ARGUMENT, "the name '%s' %s", name, fault);
        remarks_add_problem(&file->remarks, line, error.message);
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

bool tree_file_read(TreeFile *file, Arena *arena, const char *path, const char *cluster,
                    Error *error)
{
    *file = (TreeFile){.arena = arena};
    Associations associations = {0};
    char *text = sheet_read_text(path, FILE_MIB_MAX, error);
    bool is_read = text != NULL && (sacctmgr_dump_read(file, text, &associations) ||
                                    read_table(file, text, &associations, error));
    if (associations.count > 0) {
        note_ignored_settings(file, associations.items[0].line);
    }
    is_read = is_read && associations_to_rows(file, &associations, cluster, error) &&
              (file->rows.count + file->remarks.problems.count > 0 ||
               FAIL(error, ERROR_INVALID_ARGUMENT, "it has no projects and no users"));
    remarks_finish_notes(&file->remarks);
    ARRAY_FREE(associations);
    free(text);
    return is_read || FAIL_IN(error, "%s", path);
}

void tree_file_free(TreeFile *file)
{
    ARRAY_FREE(file->rows);
    remarks_free(&file->remarks);
}
