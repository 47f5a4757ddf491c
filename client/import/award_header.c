#include "client/import/award_header.h"

#include <ctype.h>
#include <regex.h>

#include "lib/common/number.h"
#include "lib/common/units.h"

#define WORD_GAPS " \n\t-_()[],.:/*?"

/* An error message stops listing unknown titles at this length. */
enum {
    UNKNOWN_TITLES_LENGTH = 200
};

/* ---- The known words ---- */

/* Parts of regular expressions. */
#define WHOLE(words) "(^|[^a-z0-9])(" words ")([^a-z0-9]|$)"
#define HOURS "(h|hrs?|hours?)"

/* The spellings of each field's title: in lower case, without WORD_GAPS, between blanks. */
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

/* A title that contains one of these words may be an amount, a status or a fact about a member. */
static const char amount_hints[] = "alloc award amount budget grant hour hrs core- node-";
static const char status_hints[] =
    "status state stage decision outcome result approv awarded granted "
    "accept funded valid";
static const char member_hints[] = "mail role user member first last surname full phone orcid "
                                   "used usage position affiliation";

/* The words of a status, in the form that strip_to_letters gives. */
static const char granted_words[] =
    " active approved awarded granted accepted allocated funded current open enabled valid "
    "confirmed renewed extended running ongoing live paid ok ";
static const char refused_words[] =
    " denied rejected declined refused unsuccessful notapproved notawarded notfunded notgranted "
    "unfunded pending submitted requested proposed underreview inreview awaitingapproval "
    "pendingapproval pendingreview paymentpending paymentrequested paymentdeclined waitlisted "
    "deferred draft onhold expired revoked withdrawn cancelled canceled terminated inactive "
    "disabled suspended archived deleted removed superseded void ";
/* These words mean "not granted" only in a status column. In other columns they are common, and say
 * nothing about the award. */
static const char refused_only_as_status[] = " new closed ended completed finished ";
static const char non_award_words[] =
    " gpuhour gpuhours gpuh nodehour nodehours nodeh coreminutes cpuminutes coreseconds cpuseconds "
    "storage usd eur dollars euros thousands millions monthly permonth quarterly perquarter "
    "withdrawal deduction debit refund reduction transfer ";

/* The text without gaps, digits and anything from a bracket on: "Member 2 (login)" gives
 * "Member". */
static ShortText strip_to_letters(const char *text)
{
    ShortText letters = {""};
    size_t length = 0;
    for (; strchr("([", *text) == NULL && length + 1 < sizeof(letters.text); text++) {
        if (strchr(WORD_GAPS, *text) == NULL && !isdigit((unsigned char)*text)) {
            letters.text[length++] = *text;
        }
    }
    return letters;
}

/* Reads the next word between `gaps`, and moves `*text` past it. Returns false if there is none. */
static bool next_word(const char **text, const char *gaps, ShortText *word)
{
    const char *start = *text + strspn(*text, gaps);
    size_t length = strcspn(start, gaps);
    *word = (ShortText){""};
    memcpy(word->text, start, length < sizeof(word->text) ? length : sizeof(word->text) - 1);
    *text = start + length;
    return length > 0;
}

/* Whether any word of the list is part of the text, in any letter case. */
static bool text_has_any_word(const char *list, const char *text)
{
    for (ShortText word; next_word(&list, " ", &word);) {
        if (strcasestr(text, word.text) != NULL) {
            return true;
        }
    }
    return false;
}

/* ---- The status of a row ---- */

static bool says_yes(const char *cell)
{
    return list_has_word(" yes y true x 1 ", cell);
}

static bool says_no(const char *cell)
{
    return list_has_word(" no n false 0 ", cell);
}

static bool says_granted(const char *cell)
{
    return says_yes(cell) || list_has_word(granted_words, strip_to_letters(cell).text);
}

static bool names_refusal(const char *cell)
{
    return list_has_word(refused_words, strip_to_letters(cell).text);
}

static bool check_ignored_cell(const char *cell, Error *error)
{
    if (names_refusal(cell)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' suggests that this is not granted; remove the row, or else that word",
                    cell);
    }
    return !list_has_word(non_award_words, strip_to_letters(cell).text) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "'%s' suggests that this is no award in core-hours for a year; convert or remove "
                "the row, or else remove that word",
                cell);
}

/* The cell must not be blank. */
static bool read_status_cell(Field field, const char *cell, bool *is_refused, Error *error)
{
    if (field == FIELD_STATUS) {
        *is_refused = says_no(cell) || names_refusal(cell) ||
                      list_has_word(refused_only_as_status, strip_to_letters(cell).text);
        return *is_refused || says_granted(cell) ||
               FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' does not say whether this is granted; write 'approved' or 'denied', or "
                    "remove the column",
                    cell);
    }
    *is_refused = says_yes(cell) || names_refusal(cell);
    return *is_refused || says_no(cell) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither yes nor no", cell);
}

