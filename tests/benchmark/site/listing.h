/* Reads the queue as a client does, page by page. */
#pragma once

#include "tests/benchmark/site/calls.h"

/* `limit` is 0 for all. Fails unless the jobs come in order, and as many
 * as they should. */
bool listing_read(Caller *caller, int64_t limit);
