#include "client/simulator/replay_files.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/common/file.h"
#include "lib/engine/commands/settings.h"

ReplaySite replay_input_site(const ReplayInput *input)
{
    return (ReplaySite){
        .trace = &input->trace,
        .settings = &input->settings,
        .file = input->site_path != NULL ? &input->site_file : NULL,
    };
}

void replay_input_free(ReplayInput *input)
{
    site_file_free(&input->site_file);
    trace_free(&input->trace);
    replay_machine_free(&input->machine);
    overrides_clear(&input->settings);
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat file;
    return path != NULL && stat(path, &file) == 0 && file.st_dev == other->st_dev &&
           file.st_ino == other->st_ino;
}

/* If `file` is one of the inputs, returns what messages call that input. Otherwise returns NULL. */
static const char *name_of_input(const ReplayInput *input, const struct stat *file)
{
    if (is_same_file(input->trace_path, file)) {
        return "trace";
    }
    if (is_same_file(input->site_path, file)) {
        return "site file";
    }
    if (is_same_file(input->nodes_path, file)) {
        return "table of nodes";
    }
    return is_same_file(input->values_path, file) ? "file of values" : NULL;
}

bool jobs_file_check(const char *path, const ReplayInput *input, Error *error)
{
    struct stat jobs;
    if (stat(path, &jobs) != 0) {
        FILE *file = fopen(path, "wxe");
        return (file != NULL && fclose(file) == 0 && unlink(path) == 0) ||
               file_fail_to_write(path, error);
    }
    const char *input_name = name_of_input(input, &jobs);
    if (input_name != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "--jobs-out is the %s itself; give another file",
                    input_name);
    }
    if (S_ISDIR(jobs.st_mode)) {
        errno = EISDIR;
        return file_fail_to_write(path, error);
    }
    return access(path, W_OK) == 0 || file_fail_to_write(path, error);
}

/* A cell that has a comma or a quote needs quotes. */
static void write_cell(FILE *file, const char *text)
{
    if (strpbrk(text, ",\"") == NULL) {
        fputs(text, file);
    } else {
        csv_fwrite(file, text, strlen(text));
    }
}

static void write_job(FILE *file, const TraceJob *job, bool has_nodes)
{
    bool has_name = job->details != NULL && job->details->name != NULL;
    write_cell(file, has_name ? job->details->name : units_format_name("", job->id).text);
    fprintf(file, ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64, job->submit_time,
            job->start_time, trace_job_end_time(job), job->cores);
    if (has_nodes) {
        TextBuffer nodes = {0};
        placement_format_nodes(job->placement, &nodes);
        fputc(',', file);
        write_cell(file, nodes.items);
        ARRAY_FREE(nodes);
    }
    fputc('\n', file);
}

bool jobs_file_write(const char *path, const Trace *trace, Error *error)
{
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return file_fail_to_write(path, error);
    }
    bool has_nodes = machine_has_nodes(trace->machine);
    fprintf(file, "job_id,submit,start,end,cores%s\n", has_nodes ? ",nodes" : "");
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        write_job(file, job, has_nodes);
    }
    bool is_whole = !ferror(file);
    return (fclose(file) == 0 && is_whole) || file_fail_to_write(path, error);
}
