#include "client/import/sacct.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "client/import/sacct_fields.h"
#include "lib/common/host_list.h"
#include "lib/common/name.h"
#include "lib/common/zone_file.h"
#include "lib/engine/model/resources.h"
#include "proto/codec/message.h"

/* No Slurm job is from before 2000. Slurm shows a time that it never set as 1970. */
#define EARLIEST_TIME (30 * SECONDS_PER_YEAR)

/* Slurm's internal id for the name "gpu". Some versions print it instead of the name. */
#define GPU_AS_NUMBER "7696487"

/* ---- A run's size and billing ---- */

/* Slurm may count the same GPUs twice: all together, and by type. */
typedef struct {
    int64_t of_any_type;
    int64_t by_type;
} GpuCounts;

static int64_t gpu_total(GpuCounts counts)
{
    return amount_max(counts.of_any_type, counts.by_type);
}

/* sacct writes 1,536 as 1.50K. Does nothing for empty text. */
static bool read_count(const char *title, char *text, int64_t *count, Error *error)
{
    size_t length = strlen(text);
    if (length < 2 || text[length - 1] != 'K') {
        return length == 0 || units_parse_count(text, count, error) || FAIL_IN(error, "%s", title);
    }
    text[length - 1] = 'G'; /* parsed as memory, 1G is 1,024 MiB */
    return units_parse_memory(text, count, error) || FAIL_IN(error, "%s", title);
}

static bool add_gpus(GpuCounts *counts, bool has_type, char *text, Error *error)
{
    int64_t count = 0;
    int64_t *sum = has_type ? &counts->by_type : &counts->of_any_type;
    bool is_read = read_count("GPUs", text, &count, error);
    *sum = amount_add(*sum, count);
    return is_read;
}

/* Does nothing for empty text. */
static bool read_billing(char *text, Fairshare__V1__PastRun *run, ShortText *billing, Error *error)
{
    if (text[0] == '\0') {
        return true;
    }
    Fraction rate = FRACTION_ZERO;
    bool is_read = strchr(text, 'K') != NULL
                       ? read_count("billing", text, &rate.numerator, error)
                       : units_parse_fraction(text, &rate, error) || FAIL_IN(error, "billing");
    if (is_read && rate.numerator / rate.denominator > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "its billing is over 10^12");
    }
    *billing =
        rate.denominator == 1 ? units_format_name("", rate.numerator) : units_format_fraction(rate);
    run->billing_rate = billing->text;
    return is_read;
}

/* Reads AllocTRES, such as "billing=4,cpu=4,gres/gpu:a100=1,gres/gpu=1,mem=8G,node=1". */
static bool read_tres(char *text, Fairshare__V1__PastRun *run, ShortText *billing, Error *error)
{
    Fairshare__V1__Resources *size = run->size;
    GpuCounts gpus = {0};
    bool is_read = true;
    while (is_read && text_is_given(text)) {
        char *amount = strsep(&text, ",");
        char *key = strsep(&amount, "=");
        if (amount == NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "'%.40s' in AllocTRES has no amount", key);
        }
        key += strspn(key, " ");
        bool is_typed_gpu = text_starts_with(key, "gres/gpu:");
        if (strcmp(key, "cpu") == 0) {
            is_read = read_count(key, amount, &size->cores, error);
        } else if (strcmp(key, "node") == 0) {
            is_read = read_count(key, amount, &size->nodes, error);
        } else if (strcmp(key, "billing") == 0) {
            is_read = read_billing(amount, run, billing, error);
        } else if (is_typed_gpu || strcmp(key, "gres/gpu") == 0) {
            is_read = add_gpus(&gpus, is_typed_gpu, amount, error);
        } else if (strcmp(key, "mem") == 0) {
            is_read = units_parse_memory(amount, &size->memory_mib, error) || FAIL_IN(error, "mem");
        }
    }
    size->gpus = gpu_total(gpus);
    return is_read;
}

/* Reads one item of AllocGRES, such as "gpu", "gpu:2", "gpu:a100", "gpu:1g.5gb:2(IDX:0-1)" or
 * "gres/gpu=2". */
static bool read_one_gres(char *text, GpuCounts *gpus, Error *error)
{
    *strchrnul(text, '(') = '\0';
    const char *name = strsep(&text, ":=");
    if (strcmp(name, "gres") == 0 && text != NULL) {
        name = strsep(&text, ":=");
    }
    if (strcmp(name, "gpu") != 0 && strcmp(name, "gres/gpu") != 0 &&
        strcmp(name, GPU_AS_NUMBER) != 0) {
        return true;
    }
    bool has_type = text != NULL && !text_has_only(text, DIGITS);
    if (has_type) {
        strsep(&text, ":=");
    }
    return add_gpus(gpus, has_type, text != NULL ? text : (char[]){"1"}, error);
}

