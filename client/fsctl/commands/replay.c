#include "client/simulator/replay.h"

#include <unistd.h>

#include "client/fsctl/command.h"
#include "client/fsctl/commands/replay_input.h"
#include "client/html/report_file.h"
#include "client/output/display.h"
#include "client/simulator/replay_files.h"
#include "client/views/replay_closings.h"
#include "client/views/replay_forecasts.h"
#include "client/views/replay_report.h"
#include "client/views/replay_summary.h"

enum {
    FORECAST_SAMPLE_DEFAULT = 2000
};

typedef struct {
    ReplayInput input;
    const char *jobs_path; /* or NULL */
    const char *html_path; /* or NULL */
    bool through_daemon;
    int64_t forecast_sample; /* the most jobs to forecast; 0 without --forecasts */
    ForecastCheck forecasts;
} ReplayOptions;

static void show_progress(size_t started_count, size_t job_count)
{
    fprintf(stderr, "\rReplaying: %zu%% of %s", 100 * started_count / job_count,
            display_amount_of((int64_t)job_count, "job").text);
}

static bool simulate(ReplayOptions *options, Months *months, Error *error)
{
    SchedulerFactory *create =
        options->through_daemon ? scheduler_through_daemon : scheduler_in_process;
    ReplaySite site = replay_input_site(&options->input);
    if (options->forecast_sample > 0) {
        site.forecasts = &options->forecasts;
        site.forecasts->interval = (size_t)amount_divide_up(options->input.trace.jobs.count,
                                                            (Wide)options->forecast_sample);
    }
    bool is_watched = isatty(STDERR_FILENO);
    bool is_done = replay_site(site, &options->input.trace, months, create,
                               is_watched ? show_progress : NULL, error);
    fputs(is_watched ? "\r\033[K" : "", stderr);
    return is_done;
}

static void print_results(const Session *session, const ReplayOptions *options,
                          const Months *months)
{
    const ReplayInput *input = &options->input;
    Summary summary = summary_of(&input->trace);
    if (session->prints_json) {
        json_t *json = replay_summary_to_json(&input->trace, &summary);
        if (input->site_path != NULL) {
            json_object_set_new(json, "months", replay_closings_to_json(months));
        }
        if (options->forecast_sample > 0) {
            json_object_set_new(json, "forecasts",
                                replay_forecasts_to_json(&options->forecasts, &input->trace));
        }
        print_json(json, REPLAY_JSON_FLAGS);
    } else {
        replay_summary_print(&input->trace, &summary);
        if (input->site_file.has_awards) {
            replay_closings_print(months);
        }
        if (options->forecast_sample > 0) {
            replay_forecasts_print(&options->forecasts, &input->trace);
        }
    }
    summary_free(&summary);
}

static bool check_html_path(const ReplayOptions *options, Error *error)
{
    if (options->jobs_path != NULL && strcmp(options->jobs_path, options->html_path) == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give --html and --jobs-out different files");
    }
    return report_file_check(options->html_path, error);
}

static bool write_html(const ReplayOptions *options, const Months *months, Error *error)
{
    const ForecastCheck *forecasts = options->forecast_sample > 0 ? &options->forecasts : NULL;
    return replay_report_write(options->html_path, &options->input, months, forecasts, error);
}

static ExitStatus replay_and_print(const Session *session, ReplayOptions *options)
{
    const char *jobs_path = options->jobs_path;
    Months months = {0};
    Error error;
    bool is_done =
        (options->html_path == NULL || check_html_path(options, &error)) &&
        replay_input_read(&options->input, &error) &&
        (jobs_path == NULL || jobs_file_check(jobs_path, &options->input, &error)) &&
        simulate(options, &months, &error) &&
        (jobs_path == NULL || jobs_file_write(jobs_path, &options->input.trace, &error)) &&
        (options->html_path == NULL || write_html(options, &months, &error));
    if (is_done) {
        print_results(session, options, &months);
    }
    months_free(&months);
    return is_done ? EXIT_DONE : session_fail(session, EXIT_REFUSED, &error);
}

static bool take_forecast_options(ReplayOptions *options, Arguments *arguments, Error *error)
{
    bool is_asked = arguments_take_flag(arguments, "forecasts");
    OptionalAmount sample = arguments_take_amount(arguments, "sample");
    if (!is_asked) {
        return !sample.given || FAIL(error, ERROR_INVALID_ARGUMENT, "--sample needs --forecasts");
    }
    if (options->through_daemon) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--forecasts are made in this process; leave out --through-daemon");
    }
    options->forecast_sample = amount_or(sample, FORECAST_SAMPLE_DEFAULT);
    return options->forecast_sample > 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "--sample: give 1 or more jobs");
}

static ExitStatus run_replay(Session *session, const Command *command, Arguments *arguments)
{
    (void)command;
    ReplayOptions options = {
        .jobs_path = arguments_take_path(arguments, "jobs_out"),
        .html_path = arguments_take_path(arguments, "html"),
        .through_daemon = arguments_take_flag(arguments, "through_daemon"),
    };
    Error error;
    ExitStatus status = replay_input_take_options(&options.input, arguments, &error) &&
                                take_forecast_options(&options, arguments, &error)
                            ? replay_and_print(session, &options)
                            : session_fail(session, EXIT_USAGE, &error);
    ARRAY_FREE(options.forecasts.samples);
    replay_input_free(&options.input);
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
                    "fsctl replay workload.swf.gz --site awards.csv --html replay.html\n",
        .parameters = {PARAMETERS(
            {"TRACE", VALUE_PATH, "trace", REQUIRED,
             "A file in the Standard Workload Format or from sacct, plain or "
             "gzipped, or - for standard input."},
            {"--set KEY=VALUE", VALUE_SETTING, "settings", OPTIONAL,
             "A setting, such as order.policy=fifo. May be repeated."},
            SITE_FILE_OPTION, VALUES_FILE_OPTION, TRACE_CORES_OPTION,
            {"--jobs-out FILE", VALUE_PATH, "jobs_out", OPTIONAL,
             "Write each job's submission, start and end as CSV."},
            HTML_OPTION,
            {"--forecasts", VALUE_NONE, "forecasts", OPTIONAL,
             "Measure the start forecasts that jobs get at submission."},
            {"--sample N", VALUE_COUNT, "sample", OPTIONAL,
             "The most jobs to forecast, spread evenly. The default is 2,000."},
            {"--through-daemon", VALUE_NONE, "through_daemon", OPTIONAL,
             "Start a private daemon under $TMPDIR, and send every event and "
             "plan over its socket."})},
        .run = run_replay,
    },
    {0},
};
