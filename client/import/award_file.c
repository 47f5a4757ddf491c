#include "client/import/award_file.h"

#include <jansson.h>
#include <strings.h>

#include "client/import/award_header.h"
#include "lib/common/number.h"
#include "proto/codec/message.h"

enum {
    FILE_MIB_MAX = 4,
    ROWS_MAX = 20000,
};

typedef struct {
    AwardFile *file;
    Arena *arena; /* holds the rows */
    Sheet sheet;
    AwardHeader header;
    NumberStyle style;
    Registry known_projects;   /* parents, and projects whose row has more than a name */
    Registry awarded_projects; /* of AwardedProject */
    const SheetRow *first_award;
} Reader;

/* ---- One row ---- */

#define NAME_SEPARATORS ",;|\n\t"
#define NOBODY " - \u2013 \u2014 ? n/a none tbd "

typedef ARRAY(char *) Names;

static bool check_text(const char *text, Error *error)
{
    const char *fault = text_fault(text, strlen(text));
    return fault == NULL || FAIL(error, ERROR_INVALID_ARGUMENT, "the text %s", fault);
}

/* Copies the cell, with line feeds and tabs turned into blanks. */
static bool read_text(Arena *arena, const char *cell, char **text, Error *error)
{
    *text = arena_copy_text(arena, cell);
    for (char *at = *text; (at = strpbrk(at, "\n\t")) != NULL;) {
        *at = ' ';
    }
    return check_text(*text, error);
}

/* Appends the cell to the reason, because several columns may each give a part. */
static bool read_reason(Arena *arena, const char *cell, char **reason, Error *error)
{
    size_t size = strlen(*reason) + strlen(cell) + sizeof("; ");
    char *joined = arena_new(arena, size, 1);
    snprintf(joined, size, "%s%s%s", *reason, text_is_given(*reason) ? "; " : "", cell);
    return read_text(arena, joined, reason, error);
}

/* A blank is not a separator. Otherwise "Ada Lovelace" would become two users. */
static bool read_members(Arena *arena, const char *cell, Names *names, Error *error)
{
    char *rest = arena_copy_text(arena, cell);
    while (rest != NULL) {
        char *name = strsep(&rest, NAME_SEPARATORS);
        name += strspn(name, " ");
        char *end = strchrnul(name, ' ');
        if (!text_has_only(end, " ")) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s' has a blank in it; give login names, separated by commas", name);
        }
        *end = '\0';
        if (!check_text(name, error)) {
            return false;
        }
        if (name[0] != '\0' && !list_has_word(NOBODY, name)) {
            ARRAY_PUSH(*names, name);
        }
    }
    return true;
}

static bool read_date(Arena *arena, const char *cell, char **date, Error *error)
{
    size_t leading = strspn(cell, DIGITS);
    if (leading >= 1 && leading <= 2 && cell[leading] != '\0' && strchr("/.-", cell[leading])) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' is ambiguous; write year, month and day, as in 2026-07-01", cell);
    }
    int64_t unused = 0;
    if (cell[leading] != '-' || !units_parse_time(cell, &unused, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a date such as 2026-07-01", cell);
    }
    *date = arena_copy_text(arena, cell);
    /* Spreadsheets add 00:00 to a date. Remove it, so that the site's time zone applies. */
    char *time = *date + strcspn(*date, "Tt ");
    if (time[0] != '\0' && time[1 + strspn(time + 1, "0:.")] == '\0') {
        time[0] = '\0';
    }
    return true;
}

static bool read_rate(const Reader *reader, const char *cell, char **text, Error *error)
{
    Fraction rate;
    if (!number_parse_rate(cell, reader->style, &rate, error)) {
        return false;
    }
    *text = arena_copy_text(reader->arena, units_format_fraction(rate).text);
    return true;
}