/* A site that has no TRES for its GPUs shows them only in AllocGRES. */
static bool read_gres(char *text, Fairshare__V1__Resources *size, Error *error)
{
    GpuCounts gpus = {0};
    while (text_is_given(text)) {
        if (!read_one_gres(strsep(&text, ","), &gpus, error)) {
            return FAIL_IN(error, "AllocGRES");
        }
    }
    size->gpus = size->gpus > 0 ? size->gpus : gpu_total(gpus);
    return true;
}

static bool refuse_truncated(SacctField field, Error *error)
{
    return SACCT_FAIL(error, SACCT_FILE_ERROR, "%s is truncated", sacct_field_title(field));
}

/* At its default width, AllocTRES shows little more than "billing=4+". The job is then billed by
 * its cores, unless the visible digits show that Slurm billed something else. */
static bool read_truncated_tres(const SacctFields *fields, Fairshare__V1__PastRun *run,
                                ShortText *billing, Error *error)
{
    if (!fields->has[SACCT_CPUS]) {
        return refuse_truncated(SACCT_TRES, error);
    }
    if (!text_starts_with(fields->text[SACCT_TRES], "billing=")) {
        return true;
    }
    char *digits = fields->text[SACCT_TRES] + strlen("billing=");
    size_t length = strcspn(digits, ",+");
    if (digits[length] == ',') {
        digits[length] = '\0';
        return read_billing(digits, run, billing, error);
    }
    return strncmp(digits, fields->text[SACCT_CPUS], length) == 0 ||
           refuse_truncated(SACCT_TRES, error);
}

/* Fills in the run's size and billing rate. The rate's text is kept in `billing`. */
static bool read_size(const SacctFields *fields, Fairshare__V1__PastRun *run, ShortText *billing,
                      Error *error)
{
    if (fields->is_cut[SACCT_GRES]) {
        return refuse_truncated(SACCT_GRES, error);
    }
    char *const *text = fields->text;
    bool is_cut = fields->is_cut[SACCT_TRES];
    run->only_cores = text[SACCT_TRES][0] == '\0' || is_cut;
    Fairshare__V1__Resources *size = run->size;
    bool is_read = read_count("AllocCPUS", text[SACCT_CPUS], &size->cores, error) &&
                   read_count("NNodes", text[SACCT_NODES], &size->nodes, error) &&
                   read_billing(text[SACCT_BILLING], run, billing, error) &&
                   (is_cut ? read_truncated_tres(fields, run, billing, error)
                           : read_tres(text[SACCT_TRES], run, billing, error)) &&
                   read_gres(text[SACCT_GRES], size, error);
    int64_t largest =
        amount_max(amount_max(size->cores, size->gpus), amount_max(size->memory_mib, size->nodes));
    return is_read && (largest <= RESOURCE_MAX ||
                       FAIL(error, ERROR_INVALID_ARGUMENT, "the job has over 10^12 of a resource"));
}

/* ---- A run's named resources and nodes ---- */

/* Adds one item of AllocTRES, if it is a GRES or a licence: "gres/gpu:a100=2" as gpu:a100, and
 * "license/matlab@server=1" as license:matlab. Modifies the item. */
static void add_named_tres(char *item, ResourceList *named)
{
    char *key = strsep(&item, "=");
    key += strspn(key, " ");
    bool is_licence = text_starts_with(key, "license/");
    if (item == NULL || (!is_licence && !text_starts_with(key, "gres/"))) {
        return;
    }
    *strchrnul(key, '@') = '\0';
    Sentence name = sentence_format("%s%s", is_licence ? "license:" : "", text_after(key, '/'));
    int64_t amount = 0;
    Error unused;
    if (resource_name_common(name.text) == RESOURCE_COUNT &&
        read_count(key, item, &amount, &unused)) {
        resource_list_add(named, name.text, amount);
    }
}

/* Slurm gives a GRES both in all and by type. Its types are kept if they are all of it. The total
 * of the GPUs is not in the list, so their types are always kept. */