static bool check_ignored_cells(const AwardHeader *header, const SheetRow *row, Error *error)
{
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        Field field = header->fields[i];
        bool is_ignored = field == FIELD_UNKNOWN || field == FIELD_OTHER_AMOUNT ||
                          field == FIELD_RESOURCE || field == FIELD_REASON;
        if (is_ignored && !check_ignored_cell(row->cells[i], error)) {
            return FAIL_IN(error, "%s", header->row->cells[i]);
        }
    }
    return true;
}

bool header_read_status(const AwardHeader *header, const SheetRow *row, size_t *refusal,
                        Error *error)
{
    *refusal = SIZE_MAX;
    bool is_valid = true;
    bool has_status = false;
    for (size_t i = 0; i < header_cell_count(header, row); i++) {
        Field field = header->fields[i];
        bool is_refused = false;
        if ((field != FIELD_STATUS && field != FIELD_REFUSAL) || cell_is_blank(row->cells[i])) {
            continue;
        }
        if (!read_status_cell(field, row->cells[i], &is_refused, error)) {
            is_valid = FAIL_IN(error, "%s", header->row->cells[i]);
        } else if (is_refused) {
            *refusal = i;
            return true;
        }
        has_status = has_status || field == FIELD_STATUS;
    }
    if (!is_valid || cell_is_blank(header_cell(header, row, FIELD_AMOUNT))) {
        return is_valid;
    }
    if (header_has(header, FIELD_STATUS) && !has_status) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s is empty; write 'approved' or 'denied'",
                    header_cell(header, header->row, FIELD_STATUS));
    }
    return check_ignored_cells(header, row, error);
}

/* ---- The titles of the columns ---- */

typedef struct {
    bool has_status;
    bool has_number;
    bool has_other_text;
} ColumnContents;

static bool is_year(const char *word)
{
    word += strncasecmp(word, "fy", 2) == 0 ? 2 : 0;
    return strlen(word) == 4 && strspn(word, DIGITS) == 4 && text_starts_with(word, "20");
}

bool header_means_core_hours(const char *text)
{
    bool names_amount = false;
    for (ShortText word; next_word(&text, WORD_GAPS, &word);) {
        if (list_has_word(amount_words, word.text)) {
            names_amount = true;
        } else if (!list_has_word(filler_words, word.text) && !is_year(word.text)) {
            return false;
        }
    }
    return names_amount;
}

int header_find_year(const char *text)
{
    for (ShortText word; next_word(&text, WORD_GAPS, &word);) {
        if (is_year(word.text)) {
            return (int)strtol(word.text + strcspn(word.text, "2"), NULL, 10);
        }
    }
    return 0;
}

