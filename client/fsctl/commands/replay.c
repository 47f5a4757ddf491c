#include "client/replay/replay.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/fsctl/command.h"
#include "client/fsctl/commands/replay_closings.h"
#include "client/fsctl/commands/replay_summary.h"
#include "client/fsctl/display.h"

typedef struct {
    const char *trace_path;
    const char *site_path; /* or NULL */
    const char *jobs_path; /* or NULL */
    int64_t cores;
    bool through_daemon;
    Overrides settings;
} ReplayOptions;

/* What a replay reads and fills in. Empty when zeroed. */
typedef struct {
    Trace trace;
    SiteFile site_file;
    Months months;
} ReplayData;

static void show_progress(size_t started_count, size_t job_count)
{
    fprintf(stderr, "\rReplaying: %zu%% of %s", 100 * started_count / job_count,
            display_amount_of((int64_t)job_count, "job").text);
}

static bool simulate(const ReplayOptions *options, ReplayData *data, Error *error)
{
    Months *months = data->site_file.has_awards ? &data->months : NULL;
    ReplaySite site = {
        .trace = &data->trace,
        .settings = &options->settings,
        .file = options->site_path != NULL ? &data->site_file : NULL,
        .months = months,
    };
    Scheduler *scheduler = options->through_daemon ? scheduler_through_daemon(site, error)
                                                   : scheduler_in_process(site, error);
    if (scheduler == NULL) {
        return false;
    }
    bool is_watched = isatty(STDERR_FILENO);
    bool is_done =
        replay_run(&data->trace, scheduler, months, is_watched ? show_progress : NULL, error);
    fputs(is_watched ? "\r\033[K" : "", stderr);
    scheduler->free(scheduler);
    return is_done;
}

static bool fail_to_write(const char *path, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat file;
    return path != NULL && stat(path, &file) == 0 && file.st_dev == other->st_dev &&
           file.st_ino == other->st_ino;
}

/* Checked before the replay, which may be long, and without emptying a file that is there. */
static bool check_jobs_path(const ReplayOptions *options, Error *error)
{
    struct stat jobs;
    if (stat(options->jobs_path, &jobs) != 0) {
        FILE *file = fopen(options->jobs_path, "wxe");
        return (file != NULL && fclose(file) == 0 && unlink(options->jobs_path) == 0) ||
               fail_to_write(options->jobs_path, error);
    }
    bool is_trace = is_same_file(options->trace_path, &jobs);
    if (is_trace || is_same_file(options->site_path, &jobs)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "--jobs-out is the %s itself; give another file",
                    is_trace ? "trace" : "site file");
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

static void print_row_remarks(const char *kind, const char *path, const Remarks *remarks)
{
    for (size_t i = 0; i < remarks->count; i++) {
        const Fairshare__V1__RowProblem *remark = remarks->items[i];
        Error line; /* made fit to print, whatever the path is */
        error_set(&line, ERROR_NONE, "%s: line %d: %s", path, remark->line, remark->message);
        fprintf(stderr, "fsctl: %s%s\n", kind, line.message);
    }
}

static void note_idle_projects(const SiteFile *file)
{
    if (file->idle_projects.count == 0) {
        return;
    }
    fputs("fsctl: note: the trace has no jobs beneath these projects of the site file:", stderr);
    for (size_t i = 0; i < file->idle_projects.count; i++) {
        fprintf(stderr, "%s %s", i > 0 ? "," : "", file->idle_projects.items[i]);
    }
    fputc('\n', stderr);
}

static bool read_site(const ReplayOptions *options, ReplayData *data, Error *error)
{
    SiteFile *file = &data->site_file;
    bool is_read = site_file_read(file, options->site_path, &data->trace, error);
    print_row_remarks("note: ", options->site_path, &file->csv.notes);
    print_row_remarks("", options->site_path, &file->csv.problems);
    if (is_read) {
        note_idle_projects(file);
        months_begin(&data->months, &options->settings);
    }
    return is_read;
}

static void print_results(const Session *session, const ReplayOptions *options,
                          const ReplayData *data)
{
    Summary summary = summary_of(&data->trace);
    if (session->prints_json) {
        json_t *json = replay_summary_to_json(&data->trace, &summary);
        if (options->site_path != NULL) {
            json_object_set_new(json, "months", replay_closings_to_json(&data->months));
        }
        print_json(json, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    } else {
        replay_summary_print(&data->trace, &summary);
        if (data->site_file.has_awards) {
            replay_closings_print(&data->months);
        }
    }
    ARRAY_FREE(summary.projects);
}

static ExitStatus replay_and_print(const Session *session, const ReplayOptions *options)
{
    ReplayData data = {0};
    Error error;
    bool is_done =
        trace_read(&data.trace, options->trace_path, options->cores, &error) &&
        (options->site_path == NULL || read_site(options, &data, &error)) &&
        (options->jobs_path == NULL || check_jobs_path(options, &error)) &&
        simulate(options, &data, &error) &&
        (options->jobs_path == NULL || write_jobs(options->jobs_path, &data.trace, &error));
    if (is_done) {
        print_results(session, options, &data);
    }
    months_free(&data.months);
    site_file_free(&data.site_file);
    trace_free(&data.trace);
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
        .site_path = arguments_take_path(arguments, "site"),
        .jobs_path = arguments_take_path(arguments, "jobs_out"),
        .cores = amount_or(cores, 0),
        .through_daemon = arguments_take_flag(arguments, "through_daemon"),
    };
    if (strcmp(options.trace_path, "-") == 0) {
        if (options.site_path != NULL && strcmp(options.site_path, "-") == 0) {
            return session_fail_usage(
                session, "only one of the trace and --site can come from standard input");
        }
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
                   "is a project, whose recovery rate is its mean use over the trace. With "
                   "awards from a site file, it closes each month and shows the closings.",
        .examples = "fsctl replay workload.swf.gz\n"
                    "fsctl replay workload.swf.gz --set order.max_wait=3d --jobs-out jobs.csv\n"
                    "fsctl replay workload.swf.gz --site awards.csv\n",
        .parameters = {PARAMETERS(
            {"TRACE", VALUE_PATH, "trace", REQUIRED,
             "A file in the Standard Workload Format, plain or gzipped, or - for standard input."},
            {"--set KEY=VALUE", VALUE_SETTING, "settings", OPTIONAL,
             "A setting, such as order.policy=fifo. May be repeated."},
            {"--site FILE", VALUE_PATH, "site", OPTIONAL,
             "Awards, parents, shares and rates, in the CSV of 'import awards', for projects "
             "named like group6 or user12."},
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
