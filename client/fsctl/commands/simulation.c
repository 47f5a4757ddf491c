/* The replay and compare commands. This file reads their options and runs the simulator;
 * results/ prints the outcome. */
#include <unistd.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "client/fsctl/output/html.h"
#include "client/fsctl/results/compare_output.h"
#include "client/fsctl/results/replay_output.h"
#include "client/fsctl/results/schedules.h"
#include "client/simulator/replay.h"
#include "client/simulator/replay_files.h"
#include "client/simulator/values_file.h"
#include "lib/config/config.h"

#define TRACE_FILE(role)                                                                           \
    OPTION("TRACE", VALUE_PATH, "trace", role,                                                     \
           "A file in the Standard Workload Format, from sacct or a table of jobs; plain or "      \
           "gzipped, or - for standard input.")
#define SITE_FILE_OPTION                                                                           \
    OPTION("--site FILE", VALUE_PATH, "site", OPTIONAL,                                            \
           "Awards, parents, shares and rates, in the CSV of 'import awards', for projects named " \
           "like group6 or user12.")
#define VALUES_FILE_OPTION                                                                         \
    OPTION("--values FILE", VALUE_PATH, "values", OPTIONAL,                                        \
           "Value curves for the trace's jobs: CSV with the columns job_id, value and, if you "    \
           "like, duration.")
#define MACHINE_OPTIONS                                                                            \
    OPTION("--nodes FILE", VALUE_PATH, "nodes", OPTIONAL,                                          \
           "Run on these nodes: CSV with the columns node, cores and, if you like, memory, gpus, " \
           "gpu_type, resources, features, weight and partitions."),                               \
        OPTION(                                                                                    \
            "--resource NAME=N", VALUE_TEXTS, "resources", OPTIONAL,                               \
            "A resource that is on no node, such as license:matlab=2; or a pool's gpu or memory. " \
            "May be repeated."),                                                                   \
        OPTION("--cores N", VALUE_COUNT, "cores", OPTIONAL,                                        \
               "The cores of a pool, if not the trace's MaxProcs.")

/* ---- The options and files that both commands take ---- */

static bool read_settings(const json_t *list, Overrides *settings, Error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *setting = json_array_get(list, i);
        SettingEdit edit = {json_string_value(json_object_get(setting, "key")),
                            json_string_value(json_object_get(setting, "value"))};
        if (!config_edit_site(settings, &edit, error)) {
            return FAIL_IN(error, "--set");
        }
    }
    return true;
}

static bool is_standard_input(const char *path)
{
    return path != NULL && strcmp(path, "-") == 0;
}

static bool read_resources(const json_t *texts, ReplayMachine *machine, OptionalAmount cores,
                           Error *error)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        if (!resource_list_parse(text, false, &machine->pooled, error)) {
            return false;
        }
    }
    OptionalAmount pool[RESOURCE_COUNT] = {[RESOURCE_CORES] = cores};
    if (!resource_list_fold(&machine->pooled, pool, error)) {
        return false;
    }
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        machine->pool.of[i] = pool[i].value;
    }
    return !resource_list_has_related(&machine->pooled, GPU_NAME) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "give gpu=N, or the types of GPUs with --nodes");
}

static bool take_capacity_options(ReplayInput *input, Arguments *arguments, Error *error)
{
    OptionalAmount cores = arguments_take_amount(arguments, "cores");
    const json_t *resources = json_object_get(arguments->json, "resources");
    input->has_capacity_options = cores.given || resources != NULL;
    if (cores.given && (cores.value < 1 || cores.value > RESOURCE_MAX)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "--cores: give from 1 to 10^12");
    }
    if (!read_resources(resources, &input->machine, cores, error)) {
        return FAIL_IN(error, "--resource");
    }
    return input->nodes_path == NULL || resources_fit(&input->machine.pool, &(Resources){{0}}) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "with --nodes, the cores, GPUs and memory are those of the nodes; leave them out "
                "of --cores and --resource");
}

