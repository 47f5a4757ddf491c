/* fairshared: runs the daemon, or one of the commands that work on a stopped database. */
#include <jansson.h>
#include <stdio.h>

#include "daemon/backup/restore.h"
#include "daemon/configuration.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "lib/config/config.h"

enum {
    EXIT_USAGE = 2
};

static bool check_config(const Options *options, Error *error)
{
    Configuration configuration;
    bool is_valid = configuration_read(options, &configuration, error);
    for (size_t i = 0; is_valid && i < CONFIG_SETTING_COUNT; i++) {
        printf("%s = %s\n", config_definition(i).key, config_text(&configuration.config, i));
    }
    configuration_free(&configuration);
    return is_valid;
}

static int serve(const Options *options)
{
    Error error;
    Daemon *daemon = daemon_open(options, &error);
    if (daemon == NULL) {
        log_message(LOG_ERR, "%s", error.message);
        return EXIT_FAILURE;
    }
    daemon_serve(daemon);
    daemon_close(daemon);
    log_message(LOG_INFO, "stopped");
    return EXIT_SUCCESS;
}

/* Does what any mode but MODE_SERVE asks for. */
static bool run_once(const Options *options, Error *error)
{
    switch (options->mode) {
    case MODE_CHECK_CONFIG:
        return check_config(options, error);
    case MODE_RESTORE:
        return restore_database(options->backup_path, options->database_path, error);
    case MODE_LEAVE_GROUP:
        return leave_group(options->database_path, error);
    case MODE_REWIND:
        return restore_rewound(options->database_path, &options->clock, error);
    case MODE_VERSION:
        puts("fairshared " FAIRSHARED_VERSION);
        return true;
    default:
        options_print_help();
        return true;
    }
}

int main(int argc, char **argv)
{
    json_set_alloc_funcs(memory_allocate, free); /* jansson would drop values if malloc failed */
    Options options;
    Error error;
    int status = EXIT_SUCCESS;
    bool is_parsed = options_parse(&options, argc, argv, &error);
    if (is_parsed && options.mode == MODE_SERVE) {
        status = serve(&options);
    } else if (!is_parsed || !run_once(&options, &error)) {
        fprintf(stderr, "fairshared: %s\n", error.message);
        status = is_parsed ? EXIT_FAILURE : EXIT_USAGE;
    }
    ARRAY_FREE(options.assignments);
    return status;
}
