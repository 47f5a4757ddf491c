#include "client/import/job_sheet.h"

#include <ctype.h>
#include <time.h>

#include "client/import/columns.h"
#include "client/import/sacct_fields.h"
#include "lib/common/host_list.h"
#include "lib/common/units.h"
#include "lib/common/zone_file.h"
#include "lib/engine/model/job.h"

enum {
    JOB_COLUMN_ID = SIZE_COLUMN_COUNT,
    JOB_COLUMN_SUBMIT,
    JOB_COLUMN_START,
    JOB_COLUMN_WAIT,
    JOB_COLUMN_RUN,
    JOB_COLUMN_END,
    JOB_COLUMN_LIMIT,
    JOB_COLUMN_PROJECT,
    JOB_COLUMN_USER,
    JOB_COLUMN_PARTITION,
    JOB_COLUMN_PRIORITY,
    JOB_COLUMN_NODES,
    JOB_COLUMN_FEATURES,
    JOB_COLUMN_EXCLUSIVE,
    JOB_COLUMN_NODE_LIST,
    JOB_COLUMN_EXCLUDE,
    JOB_COLUMN_COUNT,
};

enum {
    HEADER_TITLES_MIN = 3,
    /* A spreadsheet counts dates in days. These are its numbers for the years 2000 and 2100. */
    DAY_NUMBER_MIN = 36526,
    DAY_NUMBER_MAX = 73051,
};

/* ---- The header ---- */

static HeaderScore score_header;

static const char *const spellings[JOB_COLUMN_COUNT] = {
    SIZE_COLUMN_SPELLINGS,
    [JOB_COLUMN_ID] = " jobid job id ",
    [JOB_COLUMN_SUBMIT] = " submit submits submitted submittime submission ",
    [JOB_COLUMN_START] = " start starts started starttime ",
    [JOB_COLUMN_WAIT] = " wait waits waittime ",
    [JOB_COLUMN_RUN] = " run runs runtime runtimes elapsed duration ",
    [JOB_COLUMN_END] = " end ends ended endtime ",
    [JOB_COLUMN_LIMIT] = " limit limits timelimit timelimits ",
    [JOB_COLUMN_PROJECT] = " project account ",
    [JOB_COLUMN_USER] = " user username ",
    [JOB_COLUMN_PARTITION] = " partition queue ",
    [JOB_COLUMN_PRIORITY] = " priority ",
    [JOB_COLUMN_NODES] = " nodes ",
    [JOB_COLUMN_FEATURES] = " features feature ",
    [JOB_COLUMN_EXCLUSIVE] = " exclusive ",
    [JOB_COLUMN_NODE_LIST] = " nodelist ",
    [JOB_COLUMN_EXCLUDE] = " exclude ",
};

static const ColumnFormat format = {spellings, JOB_COLUMN_COUNT, score_header,
                                    "job_id,submit,run,limit,project,user,cores"};

/* sacct has many of the same titles, but has other words for the cores and the run time. */
static size_t score_header(const SheetRow *row)
{
    size_t known = 0;
    bool has_own_title = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        const char *title = row->cells[i];
        SacctField field = sacct_field_of(title, strlen(title));
        /* A semicolon begins a comment in the Standard Workload Format. */
        if (field == SACCT_CPUS || field == SACCT_TRES || title[0] == ';') {
            return 0;
        }
        size_t column = columns_find_title(&format, title);
        known += column < JOB_COLUMN_COUNT;
        has_own_title |=
            (column == SIZE_COLUMN_CORES || column == JOB_COLUMN_RUN) && field >= SACCT_FIELD_COUNT;
    }
    return has_own_title && known >= HEADER_TITLES_MIN ? known : 0;
}

bool lines_look_like_job_sheet(const Lines *lines)
{
    char *head = memory_copy_text(lines_head(lines));
    sheet_tidy_text(head);
    Sheet sheet = {0};
    bool has_header =
        !lines_are_json(lines) && sheet_parse_with_header(&sheet, head, score_header, 0);
    sheet_free(&sheet);
    free(head);
    return has_header;
}

