/* The processes that replays and comparisons start. */
#pragma once

#include <signal.h>
#include <unistd.h>

/* As fork, but the child can be waited for. A program that ignores SIGCHLD passes that on to
 * those that it runs, and then no exit status would be kept. */
static inline pid_t child_fork(void)
{
    signal(SIGCHLD, SIG_DFL);
    return fork();
}
