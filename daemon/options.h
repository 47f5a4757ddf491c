/* The command line of fairshared. */
#pragma once

#include "daemon/os/clock.h"
#include "lib/common/memory.h"
#include "lib/config/config.h"

typedef enum {
    MODE_SERVE,
    MODE_CHECK_CONFIG,
    MODE_RESTORE,
    MODE_LEAVE_GROUP,
    MODE_REWIND,
    MODE_VERSION,
    MODE_HELP = 'h', /* which is also its short option */
} Mode;

/* The text is borrowed from argv. */
typedef struct {
    Mode mode;
    const char *database_path;
    const char *socket_path;
    const char *config_path; /* or NULL */
    const char *backup_path; /* for MODE_RESTORE */
    ARRAY(const char *) assignments;
    Clock clock;
} Options;

/* Free the assignments even if this fails. */
bool options_parse(Options *options, int argc, char **argv, Error *error);

void options_print_help(void);
