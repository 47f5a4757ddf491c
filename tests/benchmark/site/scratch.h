/* The run's directory under $TMPDIR. However the benchmark ends, a keeper in a session of its own
 * stops the Slurm cluster in there, if there is one, and removes it all. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "lib/common/error.h"

#define SLURM_FOLDER "slurm"

typedef struct {
    char path[PATH_MAX];
    pid_t keeper;
    int lifeline;
} Scratch;

/* Also makes it the working directory, so that the paths of sockets are short. */
bool scratch_open(Scratch *scratch, Error *error);

/* Returns once it is gone. */
void scratch_close(Scratch *scratch);

/* Starts a program that is killed when the benchmark ends, in a process group of its own. Its
 * output is appended to `log`. Returns -1 if there is no process to be had. */
pid_t program_start(const char *const *arguments, const char *log);

/* Runs a program to its end. If it fails, the error has the last line of `log`. */
bool program_run(const char *const *arguments, const char *log, Error *error);

bool fail_with_log(const char *program, const char *log, Error *error);
