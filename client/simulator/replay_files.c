#include "client/simulator/replay_files.h"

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

bool jobs_file_write(const char *path, const Trace *trace, Error *error)
{
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return file_fail_to_write(path, error);
    }
    fputs("job_id,submit,start,end,cores\n", file);
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        fprintf(file, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "\n", job->id,
                job->submit_time, job->start_time, trace_job_end_time(job), job->cores);
    }
    bool is_whole = !ferror(file);
    return (fclose(file) == 0 && is_whole) || file_fail_to_write(path, error);
}