/* The caller reports a failure as wrong usage. Call replay_input_free even after a failure. */
static bool take_input_options(ReplayInput *input, Arguments *arguments, Error *error)
{
    *input = (ReplayInput){
        .trace_path = arguments_take_path(arguments, "trace"),
        .site_path = arguments_take_path(arguments, "site"),
        .values_path = arguments_take_path(arguments, "values"),
        .nodes_path = arguments_take_path(arguments, "nodes"),
    };
    if (!take_capacity_options(input, arguments, error)) {
        return false;
    }
    int readers = is_standard_input(input->trace_path) + is_standard_input(input->site_path) +
                  is_standard_input(input->values_path) + is_standard_input(input->nodes_path);
    if (readers > 1) {
        return FAIL(
            error, ERROR_INVALID_ARGUMENT,
            "only one of the trace, --nodes, --site and --values can come from standard input");
    }
    if (is_standard_input(input->trace_path)) {
        input->trace_path = "/dev/stdin";
    }
    return read_settings(json_object_get(arguments->json, "settings"), &input->settings, error);
}

static void print_all_remarks(const char *path, const Remarks *remarks)
{
    print_remarks(path, "note: ", &remarks->notes);
    print_remarks(path, "", &remarks->problems);
}

static bool read_site(ReplayInput *input, Error *error)
{
    SiteFile *file = &input->site_file;
    bool is_read = site_file_read(file, input->site_path, &input->trace, error);
    print_all_remarks(input->site_path, &file->csv.remarks);
    if (is_read && file->idle_projects.count > 0) {
        fprintf(stderr,
                "fsctl: note: the trace has no jobs beneath these projects of the site file: %s\n",
                file->idle_projects.items);
    }
    return is_read;
}

static bool read_values(ReplayInput *input, Error *error)
{
    Remarks remarks = {0};
    bool is_read = values_file_read(&input->trace, input->values_path, &remarks, error);
    print_all_remarks(input->values_path, &remarks);
    remarks_free(&remarks);
    return is_read;
}

static bool read_machine(ReplayInput *input, Error *error)
{
    Remarks remarks = {0};
    bool is_read = input->nodes_path == NULL ||
                   node_table_read(&input->machine.nodes, input->nodes_path, &remarks, error);
    print_all_remarks(input->nodes_path, &remarks);
    remarks_free(&remarks);
    return is_read && machine_prepare(&input->machine, REPLAY_PARTITION, error);
}

static bool read_trace(ReplayInput *input, Error *error)
{
    Trace *trace = &input->trace;
    bool is_read = trace_read(trace, input->trace_path, &input->machine, error);
    print_all_remarks(input->trace_path, &trace->remarks);
    print_skipped_rows(&trace->unfit_rows, "that the machine could never run");
    if (is_read) {
        print_skipped_rows(&trace->bad_rows, "that cannot be read");
    }
    if (is_read && trace->has_peak_cores) {
        fputs("fsctl: note: the pool has the most cores that the table has in use at once; "
              "--cores or --nodes gives the real machine\n",
              stderr);
    }
    return is_read;
}

/* Also prints the notes and bad rows of the files on standard error. */
static bool read_input_files(ReplayInput *input, Error *error)
{
    return read_machine(input, error) && read_trace(input, error) &&
           (input->site_path == NULL || read_site(input, error)) &&
           (input->values_path == NULL || read_values(input, error));
}

/* ---- replay ---- */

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

static void show_replay_progress(size_t started_count, size_t job_count)
{
    fprintf(stderr, "\rReplaying: %zu%% of %s", 100 * started_count / job_count,
            display_quantity((int64_t)job_count, "job").text);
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
    bool is_terminal = isatty(STDERR_FILENO);
    bool is_done = replay_site(site, &options->input.trace, months, create,
                               is_terminal ? show_replay_progress : NULL, error);
    fputs(is_terminal ? "\r\033[K" : "", stderr);
    return is_done;
}

static bool check_html_path(const ReplayOptions *options, Error *error)
{
    if (options->jobs_path != NULL && strcmp(options->jobs_path, options->html_path) == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give --html and --jobs-out different files");
    }
    return html_check_path(options->html_path, error);
}

static bool replay_and_print(const Session *session, ReplayOptions *options, Error *error)
{
    const char *jobs_path = options->jobs_path;
    Months months = {0};
    ReplayOutput output = {&options->input, &months,
                           options->forecast_sample > 0 ? &options->forecasts : NULL};
    bool is_done =
        (options->html_path == NULL || check_html_path(options, error)) &&
        read_input_files(&options->input, error) &&
        (jobs_path == NULL || jobs_file_check(jobs_path, &options->input, error)) &&
        simulate(options, &months, error) &&
        (jobs_path == NULL || jobs_file_write(jobs_path, &options->input.trace, error)) &&
        (options->html_path == NULL || replay_write_html(output, options->html_path, error));
    if (is_done && session->prints_json) {
        print_json(replay_to_json(output), RESULTS_JSON_FLAGS);
    } else if (is_done) {
        replay_print_tables(output);
    }
    months_free(&months);
    return is_done;
}