static bool check_columns(const Columns *columns, Error *error)
{
    bool has_start = columns_have(columns, JOB_COLUMN_START);
    bool knows_start = has_start || columns_have(columns, JOB_COLUMN_WAIT);
    const char *missing = NULL;
    if (!columns_have(columns, SIZE_COLUMN_CORES)) {
        missing = "cores";
    } else if (!columns_have(columns, JOB_COLUMN_SUBMIT) && !has_start) {
        missing = "submit";
    } else if (!columns_have(columns, JOB_COLUMN_RUN) &&
               !(knows_start && columns_have(columns, JOB_COLUMN_END))) {
        missing = "run, or else start and end";
    }
    return missing == NULL || FAIL(error, ERROR_INVALID_ARGUMENT,
                                   "a table of jobs needs the column %s; a usual header is %s",
                                   missing, format.usual_header);
}

/* ---- Times ---- */

typedef struct {
    JobSheetOptions options;
    Columns columns;
    int64_t row_count;
    OptionalAmount is_dated; /* 0 or 1, by the first job */
    Arena arena;             /* of one row */
} Reader;

static int64_t offset_at(const Zone *zone, int64_t time)
{
    return zone != NULL ? zone_offset(zone, time) : zone_local_offset(time);
}

static bool may_be_day_number(const char *text)
{
    char *rest = NULL;
    long long whole = strtoll(text, &rest, 10);
    return whole >= DAY_NUMBER_MIN && whole < DAY_NUMBER_MAX && (*rest == '.' || *rest == ',') &&
           !text_has_only(rest + 1, "0");
}

static bool read_time(Reader *reader, size_t column, OptionalAmount *time,
                      Fairshare__V1__PastRun *run, Error *error)
{
    Columns *columns = &reader->columns;
    const char *text = columns_text(columns, column);
    bool is_date = text[0] != '\0' && (strpbrk(text + 1, "-/") != NULL ||
                                       (strchr(text, ':') != NULL && strchr(text, '.') != NULL));
    if (!is_date && !reader->is_dated.given && may_be_day_number(text)) {
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "'%.40s' may be a spreadsheet's number for a date; save dates as "
                  "YYYY-MM-DD HH:MM:SS, or give whole seconds",
                  text);
        return columns_fail_in(columns, column, error);
    }
    if (!is_date) {
        return columns_read_seconds(columns, column, time, error);
    }
    time->given = true;
    if (!units_parse_time(text, &time->value, error)) {
        return columns_fail_in(columns, column, error);
    }
    if (time_text_is_local(text)) {
        const Zone *zone = reader->options.zone;
        int64_t offset = offset_at(zone, time->value - offset_at(zone, time->value));
        time->value = amount_max(time->value - offset, 0);
        run->optional_utc_offset_case = FAIRSHARE__V1__PAST_RUN__OPTIONAL_UTC_OFFSET_UTC_OFFSET;
        run->utc_offset = (int32_t)offset;
    }
    return true;
}

static bool read_limit(Columns *columns, OptionalAmount *limit, Error *error)
{
    return list_has_word(" unlimited infinite -1 ", columns_text(columns, JOB_COLUMN_LIMIT)) ||
           columns_read_seconds(columns, JOB_COLUMN_LIMIT, limit, error);
}

/* The times of one row. Any may be missing. */
typedef struct {
    OptionalAmount submit;
    OptionalAmount start;
    OptionalAmount wait;
    OptionalAmount run;
    OptionalAmount end;
    OptionalAmount limit;
} RowTimes;

static bool read_row_times(Reader *reader, RowTimes *times, Fairshare__V1__PastRun *run,
                           Error *error)
{
    Columns *columns = &reader->columns;
    /* The start comes last, because the run keeps the offset of its zone. */
    return read_time(reader, JOB_COLUMN_END, &times->end, run, error) &&
           read_time(reader, JOB_COLUMN_SUBMIT, &times->submit, run, error) &&
           read_time(reader, JOB_COLUMN_START, &times->start, run, error) &&
           columns_read_seconds(columns, JOB_COLUMN_WAIT, &times->wait, error) &&
           columns_read_seconds(columns, JOB_COLUMN_RUN, &times->run, error) &&
           read_limit(columns, &times->limit, error);
}

