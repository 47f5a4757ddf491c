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

static int conclude(bool is_done, const Error *error)
{
    if (!is_done) {
        fprintf(stderr, "fairshared: %s\n", error->message);
    }
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int check_config(const Options *options)
{
    Configuration configuration;
    Error error;
    bool is_valid = configuration_read(options, &configuration, &error);
    for (size_t i = 0; is_valid && i < CONFIG_SETTING_COUNT; i++) {
        printf("%s = %s\n", config_definition(i).key, config_text(&configuration.config, i));
    }
    configuration_free(&configuration);
    return conclude(is_valid, &error);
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

static int run(const Options *options)
{
    Error error;
    switch (options->mode) {
    case MODE_HELP:
        options_print_help();
        break;
    case MODE_VERSION:
        puts("fairshared " FAIRSHARED_VERSION);
        break;
    case MODE_CHECK_CONFIG:
        return check_config(options);
    case MODE_RESTORE:
        return conclude(restore_database(options->backup_path, options->database_path, &error),
                        &error);
    case MODE_LEAVE_GROUP:
        return conclude(leave_group(options->database_path, &error), &error);
    case MODE_REWIND:
        return conclude(restore_rewound(options->database_path, &options->clock, &error), &error);
    case MODE_SERVE:
        return serve(options);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    json_set_alloc_funcs(memory_allocate, free); /* jansson would drop values if malloc failed */
    Options options;
    Error error;
    int status = EXIT_USAGE;
    if (options_parse(&options, argc, argv, &error)) {
        status = run(&options);
    } else {
        fprintf(stderr, "fairshared: %s\n", error.message);
    }
    options_free(&options);
    return status;
}