static bool is_counted_elsewhere(const ResourceList *all, const char *name)
{
    Sentence resource = sentence_format("%.*s", (int)strcspn(name, ":"), name);
    int64_t total = resource_list_get(all, resource.text);
    bool types_are_all = resource_list_total(all, resource.text) - total >= total;
    return strchr(name, ':') != NULL ? !types_are_all : types_are_all;
}

/* The run is billed without them too, so one that the daemon would refuse is left out. Call this
 * before read_size, which modifies the text. */
static void read_named_resources(const SacctFields *fields, Fairshare__V1__Resources *size,
                                 Arena *arena)
{
    if (fields->is_cut[SACCT_TRES] || strchr(fields->text[SACCT_TRES], '/') == NULL) {
        return;
    }
    ResourceList all = {0};
    char *rest = arena_copy_text(arena, fields->text[SACCT_TRES]);
    while (rest != NULL && all.count < RESOURCE_LIST_MAX) {
        add_named_tres(strsep(&rest, ","), &all);
    }
    ResourceList kept = {0};
    ARRAY_FOREACH(const NamedAmount, item, all) {
        Error unused;
        if (!is_counted_elsewhere(&all, item->name)) {
            resource_list_add_checked(&kept, item->name, item->amount, false, &unused);
        }
    }
    size->named = named_amounts_new(arena, &kept, &size->n_named);
    resource_list_free(&kept);
    resource_list_free(&all);
}

/* The column may also be truncated, or say "None assigned". The nodes are then unknown. */
static void read_node_list(const SacctFields *fields, Fairshare__V1__PastRun *run)
{
    char *list = fields->text[SACCT_NODE_LIST];
    Error unused;
    if (list[0] != '\0' && !fields->is_cut[SACCT_NODE_LIST] &&
        strlen(list) <= NODE_LIST_LENGTH_MAX && host_list_check(list, &unused)) {
        run->nodes = list;
    }
}

/* ---- A run's times ---- */

/* The two instants that a local time may mean, the earlier first. They differ only in the hour
 * that is repeated when the clocks go back. */
typedef struct {
    int64_t of[2];
    bool is_local;
    int64_t as_utc; /* the local time, read as if it were UTC */
} TimeCandidates;

static int64_t offset_at(const Zone *zone, int64_t time)
{
    return zone != NULL ? zone_offset(zone, time) : zone_local_offset(time);
}

/* Leaves `candidates` unchanged for a time that Slurm does not know. */
static bool read_time(const SacctFields *fields, SacctField field, const Zone *zone,
                      TimeCandidates *candidates, Error *error)
{
    const char *text = fields->text[field];
    if (!sacct_time_is_known(text)) {
        return true;
    }
    int64_t time = 0;
    if (!units_parse_time(text, &time, error) || strlen(text) < strlen("999999999") ||
        (strchr(text, '-') != NULL && strchr(text, ':') == NULL)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s '%.40s' is not a whole date and time",
                    sacct_field_title(field), text);
    }
    *candidates = (TimeCandidates){{time, time}, time_text_is_local(text), time};
    if (!candidates->is_local) {
        return true;
    }
    int64_t before = offset_at(zone, time - SECONDS_PER_DAY);
    int64_t after = offset_at(zone, time + SECONDS_PER_DAY);
    bool fits_before = before == after || offset_at(zone, time - before) == before;
    bool fits_after = before == after || offset_at(zone, time - after) == after;
    candidates->of[0] = time - (fits_before ? before : after);
    candidates->of[1] = time - (fits_after ? after : before);
    return fits_before || fits_after ||
           FAIL(error, SACCT_FILE_ERROR,
                "the clocks skip %s in this time zone; name the one that sacct ran in", text);
}

/* Reads [D-]HH:MM:SS, MM:SS, or a plain number of `unit` seconds. Does nothing if the field is
 * empty, or if `seconds` is given already. */
static bool read_duration(const SacctFields *fields, SacctField field, int64_t unit,
                          OptionalAmount *seconds, Error *error)
{
    const char *text = fields->text[field];
    if (text[0] == '\0' || seconds->given) {
        return true;
    }
    const char *colon = strchr(text, ':');
    bool lacks_hours = colon != NULL && colon == strrchr(text, ':');
    bool is_read = colon != NULL
                       ? units_parse_duration(lacks_hours ? units_format("00:%s", text).text : text,
                                              &seconds->value, error)
                       : units_parse_count(text, &seconds->value, error);
    *seconds = amount_given(amount_multiply(seconds->value, colon != NULL ? 1 : unit));
    return (is_read && seconds->value <= DURATION_MAX) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "%s '%.40s' is not a length of time",
                sacct_field_title(field), text);
}