static bool check_times(Reader *reader, const Fairshare__V1__PastRun *run, Error *error)
{
    if (run->start_time < run->submit_time) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it starts before its submission");
    }
    if (run->run_time < 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it ends before its start");
    }
    if (run->end_time > TIME_MAX / 2 || amount_max(run->run_time, run->time_limit) > DURATION_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "its times are too large; give seconds, and not milliseconds");
    }
    bool is_dated = run->submit_time >= EPOCH_TIME_MIN;
    reader->is_dated = amount_given(amount_or(reader->is_dated, is_dated));
    return reader->is_dated.value == is_dated ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "its submission is %s 1980, and that of the first job is not; give dates in all "
                "rows, or seconds from 0 in all",
                is_dated ? "after" : "before");
}

static bool read_times(Reader *reader, RunLine *line, Error *error)
{
    Fairshare__V1__PastRun *run = line->run;
    RowTimes times = {0};
    if (!read_row_times(reader, &times, run, error)) {
        return false;
    }
    if (!times.submit.given && !times.start.given) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has no submit time; fill in that column");
    }
    bool knows_start = times.start.given || times.wait.given;
    if (!times.run.given && !(knows_start && times.end.given)) {
        line->skip_reason = "no run time or no cores";
        return true;
    }
    run->submit_time = amount_or(times.submit, amount_max(times.start.value - times.wait.value, 0));
    run->start_time = amount_or(times.start, amount_add(run->submit_time, times.wait.value));
    if (!knows_start && times.end.given) {
        run->start_time = times.end.value - times.run.value;
    }
    run->run_time = amount_or(times.run, times.end.value - run->start_time);
    run->end_time = amount_add(run->start_time, run->run_time);
    run->time_limit = times.limit.value > 0 ? times.limit.value : run->run_time;
    line->lacks_start = !knows_start && !times.end.given;
    if (!check_times(reader, run, error)) {
        return false;
    }
    line->is_undated = !reader->is_dated.value && reader->options.origin == 0;
    past_run_shift(run, reader->is_dated.value ? 0 : reader->options.origin);
    return true;
}

/* ---- The rest of a row ---- */

static bool read_name(const Reader *reader, size_t column, const char *what, char **name,
                      Error *error)
{
    const char *text = columns_text(&reader->columns, column);
    if (text[0] != '\0') {
        *name = (char *)text;
    }
    return text[0] == '\0' || columns_check_name(what, text, error);
}

/* Tools that treat a column as real numbers write 15.0 for 15. */
static char *tidy_id(Arena *arena, const char *cell)
{
    char *id = arena_copy_text(arena, cell);
    char *rest = id + strspn(id, DIGITS);
    if (rest != id && (strcmp(rest, ".0") == 0 || strcmp(rest, ".00") == 0)) {
        *rest = '\0';
    }
    return id;
}

static bool read_names(Reader *reader, RunLine *line, Error *error)
{
    Fairshare__V1__PastRun *run = line->run;
    run->user = DEFAULT_NAME;
    if (!columns_have(&reader->columns, JOB_COLUMN_ID)) {
        run->id = arena_copy_text(&reader->arena, units_format_name("", reader->row_count).text);
    }
    if (!read_name(reader, JOB_COLUMN_ID, "job id", &run->id, error) ||
        !read_name(reader, JOB_COLUMN_USER, "user", &run->user, error)) {
        return false;
    }
    if (run->id[0] == '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has no job id; fill in that column");
    }
    run->id = tidy_id(&reader->arena, run->id);
    line->number = strtoll(run->id, NULL, 10);
    run->project = run->user;
    return read_name(reader, JOB_COLUMN_PROJECT, "project", &run->project, error) &&
           read_name(reader, JOB_COLUMN_PARTITION, "partition", &run->partition, error);
}

static bool read_host_list(Reader *reader, size_t column, const char **list, Error *error)
{
    *list = columns_copy_list(&reader->columns, column, &reader->arena);
    bool is_valid =
        strlen(*list) <= NODE_LIST_LENGTH_MAX ||
        FAIL(error, ERROR_INVALID_ARGUMENT,
             "the host list is longer than %d bytes; write it with ranges", NODE_LIST_LENGTH_MAX);
    return (is_valid && (**list == '\0' || host_list_check(*list, error))) ||
           columns_fail_in(&reader->columns, column, error);
}

