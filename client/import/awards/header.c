#include "client/import/awards/header.h"

#include <ctype.h>
#include <regex.h>

#include "client/import/awards/status.h"
#include "client/import/awards/words.h"
#include "lib/common/number.h"

enum {
    UNKNOWN_TITLES_LENGTH = 200 /* in a message */
};

/* Parts of regular expressions. */
#define WHOLE(words) "(^|[^a-z0-9])(" words ")([^a-z0-9]|$)"
#define HOURS "(h|hrs?|hours?)"

/* In lower case, without gaps, and each between blanks. */
static const char *const titles[FIELD_COUNT] = {
    [FIELD_PROJECT] = " project projects projectname projectid projectcode account accountname ",
    [FIELD_PARENT] = " parent parentproject parentaccount parentname ",
    [FIELD_UNIT] = " unit units unitofmeasure uom allocationunit allocationunits awardunit "
                   "amountunit resourceunit resourceunits currency multiplier ",
    [FIELD_MEMBERS] = " member members user users username usernames login logins projectmembers ",
    [FIELD_DATE] =
        " date start starts startdate awarddate effective effectivedate validfrom begin begins "
        "begindate awardstart awardstartdate allocationstart allocationstartdate ",
    [FIELD_YEAR] = " year allocationyear awardyear fiscalyear fy ",
    [FIELD_DOMAIN] = " domain domains ",
    [FIELD_REASON] = " reason note notes comment comments remark remarks ",
    [FIELD_SHARES] = " share shares fairshare ",
    [FIELD_USER_SHARES] = " usershare usershares ",
    [FIELD_RATE] = " rate recoveryrate ",
    [FIELD_STATUS] = " status allocationstatus awardstatus requeststatus projectstatus "
                     "approvalstatus decision active isactive enabled ",
    [FIELD_REFUSAL] = " denied rejected declined pending revoked expired cancelled canceled "
                      "withdrawn deleted suspended inactive disabled archived closed ",
    [FIELD_END] = " end ends enddate awardend awardenddate allocationend allocationenddate "
                  "projectend projectenddate expires expiry expirydate expiration expirationdate "
                  "until validuntil validto ",
    [FIELD_RESOURCE] = " resource resources resourcename resourcetype cluster partition queue "
                       "machine system platform ",
};

static const char amount_words[] =
    " allocation allocations allocated award awards awarded amount grant granted budget hour hours "
    "hrs h approved corehour corehours corehrs coreh cpuhours cpuh ";
static const char filler_words[] = " core cpu in of total annual yearly fy ";

/* Parts of titles. */
static const char amount_hints[] = "alloc award amount budget grant hour hrs core- node-";
static const char status_hints[] =
    "status state stage decision outcome result approv awarded granted "
    "accept funded valid";
static const char member_hints[] = "mail role user member first last surname full phone orcid "
                                   "used usage position affiliation";

/* What the cells of a column are like. */
typedef struct {
    bool has_status;
    bool has_number;
    bool has_other_text;
} ColumnCells;

static bool is_year(const char *word)
{
    word += strncasecmp(word, "fy", 2) == 0 ? 2 : 0;
    return strlen(word) == 4 && strspn(word, "0123456789") == 4 && strncmp(word, "20", 2) == 0;
}

bool header_means_core_hours(const char *text)
{
    bool names_amount = false;
    for (text += strspn(text, WORD_GAPS); *text != '\0'; text += strspn(text, WORD_GAPS)) {
        size_t length = strcspn(text, WORD_GAPS);
        ShortText word = units_format("%.*s", (int)length, text);
        if (words_include(amount_words, word.text)) {
            names_amount = true;
        } else if (!words_include(filler_words, word.text) && !is_year(word.text)) {
            return false;
        }
        text += length;
    }
    return names_amount;
}

int header_find_year(const char *text)
{
    for (text += strspn(text, WORD_GAPS); *text != '\0'; text += strspn(text, WORD_GAPS)) {
        size_t length = strcspn(text, WORD_GAPS);
        ShortText word = units_format("%.*s", (int)length, text);
        if (is_year(word.text)) {
            return (int)strtol(word.text + strcspn(word.text, "2"), NULL, 10);
        }
        text += length;
    }
    return 0;
}