static bool take_forecast_options(ReplayOptions *options, Arguments *arguments, Error *error)
{
    bool wants_forecasts = arguments_take_flag(arguments, "forecasts");
    OptionalAmount sample = arguments_take_amount(arguments, "sample");
    if (!wants_forecasts) {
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

static bool run_replay(Session *session, Arguments *arguments, Error *error)
{
    ReplayOptions options = {
        .jobs_path = arguments_take_path(arguments, "jobs_out"),
        .html_path = arguments_take_path(arguments, "html"),
        .through_daemon = arguments_take_flag(arguments, "through_daemon"),
    };
    bool is_valid = take_input_options(&options.input, arguments, error) &&
                    take_forecast_options(&options, arguments, error);
    bool is_done =
        is_valid ? replay_and_print(session, &options, error) : session_fail_usage(session);
    ARRAY_FREE(options.forecasts.samples);
    replay_input_free(&options.input);
    return is_done;
}

/* ---- compare ---- */

typedef struct {
    ReplayInput input; /* without a path for the trace, the workload is the daemon's history */
    HistoryQuery query;
    Variants variants;
    const char *html_path; /* or NULL */
    bool shows_all_projects;
} CompareOptions;

static bool take_history_query(CompareOptions *options, Arguments *arguments, Error *error)
{
    const ReplayInput *input = &options->input;
    const char *partition = arguments_text(arguments, "partition");
    OptionalAmount since = arguments_take_amount(arguments, "since");
    OptionalAmount until = arguments_take_amount(arguments, "until");
    options->query = (HistoryQuery){partition, {amount_or(since, 0), amount_or(until, TIME_NEVER)}};
    if (input->trace_path != NULL) {
        return (partition == NULL && !since.given && !until.given) ||
               FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--since, --until and --partition are for the daemon's history; give them or a "
                    "trace");
    }
    if (input->site_path != NULL || input->values_path != NULL || input->nodes_path != NULL ||
        input->has_capacity_options) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--nodes, --resource, --site, --values and --cores are for a trace; give one, "
                    "or leave them out");
    }
    return options->query.window.from < options->query.window.until ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "--until must be later than --since");
}

static bool take_variants(CompareOptions *options, const Arguments *arguments, Error *error)
{
    const json_t *texts = json_object_get(arguments->json, "variants");
    for (size_t i = 0; i < json_array_size(texts); i++) {
        if (!variants_add(&options->variants, json_string_value(json_array_get(texts, i)), error)) {
            return FAIL_IN(error, "--with");
        }
    }
    if (options->input.trace_path == NULL && variants_have(&options->variants, ACTUAL_NAME)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "--with: the name '" ACTUAL_NAME "' is for what really happened; give another");
    }
    if (options->variants.count == 0) {
        variants_add_defaults(&options->variants, options->input.values_path != NULL);
    }
    variants_inherit(&options->variants, &options->input.settings);
    return true;
}

static void show_compare_progress(size_t ended_count, size_t variant_count)
{
    fprintf(stderr, "\rReplaying: %zu of %zu done", ended_count, variant_count);
}

/* `history` is NULL if the workload is a trace file. */
static bool compare_and_print(const Session *session, CompareOptions *options,
                              const History *history, Error *error)
{
    Trace *trace = &options->input.trace;
    ReplaySite site = replay_input_site(&options->input);
    if (history != NULL) {
        site.recorded = &history->site;
        variants_inherit(&options->variants, &history->settings);
    }
    Comparison comparison = {0};
    bool is_terminal = isatty(STDERR_FILENO);
    bool is_done = comparison_run(&comparison, site, trace, &options->variants,
                                  is_terminal ? show_compare_progress : NULL, error);
    fputs(is_terminal ? "\r\033[K" : "", stderr);
    CompareOutput output = {&comparison, &options->input, history};
    if (is_done && options->html_path != NULL) {
        is_done = compare_write_html(output, options->html_path, error);
    }
    if (is_done && session->prints_json) {
        print_json(compare_to_json(output), RESULTS_JSON_FLAGS);
    } else if (is_done && session->prints_csv) {
        compare_print_csv(output);
    } else if (is_done) {
        compare_print_tables(output, options->shows_all_projects);
    }
    comparison_free(&comparison);
    return is_done;
}

