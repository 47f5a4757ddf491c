#include "client/simulator/values_file.h"

#include <inttypes.h>
#include <limits.h>

#include "client/import/sheet.h"

enum {
    FILE_MIB_MAX = 256,
    PROBLEMS_SHOWN_MAX = 20,
};

typedef enum {
    TITLE_ID,
    TITLE_VALUE,
    TITLE_DURATION,
    TITLE_UNKNOWN,
} Title;

#define NO_COLUMN SIZE_MAX

typedef struct {
    int64_t id;
    TraceJob *job; /* NULL for a job that the trace skipped */
    int line;      /* of the row for this job, or 0 */
} KnownJob;

typedef struct {
    Sheet sheet;
    size_t columns[TITLE_UNKNOWN]; /* by title */
    ARRAY(KnownJob) known;         /* by id */
    Remarks *remarks;
    size_t bad_row_count;
} Reader;

static int is_part_of_title(int byte)
{
    return strchr(" \n_-", byte) == NULL;
}

static Title title_of(const char *cell)
{
    static const char *const spellings[] = {
        [TITLE_ID] = " jobid job id ",
        [TITLE_VALUE] = " value valuecurve ",
        [TITLE_DURATION] = " duration ",
    };
    return (Title)sheet_find_title(cell, is_part_of_title, spellings, TITLE_UNKNOWN);
}

static size_t score_header(const SheetRow *row)
{
    bool has[TITLE_UNKNOWN + 1] = {false};
    for (size_t i = 0; i < row->cell_count; i++) {
        has[title_of(row->cells[i])] = true;
    }
    return has[TITLE_ID] && has[TITLE_VALUE];
}

static bool read_header(Reader *reader, const char *text, Error *error)
{
    if (!sheet_parse_with_header(&reader->sheet, text, score_header, INT_MAX)) {
        return FAIL(
            error, ERROR_INVALID_ARGUMENT,
            "no header was found; begin with the row job_id,value or job_id,value,duration, "
            "separated by commas, semicolons or tabs");
    }
    const SheetRow *row = reader->sheet.header;
    for (size_t i = 0; i < row->cell_count; i++) {
        Title title = title_of(row->cells[i]);
        if (title != TITLE_UNKNOWN && reader->columns[title] != NO_COLUMN) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "line %d: the columns '%s' and '%s' mean the same; remove one", row->line,
                        row->cells[reader->columns[title]], row->cells[i]);
        }
        if (title != TITLE_UNKNOWN) {
            reader->columns[title] = i;
        } else if (row->cells[i][0] != '\0') {
            remarks_note(reader->remarks, row->line, "ignored the column '%s'", row->cells[i]);
        }
    }
    remarks_finish_notes(reader->remarks);
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return amount_compare(((const KnownJob *)a)->id, ((const KnownJob *)b)->id);
}

static void index_jobs(Reader *reader, Trace *trace)
{
    ARRAY_FOREACH(TraceJob, job, trace->jobs) {
        ARRAY_PUSH(reader->known, ((KnownJob){.id = job->id, .job = job}));
    }
    for (size_t i = 0; i < trace->skipped_ids.count; i++) {
        ARRAY_PUSH(reader->known, ((KnownJob){.id = trace->skipped_ids.items[i]}));
    }
    ARRAY_SORT(reader->known, compare_ids);
}

/* Accepts 15.0 for 15, as written by tools that treat the column as real numbers. */
static bool parse_id(const char *cell, int64_t *id, Error *error)
{
    char *text = memory_copy_text(cell);
    char *point = strchr(text, '.');
    if (point != NULL && (strcmp(point, ".0") == 0 || strcmp(point, ".00") == 0)) {
        *point = '\0';
    }
    bool is_valid = units_parse_integer(text, id, error);
    free(text);
    return is_valid || FAIL_IN(error, "the job id");
}

/* Finds the first job with the row's id, and records the row's line in it. Fails if there is no
 * such job, or if an earlier row has the same id. */