/* UNLIMITED, Partition_Limit and INVALID all mean that the job has no limit of its own. */
static bool read_limit(const SacctFields *fields, Fairshare__V1__PastRun *run, Error *error)
{
    SacctField field = fields->text[SACCT_RAW_LIMIT][0] != '\0' ? SACCT_RAW_LIMIT : SACCT_LIMIT;
    OptionalAmount limit = {0};
    if (isalpha((unsigned char)fields->text[field][0])) {
        return true;
    }
    bool is_read = read_duration(fields, field, SECONDS_PER_MINUTE, &limit, error);
    run->time_limit = amount_or(limit, run->run_time);
    return is_read;
}

/* Picks the candidates for start and end that are closest, but at least `length` seconds apart. */
static Span choose_span(TimeCandidates submit, TimeCandidates start, TimeCandidates end,
                        int64_t length)
{
    Span best = {start.of[0], end.of[1]};
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        for (size_t j = 0; j < 2; j++) {
            int64_t excess = end.of[j] - start.of[i] - length;
            bool is_possible = excess >= 0 && (i == 1 || start.of[i] >= submit.of[0]);
            if (is_possible && excess < least) {
                least = excess;
                best = (Span){start.of[i], end.of[j]};
            }
        }
    }
    return best;
}

/* Whether to believe an Elapsed that is `seconds` longer than End - Start. That happens if the
 * times were saved without seconds, or are read in a zone whose clocks did not go back. Any other
 * excess means that sacct has truncated the times to a window, and then End - Start is used. */
static bool is_excess_plausible(int64_t seconds, bool is_local)
{
    return seconds < SECONDS_PER_MINUTE || (is_local && seconds == SECONDS_PER_HOUR);
}

static bool set_span(RunLine *line, Span span, int64_t run_time, bool is_local, Error *error)
{
    int64_t length = span.until - span.from;
    if (run_time > 0 && span.from < EARLIEST_TIME) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "its Start is before the year 2000");
    }
    if (run_time > 0 && !is_excess_plausible(run_time - length, is_local)) {
        if (length < 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "its End is before its Start");
        }
        run_time = length;
        line->is_shortened = true;
    }
    line->run->start_time = span.from;
    line->run->run_time = run_time;
    line->run->end_time = amount_max(span.until, span.from + run_time);
    return true;
}

static void set_submit_and_eligible(Fairshare__V1__PastRun *run, int64_t submit_time,
                                    int64_t eligible_time)
{
    /* In the row that follows a resize, Submit is the time of the resize, but Start may still be
     * the job's first start. */
    if (submit_time > run->start_time && submit_time <= run->end_time) {
        past_run_move_start(run, submit_time);
    }
    run->submit_time =
        submit_time >= EARLIEST_TIME ? amount_min(submit_time, run->start_time) : run->start_time;
    if (eligible_time > run->submit_time) {
        run->not_before = amount_min(eligible_time, run->start_time);
    }
}

/* Fills in the run's times, run time and limit, for a job that has started and ended. A time
 * without an offset is in `zone`, or in the local zone if that is NULL. A time in a repeated
 * hour is read so that it agrees with Elapsed, or else as the earlier one. */
static bool read_times(const SacctFields *fields, const Zone *zone, RunLine *line, Error *error)
{
    Fairshare__V1__PastRun *run = line->run;
    OptionalAmount elapsed = {0};
    OptionalAmount suspended = {0};
    TimeCandidates start = {0};
    if (!read_time(fields, SACCT_START, zone, &start, error) ||
        !read_duration(fields, SACCT_RAW_ELAPSED, 1, &elapsed, error) ||
        !read_duration(fields, SACCT_ELAPSED, 1, &elapsed, error) ||
        !read_duration(fields, SACCT_SUSPENDED, 1, &suspended, error)) {
        return false;
    }
    int64_t length = elapsed.value + suspended.value;
    TimeCandidates end = {.of = {start.of[0] + length, start.of[1] + length}};
    TimeCandidates submit = start;
    TimeCandidates eligible = {0};
    bool was_held = strcmp(fields->text[SACCT_ELIGIBLE], fields->text[SACCT_SUBMIT]) != 0;
    if (!read_time(fields, SACCT_END, zone, &end, error) ||
        !read_time(fields, SACCT_SUBMIT, zone, &submit, error) ||
        (was_held && !read_time(fields, SACCT_ELIGIBLE, zone, &eligible, error))) {
        return false;
    }
    Span span = choose_span(submit, start, end, length);
    int64_t run_time = amount_or(elapsed, amount_max(span.until - span.from - suspended.value, 0));
    if (!set_span(line, span, run_time, start.is_local, error)) {
        return false;
    }
    if (start.is_local) {
        run->optional_utc_offset_case = FAIRSHARE__V1__PAST_RUN__OPTIONAL_UTC_OFFSET_UTC_OFFSET;
        run->utc_offset = (int32_t)(start.as_utc - span.from);
    }
    set_submit_and_eligible(run, submit.of[0], eligible.of[0]);
    return read_limit(fields, run, error);
}