static bool compare_history(Session *session, CompareOptions *options, Error *error)
{
    History history = {0};
    bool is_done =
        history_fetch(&history, session->client, options->query, &options->input.trace, error) &&
        compare_and_print(session, options, &history, error);
    history_free(&history);
    return history.status == FAIRSHARE_OK ? is_done
                                          : session_fail_call(session, history.status, error);
}

static bool run_compare(Session *session, Arguments *arguments, Error *error)
{
    CompareOptions options = {
        .html_path = arguments_take_path(arguments, "html"),
        .shows_all_projects = arguments_take_flag(arguments, "all"),
    };
    bool is_done = arguments_take_csv(arguments, session, error) &&
                   take_input_options(&options.input, arguments, error) &&
                   take_history_query(&options, arguments, error) &&
                   take_variants(&options, arguments, error);
    if (!is_done) {
        session_fail_usage(session);
    } else if (options.html_path != NULL && !html_check_path(options.html_path, error)) {
        is_done = false;
    } else if (options.input.trace_path != NULL) {
        is_done = read_input_files(&options.input, error) &&
                  compare_and_print(session, &options, NULL, error);
    } else {
        is_done = compare_history(session, &options, error);
    }
    variants_free(&options.variants);
    replay_input_free(&options.input);
    return is_done;
}

const Command simulation_commands[] = {
    {
        .name = "replay",
        .summary = "Run a recorded workload through the scheduler.",
        .details = "It needs no daemon, and touches none that is running. Each group of the trace "
                   "is a project, whose recovery rate is its mean use over the trace. With "
                   "awards from a site file, it closes each month and shows the closings.",
        .examples = "fsctl replay workload.swf.gz\n"
                    "fsctl replay workload.swf.gz --set order.max_wait=3d --jobs-out jobs.csv\n"
                    "fsctl replay workload.swf.gz --site awards.csv --html replay.html\n"
                    "fsctl replay jobs.csv --nodes nodes.csv --jobs-out schedule.csv\n",
        .parameters = {PARAMETERS(
            TRACE_FILE(REQUIRED),
            {"--set KEY=VALUE", VALUE_SETTING, "settings", OPTIONAL,
             "A setting, such as order.policy=fifo. May be repeated."},
            SITE_FILE_OPTION, VALUES_FILE_OPTION, MACHINE_OPTIONS,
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
    {
        .name = "compare",
        .summary = "Replay one workload under several settings, side by side.",
        .details = "The workload is a trace or, without one, the daemon's history. Then the "
                   "settings begin as the site's own, and a column shows what really happened. "
                   "Without --with it compares all policies, but llv only with --values. It "
                   "changes nothing in the daemon.",
        .examples =
            "fsctl compare workload.swf.gz --html policies.html\n"
            "fsctl compare workload.swf.gz --with plain: --with capped:order.max_wait=3d\n"
            "fsctl compare workload.swf.gz --values values.csv --csv\n"
            "fsctl compare --since 2026-07-01 --until 2026-10-01 --with fifo:order.policy=fifo\n",
        .parameters = {PARAMETERS(
            TRACE_FILE(OPTIONAL),
            {"--with SETTINGS", VALUE_TEXTS, "variants", OPTIONAL,
             "One column: NAME:KEY=VALUE,KEY=VALUE, or NAME:FILE for a config file, or just FILE, "
             "or NAME: for no change. May be repeated."},
            {"--set KEY=VALUE", VALUE_SETTING, "settings", OPTIONAL,
             "A setting for every column that does not set it. May be repeated."},
            SITE_FILE_OPTION, VALUES_FILE_OPTION, MACHINE_OPTIONS,
            {"--since TIME", VALUE_TIME, "since", OPTIONAL,
             "Only jobs that had not started before then."},
            {"--until TIME", VALUE_TIME_ABOVE_ZERO, "until", OPTIONAL,
             "Only jobs submitted before then."},
            {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL,
             "Whose history, if there are several."},
            {"--all", VALUE_NONE, "all", OPTIONAL, "Show every project, and not just the largest."},
            CSV_OPTION, HTML_OPTION)},
        .run = run_compare,
    },
    {0},
};
