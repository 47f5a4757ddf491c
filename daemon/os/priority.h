/* Work on somebody's read gives way to the loop, or on a small machine it would hold up events.
 * At the lowest priority of all, it would get about 1% of a core beside a busy program. */
#pragma once

#include <unistd.h>

enum {
    NICENESS_OF_READS = 10
};

/* For the calling thread alone. To give way needs no right, so it cannot fail. */
static inline void priority_lower(void)
{
    int lowered = nice(NICENESS_OF_READS);
    (void)lowered;
}
