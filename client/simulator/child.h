/* Starts the child processes of the simulator: workers, forecasts and the private daemon. */
#pragma once

#include <signal.h>
#include <unistd.h>

/* As fork, but makes sure that waitpid gets the child's exit status. The program that ran fsctl
 * may have left SIGCHLD ignored, and then the kernel keeps no status. */
static inline pid_t child_fork(void)
{
    signal(SIGCHLD, SIG_DFL);
    return fork();
}