static bool read_cell(const Reader *reader, Field field, const char *cell,
                      Fairshare__V1__AwardRow *award, Names *members, Error *error)
{
    switch (field) {
    case FIELD_PROJECT:
        return read_text(reader->arena, cell, &award->project, error);
    case FIELD_PARENT:
        return read_text(reader->arena, cell, &award->parent, error);
    case FIELD_REASON:
        return read_reason(reader->arena, cell, &award->reason, error);
    case FIELD_AMOUNT:
        return number_parse_core_hours(cell, reader->style, &award->amount, error);
    case FIELD_UNIT:
        return header_means_core_hours(cell) || strcmp(cell, "1") == 0 ||
               FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not core-hours; convert it", cell);
    case FIELD_MEMBERS:
        return read_members(reader->arena, cell, members, error);
    case FIELD_DATE:
        return read_date(reader->arena, cell, &award->date, error);
    case FIELD_SHARES:
        award->optional_shares_case = FAIRSHARE__V1__AWARD_ROW__OPTIONAL_SHARES_SHARES;
        return number_parse_whole(cell, reader->style, &award->shares, error);
    case FIELD_USER_SHARES:
        award->optional_user_shares_case =
            FAIRSHARE__V1__AWARD_ROW__OPTIONAL_USER_SHARES_USER_SHARES;
        return number_parse_whole(cell, reader->style, &award->user_shares, error);
    case FIELD_RATE:
        return read_rate(reader, cell, &award->recovery_rate, error);
    default:
        return true;
    }
}

static bool read_cells(const Reader *reader, const SheetRow *row, Fairshare__V1__AwardRow *award,
                       Names *members, Error *error)
{
    const AwardHeader *header = &reader->header;
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        const char *cell = row->cells[i];
        if (!cell_is_blank(cell) &&
            !read_cell(reader, header->fields[i], cell, award, members, error)) {
            return FAIL_IN(error, "%s", header->row->cells[i]);
        }
    }
    if (award->optional_user_shares_case != 0 && members->count == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "there are user shares, but no user is named");
    }
    return award->project[0] != '\0' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "no project is named; name one in every row");
}

/* Whether the cell and the next may be one number that a comma has split, such as an unquoted
 * 12,000 or 1,5M. The second part may be in a column that the row would have left empty. */
static bool may_be_split_number(const Reader *reader, const SheetRow *row, size_t position)
{
    const char *cell = sheet_cell(row, position);
    const char *next = sheet_cell(row, position + 1);
    size_t length = strspn(cell, DIGITS);
    size_t next_length = strspn(next, DIGITS);
    Fraction unused_number;
    Error unused_error;
    if (length == 0 || length > 3 || cell[length] != '\0' ||
        !number_parse(next, reader->style, &unused_number, &unused_error)) {
        return false;
    }
    if (row->cell_count > reader->header.row->cell_count || (next_length == 3 && next[0] == '0')) {
        return true;
    }
    Field field = reader->header.fields[position + 1];
    bool takes_text = field == FIELD_MEMBERS || field == FIELD_REASON || field == FIELD_PARENT;
    return takes_text && (next_length == 3 || next[next_length] != '\0');
}

static bool check_row_syntax(const Reader *reader, const SheetRow *row, Error *error)
{
    const AwardHeader *header = &reader->header;
    if (row->has_stray_quote) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a quote is stray or never closed; quote the whole cell, and double any "
                    "quote within it");
    }
    if (sheet_first_text(row, header->width)[0] != '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "there are more cells than the header has; put quotes around a cell that "
                    "holds the separator, as in \"12,000,000\"");
    }
    for (size_t i = 0; reader->style.commas_separate && i + 1 < header_cell_count(header, row);
         i++) {
        if (header->fields[i] == FIELD_AMOUNT && may_be_split_number(reader, row, i)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s,%s' is ambiguous; put quotes around it if it is one number, or write "
                        "%s.0 if it is two cells",
                        row->cells[i], row->cells[i + 1], row->cells[i]);
        }
    }
    return true;
}

/* ---- A project's repeated awards ---- */

/* A project has one award in a year. Its amount may be repeated in a row for each of its
 * members. Any other repeat may be a second award, which must not be lost silently. */
typedef struct {
    Entity entity;
    const SheetRow *row; /* the first row that gives the amount */
    int64_t amount;
    json_t *members; /* a set: the members in the rows that give the amount */
} AwardedProject;

/* Adds the row's members to the project. Returns whether the row has members, and all of them
 * are new. */