/* ---- The whole row ---- */

typedef struct {
    SacctOptions options;
    RunSink sink;
    char *first_cluster;   /* of the first run that was read */
    bool has_seen_cluster; /* whether any row was of options.cluster */
    Arena arena;           /* of one row */
} SacctReader;

/* A line of the Standard Workload Format is all numbers, unless it has a typing mistake. */
static bool is_mostly_numbers(const char *line)
{
    int surplus = 0;
    while (*line != '\0' && *line != ';') {
        size_t length = strcspn(line, " \t;");
        surplus += strspn(line, "0123456789.-") == length ? 1 : -1;
        line += length + strspn(line + length, " \t");
    }
    return surplus > 0;
}

bool lines_look_like_sacct(Lines *lines)
{
    if (lines_are_json(lines)) {
        return true;
    }
    const char *line = lines_peek(lines);
    const char *text = line != NULL ? line + strspn(line, " \t") : ";";
    return *text != ';' && !is_mostly_numbers(text);
}

static bool state_is(const SacctFields *fields, const char *word)
{
    return strncasecmp(fields->text[SACCT_STATE], word, strlen(word)) == 0;
}

static bool is_still_running(const SacctFields *fields)
{
    return state_is(fields, "RUNNING") || state_is(fields, "SUSPENDED");
}

static Fairshare__V1__Outcome outcome_of(const SacctFields *fields)
{
    /* A running job has an End only with sacct --truncate. It ran at least until that End. */
    if (is_still_running(fields)) {
        return FAIRSHARE__V1__OUTCOME__OUTCOME_LOST;
    }
    if (state_is(fields, "REQUEUE") || state_is(fields, "RESIZING")) {
        return FAIRSHARE__V1__OUTCOME__OUTCOME_REQUEUED;
    }
    if (state_is(fields, "CANCELLED") || state_is(fields, "PREEMPTED") ||
        state_is(fields, "NODE_FAIL")) {
        return FAIRSHARE__V1__OUTCOME__OUTCOME_CANCELLED;
    }
    return FAIRSHARE__V1__OUTCOME__OUTCOME_FINISHED;
}

static const char *reason_to_skip(const SacctReader *reader, const SacctFields *fields)
{
    const char *cluster = reader->options.cluster;
    if (cluster != NULL && !fields->is_cut[SACCT_CLUSTER] &&
        !name_equals_ignoring_case(fields->text[SACCT_CLUSTER], cluster)) {
        return "of another cluster";
    }
    if (state_is(fields, "PENDING")) {
        return "still pending";
    }
    if (!sacct_time_is_known(fields->text[SACCT_START])) {
        return "never ran";
    }
    if (fields->has[SACCT_END] ? !sacct_time_is_known(fields->text[SACCT_END])
                               : is_still_running(fields)) {
        return "still running";
    }
    return fields->text[SACCT_USER][0] == '\0' ? "without a user" : NULL;
}

static bool check_name_fields(const SacctFields *fields, Error *error)
{
    static const SacctField named[] = {SACCT_ID,        SACCT_RAW_ID, SACCT_USER,   SACCT_ACCOUNT,
                                       SACCT_PARTITION, SACCT_QOS,    SACCT_CLUSTER};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        const char *title = sacct_field_title(named[i]);
        const char *text = fields->text[named[i]];
        if (fields->is_cut[named[i]]) {
            return SACCT_FAIL(error, SACCT_FILE_ERROR, "%s '%s' is truncated", title, text);
        }
        const char *fault = text_fault(text, strlen(text));
        if (fault != NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "the %s %s", title, fault);
        }
        if (text[0] != '\0' && !name_check(title, text, error)) {
            return false;
        }
    }
    return fields->text[SACCT_ID][0] != '\0' || fields->text[SACCT_RAW_ID][0] != '\0' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has no JobID");
}

