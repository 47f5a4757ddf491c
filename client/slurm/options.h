/* The command line. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "lib/common/error.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_DIFF,
    COMMAND_STEER,
    COMMAND_LET_GO,
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

/* The texts are those of argv. */
typedef struct {
    Command command;
    const char *socket_path; /* or NULL */
    const char *cluster;     /* or NULL */
    const char *state_directory;
    int64_t poll_milliseconds;
    int64_t patience; /* seconds */
    int64_t depth;
    int64_t limit;
    bool hold_exhausted;
    bool for_now;
} Options;

bool options_parse(Options *options, int argc, char **argv, Error *error);
void options_print_help(FILE *stream);