static bool add_members(AwardedProject *project, const AwardHeader *header, const SheetRow *row,
                        const Fairshare__V1__AwardRow *award)
{
    bool are_new = award->n_users > 0 || header_cell(header, row, FIELD_MEMBERS)[0] != '\0';
    for (size_t i = 0; i < award->n_users; i++) {
        are_new = are_new && json_object_get(project->members, award->users[i]) == NULL;
    }
    for (size_t i = 0; i < award->n_users; i++) {
        json_object_set_new(project->members, award->users[i], json_true());
    }
    return are_new;
}

/* The position of a cell that suggests the two rows are different awards, or SIZE_MAX. */
static size_t find_distinguishing_cell(const AwardHeader *header, const SheetRow *earlier,
                                       const SheetRow *row)
{
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        Field field = header->fields[i];
        bool may_tell_apart = field == FIELD_UNKNOWN || field == FIELD_OTHER_AMOUNT ||
                              field == FIELD_REASON || field == FIELD_END;
        if (may_tell_apart && !cell_is_blank(row->cells[i]) &&
            strcmp(row->cells[i], sheet_cell(earlier, i)) != 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool check_repeated_award(AwardedProject *project, const AwardHeader *header,
                                 const SheetRow *row, const Fairshare__V1__AwardRow *award,
                                 Error *error)
{
    size_t difference = find_distinguishing_cell(header, project->row, row);
    bool is_for_a_member = add_members(project, header, row, award) &&
                           header_cell(header, project->row, FIELD_MEMBERS)[0] != '\0';
    if (is_for_a_member && award->amount == project->amount && difference == SIZE_MAX) {
        return true;
    }
    Error detail = {0};
    if (difference != SIZE_MAX) {
        error_set(&detail, ERROR_NONE, ", as they differ in '%s'", header->row->cells[difference]);
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "line %d gives project '%s' an award, and line %d seems to give it another "
                "award%s; write its whole award in one of them, and leave the other's amount empty",
                project->row->line, award->project, row->line, detail.message);
}

static bool check_same_resource(const AwardHeader *header, const SheetRow *first,
                                const SheetRow *row, Error *error)
{
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        if (header->fields[i] == FIELD_RESOURCE &&
            strcasecmp(row->cells[i], sheet_cell(first, i)) != 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "%s is '%s' here and '%s' in line %d; import each domain's rows from a "
                        "file of their own, or remove the column if all are one domain's "
                        "core-hours",
                        header->row->cells[i], row->cells[i], sheet_cell(first, i), first->line);
        }
    }
    return true;
}

/* Adds an award that has an amount. Fails if it may be the project's second award, or if it is
 * for another resource than the file's first award. The message names the earlier row. */
static bool add_award(Reader *reader, const SheetRow *row, const Fairshare__V1__AwardRow *award,
                      Error *error)
{
    const AwardHeader *header = &reader->header;
    if (reader->first_award == NULL) {
        reader->first_award = row;
    }
    if (!check_same_resource(header, reader->first_award, row, error)) {
        return false;
    }
    AwardedProject *project =
        registry_ensure(&reader->awarded_projects, &reader->awarded_projects.names, ENTITY_PROJECT,
                        award->project, sizeof(*project));
    if (project->row != NULL) {
        return check_repeated_award(project, header, row, award, error);
    }
    project->row = row;
    project->amount = award->amount;
    project->members = json_object();
    add_members(project, header, row, award);
    return true;
}

static void release_project(void *entity)
{
    json_decref(((AwardedProject *)entity)->members);
}

/* ---- The whole file ---- */

static void note_what_is_ignored(const Reader *reader)
{
    Remarks *remarks = &reader->file->remarks;
    const SheetRow *row = reader->header.row;
    for (const SheetRow *above = reader->sheet.rows.items; above < row; above++) {
        const char *title = sheet_first_text(above, 0);
        if (strncasecmp(title, "sep=", 4) != 0) {
            remarks_note(remarks, above->line, "skipped the title '%s'", title);
        }
    }
    for (size_t i = 0; i < reader->header.width; i++) {
        Field field = reader->header.fields[i];
        if (field == FIELD_END) {
            remarks_note(remarks, row->line,
                         "an award lasts to the end of its allocation year, in spite of '%s'",
                         row->cells[i]);
        } else if ((field == FIELD_UNKNOWN || field > FIELD_END) && row->cells[i][0] != '\0') {
            remarks_note(remarks, row->line, "ignored the column '%s'", row->cells[i]);
        }
    }
}