static KnownJob *match_job(const Reader *reader, const SheetRow *row, Error *error)
{
    KnownJob wanted = {0};
    if (!parse_id(sheet_cell(row, reader->columns[TITLE_ID]), &wanted.id, error)) {
        return NULL;
    }
    KnownJob *found = NULL;
    if (reader->known.items != NULL) {
        found =
            bsearch(&wanted, reader->known.items, reader->known.count, sizeof(wanted), compare_ids);
    }
    if (found == NULL) {
        error_set(error, ERROR_NOT_FOUND, "the trace has no job %" PRId64 "; correct the id",
                  wanted.id);
        return NULL;
    }
    while (found > reader->known.items && found[-1].id == wanted.id) {
        found--;
    }
    if (found->line != 0) {
        error_set(error, ERROR_INVALID_ARGUMENT, "job %" PRId64 " is on line %d too; remove one",
                  wanted.id, found->line);
        return NULL;
    }
    found->line = row->line;
    return found;
}

/* Whether a value or a duration has an unquoted comma, and so continues in the next cell. */
static bool is_cell_split(const Reader *reader, const SheetRow *row, Title title)
{
    size_t column = reader->columns[title];
    if (reader->sheet.separator != ',' || column == NO_COLUMN ||
        sheet_cell(row, column + 1)[0] == '\0') {
        return false;
    }
    Error joined;
    error_set(&joined, ERROR_NONE, "%s,%s", sheet_cell(row, column), sheet_cell(row, column + 1));
    JobEdit edit = {0};
    Error unused;
    bool is_one_value = job_edit_parse(&edit, title == TITLE_VALUE ? joined.message : NULL,
                                       title == TITLE_DURATION ? joined.message : NULL, &unused);
    free(edit.value);
    free(edit.duration);
    return is_one_value;
}

static bool check_cells(const Reader *reader, const SheetRow *row, Error *error)
{
    if (row->has_stray_quote) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has a stray quote; close or remove it");
    }
    bool is_split = is_cell_split(reader, row, TITLE_VALUE) ||
                    is_cell_split(reader, row, TITLE_DURATION) ||
                    sheet_first_text(row, reader->sheet.header->cell_count)[0] != '\0';
    return !is_split ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "its cells do not match the header; put quotes around a value or a duration that "
                "has commas");
}

static bool read_row(const Reader *reader, const SheetRow *row, Error *error)
{
    const KnownJob *first = check_cells(reader, row, error) ? match_job(reader, row, error) : NULL;
    if (first == NULL) {
        return false;
    }
    JobEdit edit = {0};
    bool is_valid = job_edit_parse(&edit, sheet_cell(row, reader->columns[TITLE_VALUE]),
                                   sheet_cell(row, reader->columns[TITLE_DURATION]), error);
    const KnownJob *end = reader->known.items + reader->known.count;
    for (const KnownJob *at = first; is_valid && at < end && at->id == first->id; at++) {
        if (at->job != NULL) {
            at->job->value = value_curve_copy(edit.value);
            at->job->duration = distribution_copy(edit.duration);
        }
    }
    free(edit.value);
    free(edit.duration);
    return is_valid;
}

static bool read_rows(Reader *reader, Error *error)
{
    if (reader->sheet.header + 1 == sheet_end(&reader->sheet)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "there are no rows beneath the header");
    }
    for (const SheetRow *row = reader->sheet.header + 1; row < sheet_end(&reader->sheet); row++) {
        Error problem;
        if (!read_row(reader, row, &problem) && reader->bad_row_count++ < PROBLEMS_SHOWN_MAX) {
            remarks_add_problem(reader->remarks, row->line, problem.message);
        }
    }
    return reader->bad_row_count == 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "nothing was replayed; correct the bad rows (%zu in all)", reader->bad_row_count);
}

bool values_file_read(Trace *trace, const char *path, Remarks *remarks, Error *error)
{
    char *text = sheet_read_text(path, FILE_MIB_MAX, error);
    Reader reader = {.columns = {NO_COLUMN, NO_COLUMN, NO_COLUMN}, .remarks = remarks};
    index_jobs(&reader, trace);
    bool is_read = text != NULL && read_header(&reader, text, error) && read_rows(&reader, error);
    ARRAY_FREE(reader.known);
    sheet_free(&reader.sheet);
    free(text);
    return is_read || FAIL_IN(error, "%s", path);
}
