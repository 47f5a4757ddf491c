/* Work on somebody's read gives way to the loop, or on a small machine it would hold up events.
 * At the lowest priority of all, a short listing took a minute on a busy host. */
#pragma once

#include <unistd.h>

enum {
    NICENESS_OF_READS = 5,
    NICENESS_OF_GUESTS = 10,
};

/* For the calling thread alone. To give way needs no right, so it cannot fail. */
static inline void priority_lower(int niceness)
{
    int lowered = nice(niceness);
    (void)lowered;
}
