#include "client/import/history/program_output.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client/import/history/scratch.h"
#include "lib/common/memory.h"
#include "lib/common/stream.h"

enum {
    OUTPUT_SIZE_MAX = 4 << 20,
    CHECKS_PER_SECOND = 100,
};

static bool start(const char *const *arguments, const char *variable, FILE *output, pid_t *child,
                  Error *error)
{
    ARRAY(char *) variables = {0};
    ARRAY_PUSH(variables, (char *)variable);
    size_t name_size = strcspn(variable, "=") + 1;
    for (char **other = environ; *other != NULL; other++) {
        if (strncmp(*other, variable, name_size) != 0) {
            ARRAY_PUSH(variables, *other);
        }
    }
    ARRAY_PUSH(variables, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no exit status is kept */
    int code = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments,
                            variables.items);
    ARRAY_FREE(variables);
    posix_spawn_file_actions_destroy(&actions);
    return code == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot run %s: %s", arguments[0], strerror(code));
}

static bool await_success(const char *name, pid_t child, int seconds, Error *error)
{
    static const struct timespec pause = {.tv_nsec = 1000000000 / CHECKS_PER_SECOND};
    for (int i = 0; i < seconds * CHECKS_PER_SECOND; i++) {
        int status = 0;
        if (waitpid(child, &status, WNOHANG) == child) {
            return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
                   FAIL(error, ERROR_UNAVAILABLE, "%s failed", name);
        }
        nanosleep(&pause, NULL);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return FAIL(error, ERROR_UNAVAILABLE, "%s gave no answer in %d s", name, seconds);
}

static char *read_output(const char *name, FILE *output, Error *error)
{
    size_t size = 0;
    bool is_at_start = fseek(output, 0, SEEK_SET) == 0;
    char *text = stream_read_all(output, OUTPUT_SIZE_MAX, &size);
    if (!is_at_start || ferror(output) || size > OUTPUT_SIZE_MAX) {
        error_set(error, ERROR_UNAVAILABLE, "cannot read all that %s printed", name);
        free(text);
        return NULL;
    }
    return text;
}

char *program_output(const char *const *arguments, const char *variable, int seconds, Error *error)
{
    FILE *output = scratch_open(error);
    if (output == NULL) {
        return NULL;
    }
    pid_t child = 0;
    bool has_run = start(arguments, variable, output, &child, error) &&
                   await_success(arguments[0], child, seconds, error);
    char *text = has_run ? read_output(arguments[0], output, error) : NULL;
    fclose(output);
    return text;
}
