#include "client/slurm/stop.h"

#include <signal.h>
#include <time.h>

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void stop_defer_signals(void)
{
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool stop_is_wanted(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT);
}

void stop_wait(int64_t milliseconds)
{
    sigset_t signals = stop_signals();
    struct timespec length = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    int taken = sigtimedwait(&signals, NULL, &length);
    if (taken > 0) {
        /* It is blocked, and so stays pending for stop_is_wanted. */
        raise(taken);
    }
}