static bool has_only_a_name(const AwardHeader *header, const SheetRow *row)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        if (i != header->positions[FIELD_PROJECT] && row->cells[i][0] != '\0') {
            return false;
        }
    }
    return true;
}

static void add_known_project(Reader *reader, const char *name)
{
    Registry *known = &reader->known_projects;
    registry_ensure(known, &known->names, ENTITY_PROJECT, name, sizeof(Entity));
}

/* Every row is inspected before any is read. A later row may show whether the file's commas are
 * decimal marks or thousands separators, or that a name alone in its row is a project. */
static void inspect_row(Reader *reader, const SheetRow *row)
{
    const AwardHeader *header = &reader->header;
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        Field field = header->fields[i];
        if (field == FIELD_AMOUNT || field == FIELD_SHARES || field == FIELD_USER_SHARES ||
            field == FIELD_RATE) {
            number_style_learn(&reader->style, row->cells[i]);
        }
    }
    add_known_project(reader, header_cell(header, row, FIELD_PARENT));
    if (!has_only_a_name(header, row)) {
        add_known_project(reader, header_cell(header, row, FIELD_PROJECT));
    }
}

/* Refuses a row that has only an unknown name. A footnote or a subheading would otherwise become
 * a project. */
static bool check_is_project(const Reader *reader, const SheetRow *row, Error *error)
{
    const char *name = header_cell(&reader->header, row, FIELD_PROJECT);
    return !has_only_a_name(&reader->header, row) ||
           name_find(&reader->known_projects.names, name) != NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' stands alone; if it is a project, give it members or an award (0 for none), "
                "and if not, remove the line",
                name);
}

/* All awards without a date go into one year, so the file must not name two for them. */
static bool check_and_set_year(Reader *reader, const SheetRow *row,
                               const Fairshare__V1__AwardRow *award, Error *error)
{
    if (text_is_given(award->date)) {
        return true;
    }
    const AwardHeader *header = &reader->header;
    const char *cell = header_cell(header, row, FIELD_YEAR);
    int year = header_find_year(cell);
    if (year == 0 && !cell_is_blank(cell)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a year such as 2026", cell);
    }
    AwardFile *file = reader->file;
    if (file->year == 0) {
        file->year = header->year != 0 ? header->year : year;
    }
    return year == 0 || year == file->year ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the year is %d here and %d above; import each year from a file of its own", year,
                file->year);
}

/* The last day that the cell can mean. For a date that is not in ISO form, only the year is
 * certain, so this is the year's last day. Empty if the cell has no year. */
static ShortText last_day_of(const char *cell)
{
    int64_t time = 0;
    Error unused;
    if (strchr(cell, '-') != NULL && units_parse_time(cell, &time, &unused)) {
        return units_format("%.10s", cell);
    }
    int year = header_find_year(cell);
    return year != 0 ? units_format("%d-12-31", year) : (ShortText){""};
}

static bool check_ends_after(const char *last_day, const char *first_day, Error *error)
{
    return strncmp(last_day, first_day, strlen(last_day)) >= 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the award has ended by %s, but would take effect on %s; remove the row, or give "
                "it its date",
                last_day, first_day);
}

static bool check_or_record_end(Reader *reader, const SheetRow *row,
                                const Fairshare__V1__AwardRow *award, Error *error)
{
    ShortText day = last_day_of(header_cell(&reader->header, row, FIELD_END));
    if (day.text[0] == '\0' || text_is_given(award->date)) {
        return check_ends_after(day.text, award->date, error);
    }
    Registry *ends = &reader->file->ends;
    AwardEnd *end =
        registry_ensure(ends, &ends->names, ENTITY_PROJECT, award->project, sizeof(*end));
    end->line = row->line;
    end->day = day;
    return true;
}