static bool check_row_for_other_unit(const regex_t *other_unit, const SheetRow *row, Error *error)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        /* An unquoted "x 1,000" is split into two cells. */
        Error joined;
        const char *title = row->cells[i];
        if (text_starts_with(sheet_cell(row, i + 1), "000")) {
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

/* Fails if a row above the header says something like "in millions". */
static bool check_rows_above(const Sheet *sheet, Error *error)
{
    const SheetRow *first = sheet->rows.items;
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
    for (size_t i = 0; i < COUNT_OF(patterns) && first < sheet->header && is_plain; i++) {
        regex_t pattern;
        if (regcomp(&pattern, patterns[i], REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
            memory_exhausted();
        }
        for (const SheetRow *row = first; row < sheet->header && is_plain; row++) {
            is_plain = check_row_for_other_unit(&pattern, row, error);
        }
        regfree(&pattern);
    }
    return is_plain;
}

static Field field_of_title(const char *title)
{
    ShortText letters = strip_to_letters(title);
    for (Field field = FIELD_PROJECT; field < FIELD_COUNT; field++) {
        /* "Rate (USD)" has another unit, and a column "Year 2" holds no years. */
        bool is_false_match = (field == FIELD_RATE && strpbrk(title, "([") != NULL) ||
                              (field == FIELD_YEAR && strpbrk(title, DIGITS) != NULL);
        if (list_has_word(titles[field], letters.text) && !is_false_match) {
            return field;
        }
    }
    if (header_means_core_hours(title)) {
        return FIELD_AMOUNT;
    }
    return text_has_any_word(amount_hints, title) ? FIELD_OTHER_AMOUNT : FIELD_UNKNOWN;
}

/* How many titles are known. Returns 0 unless there are two, and one is the project's. */
static size_t header_score(const SheetRow *row)
{
    size_t known_count = 0;
    bool has_project = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        Field field = field_of_title(row->cells[i]);
        known_count += field != FIELD_UNKNOWN;
        has_project = has_project || field == FIELD_PROJECT;
    }
    return has_project && known_count > 1 ? known_count : 0;
}

/* A weaker score than header_score: how many titles name the project, the amount or the members. */
static size_t partial_score(const SheetRow *row)
{
    size_t known_count = 0;
    size_t filled_count = 0;
    for (size_t i = 0; i < row->cell_count; i++) {
        Field field = field_of_title(row->cells[i]);
        known_count += field == FIELD_PROJECT || field == FIELD_AMOUNT || field == FIELD_MEMBERS;
        filled_count += row->cells[i][0] != '\0';
    }
    return filled_count > 1 ? known_count : 0;
}

static bool refuse_partial_header(const SheetRow *row, Error *error)
{
    Error unknown = {0};
    bool has_project = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        Field field = field_of_title(row->cells[i]);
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
           (text_has_only(cell, "0123456789 ,.") ||
            number_parse(cell, (NumberStyle){0}, &unused_number, &unused_error));
}

static ColumnContents *inspect_columns(Sheet *sheet)
{
    const SheetRow *header_row = sheet->header;
    ColumnContents *columns = arena_new(&sheet->arena, header_row->cell_count, sizeof(*columns));
    for (const SheetRow *row = header_row + 1; row < sheet_end(sheet); row++) {
        for (size_t i = 0; i < row->cell_count && i < header_row->cell_count; i++) {
            const char *cell = row->cells[i];
            if (is_number(cell)) {
                columns[i].has_number = true;
            } else if (!cell_is_blank(cell)) {
                columns[i].has_other_text = true;
                columns[i].has_status = columns[i].has_status || says_granted(cell) ||
                                        says_no(cell) || names_refusal(cell);
            }
        }
    }
    return columns;
}

/* Whether the title names a number that is not an amount, such as an id or a phone number. */
static bool is_title_of_identifier(const char *title)
{
    return list_has_word(" id gid uid no nr ", strip_to_letters(title).text) ||
           text_has_any_word("_id number code phone room year date #", title) ||
           strcasestr(title, " id") != NULL || strstr(title, "ID") != NULL;
}

/* Decides from the cells where the title is ambiguous. "State" may be a status or a part of a
 * country, and "Approved" a status or an amount. */
static Field field_of_column(const char *title, ColumnContents cells)
{
    Field field = field_of_title(title);
    bool is_undecided = field == FIELD_UNKNOWN || field == FIELD_OTHER_AMOUNT;
    if ((is_undecided || field == FIELD_AMOUNT) && cells.has_status && !cells.has_number &&
        text_has_any_word(status_hints, title)) {
        return FIELD_STATUS;
    }
    if (field != FIELD_UNKNOWN || title[0] == '\0') {
        return field;
    }
    if (cells.has_number && !cells.has_other_text && !is_title_of_identifier(title)) {
        return FIELD_OTHER_AMOUNT;
    }
    bool is_about_member = strcasecmp(title, "name") == 0 || text_has_any_word(member_hints, title);
    return is_about_member ? FIELD_ABOUT_MEMBER : FIELD_UNKNOWN;
}

static bool may_repeat(Field field)
{
    return field == FIELD_UNKNOWN || field == FIELD_MEMBERS || field == FIELD_REASON ||
           field == FIELD_UNIT || field >= FIELD_STATUS;
}

static bool check_fields(const AwardHeader *header, Error *error)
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

static bool assign_fields(AwardHeader *header, Sheet *sheet, Error *error)
{
    const SheetRow *row = sheet->header;
    *header =
        (AwardHeader){row, .fields = arena_new(&sheet->arena, row->cell_count, sizeof(Field))};
    for (Field field = FIELD_UNKNOWN; field < FIELD_COUNT; field++) {
        header->positions[field] = SIZE_MAX;
    }
    const ColumnContents *columns = inspect_columns(sheet);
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

bool header_read(AwardHeader *header, Sheet *sheet, const char *text, int rows_max, Error *error)
{
    if (sheet_parse_with_header(sheet, text, header_score, rows_max)) {
        return (assign_fields(header, sheet, error) ||
                FAIL_IN(error, "line %d", sheet->header->line)) &&
               check_rows_above(sheet, error);
    }
    if (sheet_parse_with_header(sheet, text, partial_score, 0)) {
        return refuse_partial_header(sheet->header, error);
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "no header was found; begin with a row such as project,core-hours,members, "
                "separated by commas, semicolons or tabs");
}