static bool check_one_cluster(SacctReader *reader, const char *cluster, Error *error)
{
    if (reader->first_cluster == NULL) {
        reader->first_cluster = memory_copy_text(cluster);
    }
    return strcmp(cluster, reader->first_cluster) == 0 ||
           FAIL(error, SACCT_FILE_ERROR,
                "it has jobs of the clusters '%s' and '%s'; pick one with sacct -M, or in an "
                "import with --from-cluster",
                reader->first_cluster, cluster);
}

/* Where Slurm lists several partitions or QOS, take the first, as the bridge does. */
static char *first_of_list(char *names)
{
    *strchrnul(names, ',') = '\0';
    return names;
}

static bool read_run(SacctReader *reader, const SacctFields *fields, RunLine *line,
                     ShortText *billing, Error *error)
{
    Fairshare__V1__PastRun *run = line->run;
    char *account = fields->text[SACCT_ACCOUNT];
    run->project = account[0] != '\0' && strcmp(account, "(null)") != 0 ? account : DEFAULT_NAME;
    run->user = fields->text[SACCT_USER];
    run->partition = first_of_list(fields->text[SACCT_PARTITION]);
    run->qos = first_of_list(fields->text[SACCT_QOS]);
    run->outcome = outcome_of(fields);
    line->is_resized = state_is(fields, "RESIZING");
    read_named_resources(fields, run->size, &reader->arena);
    read_node_list(fields, run);
    if (!check_name_fields(fields, error) ||
        !read_times(fields, reader->options.zone, line, error) ||
        !read_size(fields, run, billing, error)) {
        return false;
    }
    if (run->run_time == 0 || run->size->cores == 0) {
        line->skip_reason = "no run time or no cores";
    } else if (fields->has[SACCT_PARTITION] && run->partition[0] == '\0') {
        line->skip_reason = "without a partition";
    }
    return check_one_cluster(reader, line->cluster, error);
}

static bool pass_fields_to_sink(SacctReader *reader, const SacctFields *fields, Error *error)
{
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    Fairshare__V1__PastRun run = FAIRSHARE__V1__PAST_RUN__INIT;
    run.line = fields->line;
    run.size = &size;
    run.id = fields->text[SACCT_ID];
    run.raw_id = fields->text[SACCT_RAW_ID];
    RunLine line = {
        .run = &run,
        .number = strtoll(run.raw_id[0] != '\0' ? run.raw_id : run.id, NULL, 10),
        .cluster = fields->text[SACCT_CLUSTER],
        .is_step = strchr(past_run_any_id(&run), '.') != NULL,
    };
    line.skip_reason =
        line.is_step ? "steps, whose jobs have the usage" : reason_to_skip(reader, fields);
    ShortText billing;
    Error fault;
    if (line.skip_reason == NULL && !read_run(reader, fields, &line, &billing, &fault)) {
        if (fault.code == SACCT_FILE_ERROR) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s", fault.message);
        }
        line.skip_reason = fault.message;
        line.is_bad = true;
    }
    return reader->sink.take(reader->sink.context, &line, error);
}

static bool take_row(void *context, const SacctFields *fields, const Error *fault, Error *error)
{
    SacctReader *reader = context;
    if (fault != NULL) {
        return run_sink_take_bad(reader->sink, fields->line, fault, error);
    }
    arena_reset(&reader->arena);
    const char *wanted = reader->options.cluster;
    if (wanted != NULL && !fields->has[SACCT_CLUSTER]) {
        return SACCT_FAIL(error, ERROR_INVALID_ARGUMENT, "it lacks the columns Cluster");
    }
    reader->has_seen_cluster |=
        wanted != NULL && name_equals_ignoring_case(fields->text[SACCT_CLUSTER], wanted);
    return pass_fields_to_sink(reader, fields, error) ||
           FAIL_IN(error, "line %" PRId64, fields->line);
}

bool sacct_read(Lines *lines, SacctOptions options, RunSink sink, Error *error)
{
    tzset();
    SacctReader reader = {.options = options, .sink = sink};
    SacctSink rows = {take_row, &reader};
    bool is_read = lines_are_json(lines) ? sacct_json_read(lines, rows, error)
                                         : sacct_table_read(lines, options.columns, rows, error);
    free(reader.first_cluster);
    arena_free(&reader.arena);
    return lines_check(lines, error) && is_read &&
           (options.cluster == NULL || reader.has_seen_cluster ||
            FAIL(error, ERROR_NOT_FOUND, "it has no job of the cluster '%s'; check --from-cluster",
                 options.cluster));
}