/* Returns NULL for a bad row, with its first fault as the error. */
static Fairshare__V1__AwardRow *read_award(Reader *reader, const SheetRow *row, Error *error)
{
    Fairshare__V1__AwardRow *award = ARENA_MESSAGE(reader->arena, award_row);
    award->line = row->line;
    Names members = {0};
    bool is_good = check_row_syntax(reader, row, error) &&
                   read_cells(reader, row, award, &members, error) &&
                   check_is_project(reader, row, error);
    award->users = arena_take_pointers(reader->arena, members.items, members.count);
    award->n_users = members.count;
    if (is_good && award->amount != 0) {
        is_good = check_and_set_year(reader, row, award, error) &&
                  add_award(reader, row, award, error) &&
                  check_or_record_end(reader, row, award, error);
    }
    return is_good ? award : NULL;
}

static void add_placeholder(Reader *reader, int line, const char *name)
{
    if (name[0] != '\0' && text_fault(name, strlen(name)) == NULL) {
        Fairshare__V1__AwardRow *placeholder = ARENA_MESSAGE(reader->arena, award_row);
        placeholder->line = line;
        placeholder->project = arena_copy_text(reader->arena, name);
        ARRAY_PUSH(reader->file->placeholders, placeholder);
    }
}

static void read_row(Reader *reader, const SheetRow *row)
{
    const AwardHeader *header = &reader->header;
    const char *name = header_cell(header, row, FIELD_PROJECT);
    const char *label = name[0] != '\0' ? name : sheet_first_text(row, 0);
    if (sheet_is_total(label) || sheet_row_repeats_header(row, header->row, header->width)) {
        remarks_note(&reader->file->remarks, row->line, "skipped the row '%s'", label);
        return;
    }
    Error error;
    size_t refusal = SIZE_MAX;
    bool is_status_valid = header_read_status(header, row, &refusal, &error);
    if (refusal != SIZE_MAX) {
        remarks_note(&reader->file->remarks, row->line, "skipped '%s', since its %s is '%s'", label,
                     header->row->cells[refusal], row->cells[refusal]);
        return;
    }
    Fairshare__V1__AwardRow *award = is_status_valid ? read_award(reader, row, &error) : NULL;
    if (award != NULL) {
        ARRAY_PUSH(reader->file->rows, award);
    } else {
        remarks_add_problem(&reader->file->remarks, row->line, error.message);
        add_placeholder(reader, row->line, name);
    }
}

static bool read_rows(Reader *reader, Error *error)
{
    note_what_is_ignored(reader);
    const SheetRow *rows = reader->sheet.header + 1;
    size_t count = (size_t)(sheet_end(&reader->sheet) - rows);
    if (count == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "there are no rows beneath the header");
    }
    if (count > ROWS_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED, "more than the limit of %d rows; split it",
                    ROWS_MAX);
    }
    /* Where the comma is the decimal mark, spreadsheets separate cells by something else. */
    reader->style.commas_separate = reader->sheet.separator == ',';
    for (size_t i = 0; i < count; i++) {
        inspect_row(reader, &rows[i]);
    }
    for (size_t i = 0; i < count; i++) {
        read_row(reader, &rows[i]);
    }
    return true;
}

bool award_file_read(AwardFile *file, Arena *arena, const char *path, Error *error)
{
    *file = (AwardFile){0};
    char *text = sheet_read_text(path, FILE_MIB_MAX, error);
    Reader reader = {.file = file, .arena = arena};
    bool is_read = text != NULL &&
                   header_read(&reader.header, &reader.sheet, text, ROWS_MAX + 1, error) &&
                   read_rows(&reader, error);
    remarks_finish_notes(&file->remarks);
    registry_free(&reader.known_projects, NULL);
    registry_free(&reader.awarded_projects, release_project);
    sheet_free(&reader.sheet);
    free(text);
    return is_read || FAIL_IN(error, "%s", path);
}

void award_file_check_end(AwardFile *file, const char *project, const char *day)
{
    const AwardEnd *end = name_find(&file->ends.names, project);
    Error error;
    if (end != NULL && day[0] != '\0' && !check_ends_after(end->day.text, day, &error)) {
        remarks_add_problem(&file->remarks, end->line, error.message);
    }
}

void award_file_free(AwardFile *file)
{
    registry_free(&file->ends, NULL);
    ARRAY_FREE(file->rows);
    ARRAY_FREE(file->placeholders);
    remarks_free(&file->remarks);
}
