#include "client/fsctl/commands/replay_input.h"

#include "client/fsctl/commands/remarks.h"
#include "client/simulator/values_file.h"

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

static bool is_standard_input(const char *path)
{
    return path != NULL && strcmp(path, "-") == 0;
}

bool replay_input_take_options(ReplayInput *input, Arguments *arguments, Error *error)
{
    *input = (ReplayInput){
        .trace_path = arguments_take_path(arguments, "trace"),
        .site_path = arguments_take_path(arguments, "site"),
        .values_path = arguments_take_path(arguments, "values"),
        .cores = arguments_take_amount(arguments, "cores"),
    };
    if (input->cores.given && (input->cores.value < 1 || input->cores.value > RESOURCE_MAX)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "--cores: give from 1 to 10^12");
    }
    int readers = is_standard_input(input->trace_path) + is_standard_input(input->site_path) +
                  is_standard_input(input->values_path);
    if (readers > 1) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "only one of the trace, --site and --values can come from standard input");
    }
    if (is_standard_input(input->trace_path)) {
        input->trace_path = "/dev/stdin";
    }
    return read_settings(json_object_get(arguments->json, "settings"), &input->settings, error);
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

static bool read_site(ReplayInput *input, Error *error)
{
    SiteFile *file = &input->site_file;
    bool is_read = site_file_read(file, input->site_path, &input->trace, error);
    remarks_print(input->site_path, "note: ", &file->csv.notes.kept);
    remarks_print(input->site_path, "", &file->csv.problems);
    if (is_read) {
        note_idle_projects(file);
    }
    return is_read;
}

static bool read_values(ReplayInput *input, Error *error)
{
    ValuesReport report = {0};
    bool is_read = values_file_read(&input->trace, input->values_path, &report, error);
    remarks_print(input->values_path, "note: ", &report.notes.kept);
    remarks_print(input->values_path, "", &report.problems);
    values_report_free(&report);
    return is_read;
}

static bool read_trace(ReplayInput *input, Error *error)
{
    bool is_read = trace_read(&input->trace, input->trace_path, amount_or(input->cores, 0), error);
    if (is_read) {
        remarks_warn_of_bad_rows(&input->trace.bad_rows);
    }
    return is_read;
}

bool replay_input_read(ReplayInput *input, Error *error)
{
    return read_trace(input, error) && (input->site_path == NULL || read_site(input, error)) &&
           (input->values_path == NULL || read_values(input, error));
}