static bool check_title(const regex_t *other_unit, const SheetRow *row, Error *error)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        /* An unquoted "x 1,000" falls into two cells. */
        Error joined;
        const char *title = row->cells[i];
        if (strncmp(sheet_cell(row, i + 1), "000", 3) == 0) {
            error_set(&joined, ERROR_NONE, "%s,%s", row->cells[i], row->cells[i + 1]);
            title = joined.message;
        }
        if (title[0] != '\0' && regexec(other_unit, title, 0, NULL, 0) == 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "line %d: '%s' suggests that the awards are not in plain core-hours; "
                        "convert them if need be, and remove the line",
                        row->line, title);
        }
    }
    return true;
}

bool header_check_titles(const SheetRow *rows, size_t count, Error *error)
{
    static const char *const patterns[] = {
        "million|billion|thousand",
        WHOLE("mio|[km][- ]?((core|cpu)[- ]?)?" HOURS),
        "[[(](in )?[km][])]",
        WHOLE("in [km]"),
        "(gpu|node)[- ]?" HOURS "([^a-z]|$)",
        "(^|[^a-z0-9])(x|\\*|\u00d7|in|units of) ?(1[ ,.']?000|1e[0-9]|10\\^[0-9])",
        WHOLE("1?[,.']?000s|'000"),
    };
    bool is_plain = true;
    for (size_t i = 0; i < COUNT_OF(patterns) && count > 0 && is_plain; i++) {
        regex_t pattern;
        if (regcomp(&pattern, patterns[i], REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
            memory_exhausted();
        }
        for (size_t j = 0; j < count && is_plain; j++) {
            is_plain = check_title(&pattern, &rows[j], error);
        }
        regfree(&pattern);
    }
    return is_plain;
}

/* In brackets, a rate would have some other unit than ours. "Year 2" holds no years. */
static bool is_lookalike(Field field, const char *title)
{
    return (field == FIELD_RATE && strpbrk(title, "([") != NULL) ||
           (field == FIELD_YEAR && strpbrk(title, "0123456789") != NULL);
}

static Field field_of(const char *title)
{
    if (title[0] == '\0') {
        return FIELD_UNKNOWN;
    }
    ShortText bare = words_bare(title);
    for (Field field = FIELD_PROJECT; field < FIELD_COUNT; field++) {
        if (words_include(titles[field], bare.text) && !is_lookalike(field, title)) {
            return field;
        }
    }
    if (header_means_core_hours(title)) {
        return FIELD_AMOUNT;
    }
    return words_occur_in(amount_hints, title) ? FIELD_OTHER_AMOUNT : FIELD_UNKNOWN;
}

size_t header_score(const SheetRow *row)
{
    size_t known_count = 0;
    bool has_project = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        Field field = field_of(row->cells[i]);
        known_count += field != FIELD_UNKNOWN;
        has_project = has_project || field == FIELD_PROJECT;
    }
    return has_project && known_count > 1 ? known_count : 0;
}

size_t header_partial_score(const SheetRow *row)
{
    size_t known_count = 0;
    size_t filled_count = 0;
    for (size_t i = 0; i < row->cell_count; i++) {
        Field field = field_of(row->cells[i]);
        known_count += field == FIELD_PROJECT || field == FIELD_AMOUNT || field == FIELD_MEMBERS;
        filled_count += row->cells[i][0] != '\0';
    }
    return filled_count > 1 ? known_count : 0;
}

bool header_refuse_partial(const SheetRow *row, Error *error)
{
    Error unknown = {0};
    bool has_project = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        Field field = field_of(row->cells[i]);
        has_project = has_project || field == FIELD_PROJECT;
        if (field == FIELD_UNKNOWN && row->cells[i][0] != '\0' &&
            strlen(unknown.message) < UNKNOWN_TITLES_LENGTH) {
            Error so_far = unknown;
            error_set(&unknown, ERROR_NONE, "%s%s '%.60s'", so_far.message,
                      so_far.message[0] != '\0' ? "," : "; not known:", row->cells[i]);
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "line %d: the header has no column %s%s", row->line,
                has_project ? "'core-hours' for the awards, which must be in that unit"
                            : "'project' for the projects",
                unknown.message);
}

