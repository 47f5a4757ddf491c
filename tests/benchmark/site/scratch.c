#include "tests/benchmark/site/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its input ends when the benchmark does. */
static const char keeper_script[] =
    "read -r _; [ ! -d \"$1/" SLURM_FOLDER "\" ] || \"$2\" \"$1/" SLURM_FOLDER "\" down; "
    "rm -rf \"$1\"";

bool scratch_open(Scratch *scratch, Error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent != NULL && parent[0] != '\0' ? parent : P_tmpdir;
    char name[] = "benchmark-XXXXXX";
    int lifeline[2];
    /* munged insists that everybody can reach its socket. */
    if (chdir(parent) != 0 || mkdtemp(name) == NULL || chmod(name, 0711) != 0 ||
        realpath(name, scratch->path) == NULL || pipe2(lifeline, O_CLOEXEC) != 0 ||
        (scratch->keeper = fork()) < 0) {
        return FAIL(error, ERROR_UNAVAILABLE, "cannot make a directory in %s: %s; set TMPDIR",
                    parent, strerror(errno));
    }
    if (scratch->keeper == 0) {
        setsid();
        dup2(lifeline[0], STDIN_FILENO);
        execl("/bin/sh", "sh", "-c", keeper_script, "keeper", scratch->path, SLURM_UP, NULL);
        _exit(EXIT_FAILURE);
    }
    close(lifeline[0]);
    scratch->lifeline = lifeline[1];
    return chdir(scratch->path) == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot enter %s: %s", scratch->path, strerror(errno));
}

void scratch_close(Scratch *scratch)
{
    if (scratch->keeper > 0) {
        close(scratch->lifeline);
        waitpid(scratch->keeper, NULL, 0);
    }
}

pid_t program_start(const char *const *arguments, const char *log)
{
    pid_t process = fork();
    if (process != 0) {
        return process;
    }
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int output = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvp(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "cannot run it: %s\n", strerror(errno));
    _exit(EXIT_FAILURE);
}

bool fail_with_log(const char *program, const char *log, Error *error)
{
    char line[ERROR_MESSAGE_SIZE] = "";
    FILE *file = fopen(log, "re");
    if (file != NULL) {
        while (fgets(line, sizeof(line), file) != NULL) {
        }
        fclose(file);
    }
    line[strcspn(line, "\n")] = '\0';
    return FAIL(error, ERROR_UNAVAILABLE, "%s failed: %s", program, line);
}

bool program_run(const char *const *arguments, const char *log, Error *error)
{
    unlink(log);
    int status = 0;
    pid_t process = program_start(arguments, log);
    return (process > 0 && waitpid(process, &status, 0) == process && status == 0) ||
           fail_with_log(arguments[0], log, error);
}
