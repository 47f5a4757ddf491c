#include "client/import/award_row.h"

#include <stdio.h>
#include <strings.h>

#include "lib/common/units.h"
#include "proto/codec/message.h"

#define DIGITS "0123456789"
#define NAME_SEPARATORS ",;|\n\t"

typedef ARRAY(char *) Names;

static bool holds_number(Field field)
{
    return field == FIELD_AMOUNT || field == FIELD_SHARES || field == FIELD_USER_SHARES ||
           field == FIELD_RATE;
}

void award_row_learn_style(RowFormat *format, const SheetRow *row)
{
    for (size_t i = 0; i < header_cell_count(&format->header, row); i++) {
        if (holds_number(format->header.fields[i])) {
            number_style_learn(&format->style, sheet_cell(row, i));
        }
    }
}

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

static bool means_nobody(const char *name)
{
    static const char *const words[] = {"", "-", "\u2013", "\u2014", "?", "n/a", "none", "tbd"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(name, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* A blank is not a separator. Otherwise "Ada Lovelace" would become two users. */
static bool read_members(Arena *arena, const char *cell, Names *names, Error *error)
{
    char *rest = arena_copy_text(arena, cell);
    while (rest != NULL) {
        char *name = strsep(&rest, NAME_SEPARATORS);
        name += strspn(name, " ");
        char *end = strchrnul(name, ' ');
        if (end[strspn(end, " ")] != '\0') {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s' has a blank in it; give login names, separated by commas", name);
        }
        *end = '\0';
        if (!check_text(name, error)) {
            return false;
        }
        if (!means_nobody(name)) {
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
    /* Spreadsheets add 00:00 to a day. Cut it off, so that the day begins at the site's
     * midnight. */
    char *time = *date + strcspn(*date, "Tt ");
    if (time[0] != '\0' && time[1 + strspn(time + 1, "0:.")] == '\0') {
        time[0] = '\0';
    }
    return true;
}

static bool read_rate(const RowFormat *format, const char *cell, char **text, Error *error)
{
    Fraction rate;
    if (!number_parse_rate(cell, format->style, &rate, error)) {
        return false;
    }
    *text = arena_copy_text(format->arena, units_format_fraction(rate).text);
    return true;
}

static bool read_cell(const RowFormat *format, Field field, const char *cell,
                      Fairshare__V1__AwardRow *award, Names *members, Error *error)
{
    switch (field) {
    case FIELD_PROJECT:
        return read_text(format->arena, cell, &award->project, error);
    case FIELD_PARENT:
        return read_text(format->arena, cell, &award->parent, error);
    case FIELD_REASON:
        return read_reason(format->arena, cell, &award->reason, error);
    case FIELD_AMOUNT:
        return number_parse_core_hours(cell, format->style, &award->amount, error);
    case FIELD_UNIT:
        return header_means_core_hours(cell) || strcmp(cell, "1") == 0 ||
               FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not core-hours; convert it", cell);
    case FIELD_MEMBERS:
        return read_members(format->arena, cell, members, error);
    case FIELD_DATE:
        return read_date(format->arena, cell, &award->date, error);
    case FIELD_SHARES:
        award->optional_shares_case = FAIRSHARE__V1__AWARD_ROW__OPTIONAL_SHARES_SHARES;
        return number_parse_whole(cell, format->style, &award->shares, error);
    case FIELD_USER_SHARES:
        award->optional_user_shares_case =
            FAIRSHARE__V1__AWARD_ROW__OPTIONAL_USER_SHARES_USER_SHARES;
        return number_parse_whole(cell, format->style, &award->user_shares, error);
    case FIELD_RATE:
        return read_rate(format, cell, &award->recovery_rate, error);
    default:
        return true;
    }
}

static bool read_cells(const RowFormat *format, const SheetRow *row, Fairshare__V1__AwardRow *award,
                       Names *members, Error *error)
{
    const AwardHeader *header = &format->header;
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        const char *cell = row->cells[i];
        if (!cell_is_blank(cell) &&
            !read_cell(format, header->fields[i], cell, award, members, error)) {
            return FAIL_IN(error, "%s", header->row->cells[i]);
        }
    }
    if (award->optional_user_shares_case != 0 && members->count == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "there are user shares, but no user is named");
    }
    return award->project[0] != '\0' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "no project is named; name one in every row");
}

/* Whether the cell and the next may be one number, such as an unquoted 12,000 or 1,5M. The
 * second part can land in a column that the row would have left empty. */
static bool seems_split(const RowFormat *format, const SheetRow *row, size_t position)
{
    const char *cell = sheet_cell(row, position);
    const char *next = sheet_cell(row, position + 1);
    size_t length = strspn(cell, DIGITS);
    size_t next_length = strspn(next, DIGITS);
    Fraction unused_number;
    Error unused_error;
    if (length == 0 || length > 3 || cell[length] != '\0' ||
        !number_parse(next, format->style, &unused_number, &unused_error)) {
        return false;
    }
    if (row->cell_count > format->header.row->cell_count || (next_length == 3 && next[0] == '0')) {
        return true;
    }
    Field field = format->header.fields[position + 1];
    bool takes_text = field == FIELD_MEMBERS || field == FIELD_REASON || field == FIELD_PARENT;
    return takes_text && (next_length == 3 || next[next_length] != '\0');
}

static bool check_shape(const RowFormat *format, const SheetRow *row, Error *error)
{
    const AwardHeader *header = &format->header;
    if (row->has_stray_quote) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "a quote is stray or never closed; quote the whole cell, and double any "
                    "quote within it");
    }
    if (sheet_row_goes_past(row, header->width)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "there are more cells than the header has; put quotes around a cell that "
                    "holds the separator, as in \"12,000,000\"");
    }
    for (size_t i = 0; format->style.commas_separate && i + 1 < header_cell_count(header, row);
         i++) {
        if (header->fields[i] == FIELD_AMOUNT && seems_split(format, row, i)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "'%s,%s' is ambiguous; put quotes around it if it is one number, or write "
                        "%s.0 if it is two cells",
                        row->cells[i], row->cells[i + 1], row->cells[i]);
        }
    }
    return true;
}

Fairshare__V1__AwardRow *award_row_read(const RowFormat *format, const SheetRow *row, Error *error)
{
    Fairshare__V1__AwardRow *award = ARENA_MESSAGE(format->arena, award_row);
    award->line = row->line;
    Names members = {0};
    bool is_good =
        check_shape(format, row, error) && read_cells(format, row, award, &members, error);
    award->users = arena_new(format->arena, members.count, sizeof(*award->users));
    for (size_t i = 0; i < members.count; i++) {
        award->users[award->n_users++] = members.items[i];
    }
    ARRAY_FREE(members);
    return is_good ? award : NULL;
}
