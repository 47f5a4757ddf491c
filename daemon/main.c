#include <stdio.h>

#include "daemon/daemon.h"
#include "daemon/log.h"

enum {
    EXIT_USAGE = 2
};

static int check_config(const Options *options)
{
    Overrides overrides = {0};
    Error error;
    if (!options_read_settings(options, &overrides, &error)) {
        fprintf(stderr, "fairshared: %s\n", error.message);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        printf("%s = %s\n", setting_definitions[i].key, setting_text(&overrides, NULL, i));
    }
    overrides_clear(&overrides);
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
    case MODE_SERVE:
        if (!daemon_run(options, &error)) {
            log_message(LOG_ERR, "%s", error.message);
            return EXIT_FAILURE;
        }
        break;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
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
