/* Fetches a listing page by page and prints it as one, without holding all of it in memory. Its
 * responses have the fields `jobs` and `next_page_token`. */
#pragma once

#include "client/fsctl/command.h"

#define LIMIT_PARAMETERS                                                                           \
    PARAMETERS(                                                                                    \
        {"--limit N", VALUE_COUNT, "limit", OPTIONAL, "List at most N jobs; 100 unless given."},   \
        {"--all", VALUE_NONE, "all", OPTIONAL, "List every job."})

/* Removes --limit and --all from the arguments. `*limit` is 0 for all. */
ExitStatus pages_take_limit(const Session *session, Arguments *arguments, int64_t *limit);

/* Stops after `most` jobs, unless that is 0. The command's printer gets each page. */
ExitStatus pages_print(Session *session, const Command *command, json_t *request, int64_t most);