/* The column has a count, or else the nodes that the job ran on, as --jobs-out writes them. */
static bool read_nodes(Reader *reader, Fairshare__V1__PastRun *run, Resources *size, Error *error)
{
    const char *text = columns_text(&reader->columns, JOB_COLUMN_NODES);
    if (isalpha((unsigned char)text[0])) {
        return read_host_list(reader, JOB_COLUMN_NODES, (const char **)&run->nodes, error);
    }
    OptionalAmount count = amount_given(size->of[RESOURCE_NODES]);
    bool is_read = columns_read_count(&reader->columns, JOB_COLUMN_NODES, &count, error);
    size->of[RESOURCE_NODES] = count.value;
    return is_read;
}

static bool read_constraints(Reader *reader, Requirements *wanted, Error *error)
{
    Columns *columns = &reader->columns;
    wanted->features = columns_copy_list(columns, JOB_COLUMN_FEATURES, &reader->arena);
    return (wanted->features[0] == '\0' || features_check(wanted->features, true, error)) &&
           columns_read_flag(columns, JOB_COLUMN_EXCLUSIVE, &wanted->exclusive, error) &&
           read_host_list(reader, JOB_COLUMN_NODE_LIST, &wanted->nodes, error) &&
           read_host_list(reader, JOB_COLUMN_EXCLUDE, &wanted->excluded_nodes, error);
}

static bool read_priority(Columns *columns, OptionalAmount *priority, Error *error)
{
    if (!columns_read_count(columns, JOB_COLUMN_PRIORITY, priority, error)) {
        return false;
    }
    return priority->value <= PRIORITY_MAX ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "its priority is over %d; correct it, or rename the column", PRIORITY_MAX);
}

/* What a job has held has one type. Of alternatives, only the resource is known. */
static void set_held_size(Arena *arena, Fairshare__V1__PastRun *run, const ResourceSet *asked)
{
    ResourceList held = {0};
    ARRAY_FOREACH(const NamedAmount, item, asked->named) {
        if (strchr(item->name, '|') == NULL) {
            resource_list_add(&held, item->name, item->amount);
        }
    }
    run->size = resources_message_new(arena, &asked->size, &held);
    resource_list_free(&held);
}

/* The caller frees the resources of `wanted` even on failure. */
static bool read_job(Reader *reader, RunLine *line, Requirements *wanted, Error *error)
{
    ResourceSet asked = {0};
    bool is_read = columns_check_row(&reader->columns, error) && read_names(reader, line, error) &&
                   columns_read_size(&reader->columns, true, &asked, error) &&
                   read_nodes(reader, line->run, &asked.size, error) &&
                   read_constraints(reader, wanted, error) &&
                   read_priority(&reader->columns, &line->priority, error) &&
                   read_times(reader, line, error);
    wanted->resources = asked.named;
    set_held_size(&reader->arena, line->run, &asked);
    if (line->run->run_time == 0 || line->run->size->cores == 0) {
        line->skip_reason = "no run time or no cores";
    }
    return is_read;
}

static bool pass_row_to_sink(Reader *reader, RunSink sink, Error *error)
{
    Fairshare__V1__PastRun run = FAIRSHARE__V1__PAST_RUN__INIT;
    run.line = reader->columns.line;
    run.outcome = FAIRSHARE__V1__OUTCOME__OUTCOME_FINISHED;
    Requirements wanted = {0};
    RunLine line = {.run = &run, .requirements = &wanted};
    Error fault;
    reader->row_count++;
    bool is_taken = read_job(reader, &line, &wanted, &fault)
                        ? sink.take(sink.context, &line, error)
                        : run_sink_take_bad(sink, run.line, &fault, error);
    resource_list_free(&wanted.resources);
    arena_reset(&reader->arena);
    return is_taken || FAIL_IN(error, "line %" PRId64, run.line);
}

bool job_sheet_read(Lines *lines, JobSheetOptions options, RunSink sink, Error *error)
{
    tzset();
    Reader reader = {.options = options};
    bool is_read = columns_open(&reader.columns, lines, &format, options.remarks, error) &&
                   check_columns(&reader.columns, error);
    while (is_read && columns_next(&reader.columns)) {
        is_read = pass_row_to_sink(&reader, sink, error);
    }
    columns_close(&reader.columns);
    arena_free(&reader.arena);
    return is_read && (reader.row_count > 0 ||
                       FAIL(error, ERROR_INVALID_ARGUMENT, "there are no rows beneath the header"));
}
