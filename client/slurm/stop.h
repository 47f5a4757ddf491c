/* SIGTERM and SIGINT, taken only where the bridge can stop cleanly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it before any thread is started. */
void stop_defer_signals(void);

bool stop_is_wanted(void);

/* Sleeps, but no longer than until a stop is wanted. */
void stop_wait(int64_t milliseconds);