static bool is_number(const char *cell)
{
    Fraction unused_number;
    Error unused_error;
    return isdigit((unsigned char)cell[0]) &&
           (cell[strspn(cell, "0123456789 ,.")] == '\0' ||
            number_parse(cell, (NumberStyle){0}, &unused_number, &unused_error));
}

static ColumnCells *survey_columns(Arena *arena, const SheetRow *header_row, size_t row_count)
{
    ColumnCells *columns = arena_new(arena, header_row->cell_count, sizeof(*columns));
    for (const SheetRow *row = header_row + 1; row <= header_row + row_count; row++) {
        for (size_t i = 0; i < row->cell_count && i < header_row->cell_count; i++) {
            const char *cell = row->cells[i];
            if (is_number(cell)) {
                columns[i].has_number = true;
            } else if (!cell_is_blank(cell)) {
                columns[i].has_other_text = true;
                columns[i].has_status = columns[i].has_status || status_is_known(cell);
            }
        }
    }
    return columns;
}

/* Such a column is no amount, though it has only numbers. */
static bool names_a_number(const char *title)
{
    return words_include(" id gid uid no nr ", words_bare(title).text) ||
           words_occur_in("_id number code phone room year date #", title) ||
           strcasestr(title, " id") != NULL || strstr(title, "ID") != NULL;
}

/* "State" may be a status or a part of a country, and "Approved" a status or an amount. */
static Field field_of_column(const char *title, ColumnCells cells)
{
    Field field = field_of(title);
    bool is_open = field == FIELD_UNKNOWN || field == FIELD_OTHER_AMOUNT;
    if ((is_open || field == FIELD_AMOUNT) && cells.has_status && !cells.has_number &&
        words_occur_in(status_hints, title)) {
        return FIELD_STATUS;
    }
    if (field != FIELD_UNKNOWN || title[0] == '\0') {
        return field;
    }
    if (cells.has_number && !cells.has_other_text && !names_a_number(title)) {
        return FIELD_OTHER_AMOUNT;
    }
    bool is_about_member = strcasecmp(title, "name") == 0 || words_occur_in(member_hints, title);
    return is_about_member ? FIELD_ABOUT_MEMBER : FIELD_UNKNOWN;
}

static bool may_repeat(Field field)
{
    return field == FIELD_UNKNOWN || field == FIELD_MEMBERS || field == FIELD_REASON ||
           field == FIELD_UNIT || field >= FIELD_STATUS;
}

static bool check_fields(const Header *header, Error *error)
{
    if (header_has(header, FIELD_OTHER_AMOUNT) && !header_has(header, FIELD_AMOUNT)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the column '%s' may not be awards in plain core-hours; convert it and call it "
                    "'core-hours', or remove it",
                    header_cell(header, header->row, FIELD_OTHER_AMOUNT));
    }
    return !header_has(header, FIELD_DOMAIN) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "the column '%s' cannot be followed, as a file is for one domain; remove or "
                "rename it, and import each domain's rows with --domain",
                header_cell(header, header->row, FIELD_DOMAIN));
}

bool header_read(Header *header, Arena *arena, const SheetRow *row, size_t row_count, Error *error)
{
    *header = (Header){.row = row, .fields = arena_new(arena, row->cell_count, sizeof(Field))};
    for (Field field = FIELD_UNKNOWN; field < FIELD_COUNT; field++) {
        header->positions[field] = SIZE_MAX;
    }
    const ColumnCells *columns = survey_columns(arena, row, row_count);
    for (size_t i = 0; i < row->cell_count; i++) {
        const char *title = row->cells[i];
        Field field = field_of_column(title, columns[i]);
        if (!header_has(header, field)) {
            header->positions[field] = i;
        } else if (!may_repeat(field)) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the columns '%s' and '%s' mean the same; remove or rename one",
                        header_cell(header, row, field), title);
        }
        header->fields[i] = field;
        header->width = title[0] != '\0' ? i + 1 : header->width;
    }
    header->year = header_find_year(header_cell(header, row, FIELD_AMOUNT));
    return check_fields(header, error);
}
