#include "client/replay/replay.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/command.h"
#include "client/fsctl/display.h"
#include "client/replay/summary.h"

typedef struct {
    const char *trace_path;
    const char *jobs_path; /* or NULL */
    int64_t cores;
    bool through_daemon;
    Overrides settings;
} ReplayOptions;

static void show_progress(size_t started_count, size_t job_count)
{
    fprintf(stderr, "\rReplaying: %zu%% of %s", 100 * started_count / job_count,
            display_amount_of((int64_t)job_count, "job").text);
}

static double share_of(const Figures *part, const Summary *summary)
{
    return (double)part->usage / (double)summary->overall.usage;
}

static json_t *figures_to_json(const Figures *figures)
{
    return json_pack("{ss* sI sI sf sI sf}", "project", figures->project, "jobs",
                     (json_int_t)figures->job_count, "usage", (json_int_t)figures->usage,
                     "mean_wait", figures->mean_wait, "longest_wait",
                     (json_int_t)figures->longest_wait, "slowdown", figures->slowdown);
}

static void print_as_json(const Trace *trace, const Summary *summary)
{
    json_t *projects = json_array();
    for (size_t i = 0; i < summary->projects.count; i++) {
        json_t *project = figures_to_json(&summary->projects.items[i]);
        json_object_set_new(project, "usage_fraction",
                            json_real(share_of(&summary->projects.items[i], summary)));
        json_array_append_new(projects, project);
    }
    json_t *json = figures_to_json(&summary->overall);
    json_object_update_new(
        json, json_pack("{sI sI sI sI sI sf so}", "median_wait", (json_int_t)summary->median_wait,
                        "wait_95th_percentile", (json_int_t)summary->wait_95th_percentile,
                        "skipped_jobs", (json_int_t)trace->skipped_count, "cores",
                        (json_int_t)trace->cores, "span", (json_int_t)summary->span, "utilisation",
                        summary->utilisation, "projects", projects));
    print_json(json, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
}

static void print_projects(const Summary *summary)
{
    static const Column columns[] = {
        {"PROJECT", 0},
        {"JOBS", COLUMN_RIGHT},
        {"CORE-HOURS", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"PART", COLUMN_RIGHT},
        {"MEAN WAIT", COLUMN_RIGHT},
        {"LONGEST WAIT", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"SLOWDOWN", COLUMN_RIGHT | COLUMN_OPTIONAL},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < summary->projects.count; i++) {
        const Figures *project = &summary->projects.items[i];
        table_add_row(&table, 0);
        table_add_cell(&table, project->project);
        table_add_cell(&table, units_format_count(project->job_count).text);
        table_add_cell(&table, units_format_core_hours(project->usage).text);
        table_add_cell(&table, units_format("%.1f%%", 100 * share_of(project, summary)).text);
        table_add_cell(&table, units_format_rough_duration(llround(project->mean_wait)).text);
        table_add_cell(&table, units_format_rough_duration(project->longest_wait).text);
        table_add_cell(&table, units_format("%.2f", project->slowdown).text);
    }
    table_print(&table);
}

static void print_wait(const char *label, int64_t seconds)
{
    print_fact(label, units_format("%s s (%s)", units_format_count(seconds).text,
                                   units_format_rough_duration(seconds).text)
                          .text);
}

static void print_for_people(const Trace *trace, const Summary *summary)
{
    print_fact("Jobs", units_format_count(summary->overall.job_count).text);
    print_fact("Skipped", units_format_count((int64_t)trace->skipped_count).text);
    print_fact("Cores", units_format_count(trace->cores).text);
    print_fact("Span", units_format_rough_duration(summary->span).text);
    print_fact("Utilisation", units_format("%.1f%%", 100 * summary->utilisation).text);
    print_wait("Mean wait", llround(summary->overall.mean_wait));
    print_wait("Median wait", summary->median_wait);
    print_wait("95% within", summary->wait_95th_percentile);
    print_wait("Longest wait", summary->overall.longest_wait);
    print_fact("Slowdown", units_format("%.2f", summary->overall.slowdown).text);
    putchar('\n');
    print_projects(summary);
}

static bool simulate(const ReplayOptions *options, Trace *trace, Error *error)
{
    ReplaySite site = {trace, &options->settings};
    Scheduler *scheduler = options->through_daemon ? scheduler_through_daemon(site, error)
                                                   : scheduler_in_process(site, error);
    if (scheduler == NULL) {
        return false;
    }
    bool is_watched = isatty(STDERR_FILENO);
    bool is_done = replay_run(trace, scheduler, is_watched ? show_progress : NULL, error);
    fputs(is_watched ? "\r\033[K" : "", stderr);
    scheduler->free(scheduler);
    return is_done;
}

static bool fail_to_write(const char *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
}

/* Checked before the replay, which may be long, and without emptying a file that is there. */
static bool check_jobs_path(const ReplayOptions *options, Error *error)
{
    struct stat trace;
    struct stat jobs;
    if (stat(options->jobs_path, &jobs) != 0) {
        FILE *file = fopen(options->jobs_path, "wxe");
        return (file != NULL && fclose(file) == 0 && unlink(options->jobs_path) == 0) ||
               fail_to_write(options->jobs_path, error);
    }
    if (stat(options->trace_path, &trace) == 0 && trace.st_dev == jobs.st_dev &&
        trace.st_ino == jobs.st_ino) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--jobs-out is the trace itself; give another file");
    }
    if (S_ISDIR(jobs.st_mode)) {
        errno = EISDIR;
        return fail_to_write(options->jobs_path, error);
    }
    return access(options->jobs_path, W_OK) == 0 || fail_to_write(options->jobs_path, error);
}

static bool write_jobs(const char *path, const Trace *trace, Error *error)
{
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return fail_to_write(path, error);
    }
    summary_write_jobs(trace, file);
    bool is_whole = !ferror(file);
    return (fclose(file) == 0 && is_whole) || fail_to_write(path, error);
}

static ExitStatus replay_and_print(const Session *session, const ReplayOptions *options)
{
    Trace trace;
    Error error;
    bool is_done = trace_read(&trace, options->trace_path, options->cores, &error) &&
                   (options->jobs_path == NULL || check_jobs_path(options, &error)) &&
                   simulate(options, &trace, &error) &&
                   (options->jobs_path == NULL || write_jobs(options->jobs_path, &trace, &error));
    if (is_done) {
        Summary summary = summary_of(&trace);
        (session->prints_json ? print_as_json : print_for_people)(&trace, &summary);
        ARRAY_FREE(summary.projects);
    }
    trace_free(&trace);
    return is_done ? EXIT_DONE : session_fail(session, EXIT_REFUSED, &error);
}

static bool read_settings(const json_t *list, Overrides *settings, Error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *setting = json_array_get(list, i);
        SettingEdit edit = {json_string_value(json_object_get(setting, "key")),
                            json_string_value(json_object_get(setting, "value"))};
        if (!overrides_edit(settings, SCOPE_SITE, &edit, 1, error)) {
            return FAIL_IN(error, "--set");
        }
    }
    return true;
}

static ExitStatus run_replay(Session *session, const Command *command, Arguments *arguments)
{
    (void)command;
    OptionalAmount cores = arguments_take_amount(arguments, "cores");
    if (cores.given && (cores.value < 1 || cores.value > RESOURCE_MAX)) {
        return session_fail_usage(session, "--cores: give from 1 to 10^12");
    }
    ReplayOptions options = {
        .trace_path = arguments_take_path(arguments, "trace"),
        .jobs_path = arguments_take_path(arguments, "jobs_out"),
        .cores = amount_or(cores, 0),
        .through_daemon = arguments_take_flag(arguments, "through_daemon"),
    };
    if (strcmp(options.trace_path, "-") == 0) {
        options.trace_path = "/dev/stdin";
    }
    Error error;
    ExitStatus status =
        read_settings(json_object_get(arguments->json, "settings"), &options.settings, &error)
            ? replay_and_print(session, &options)
            : session_fail(session, EXIT_USAGE, &error);
    overrides_clear(&options.settings);
    return status;
}

const Command replay_commands[] = {
    {
        .name = "replay",
        .summary = "Run a recorded workload through the scheduler.",
        .details = "It needs no daemon, and touches none that is running. Each group of the trace "
                   "is a project, whose recovery rate is its mean use over the trace.",
        .examples = "fsctl replay workload.swf.gz\n"
                    "fsctl replay workload.swf.gz --set order.max_wait=3d --jobs-out jobs.csv\n",
        .parameters = {PARAMETERS(
            {"TRACE", VALUE_PATH, "trace", REQUIRED,
             "A file in the Standard Workload Format, plain or gzipped, or - for standard input."},
            {"--set KEY=VALUE", VALUE_SETTING, "settings", OPTIONAL,
             "A setting, such as order.policy=fifo. May be repeated."},
            {"--cores N", VALUE_COUNT, "cores", OPTIONAL,
             "The capacity, if not the trace's MaxProcs."},
            {"--jobs-out FILE", VALUE_PATH, "jobs_out", OPTIONAL,
             "Write each job's submission, start and end as CSV."},
            {"--through-daemon", VALUE_NONE, "through_daemon", OPTIONAL,
             "Start a private daemon under $TMPDIR, and send every event and "
             "plan over its socket."})},
        .run = run_replay,
    },
    {0},
};
