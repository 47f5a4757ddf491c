#include "daemon/options.h"

#include <getopt.h>

#include "lib/common/name.h"
#include "lib/common/units.h"
#include "lib/engine/commands/settings.h"

#define DEFAULT_DATABASE_PATH "/var/lib/fairshared/fairshared.db"

static const struct option long_options[] = {
    {"db", required_argument, NULL, 'd'},
    {"socket", required_argument, NULL, 's'},
    {"config", required_argument, NULL, 'c'},
    {"set", required_argument, NULL, 'S'},
    {"manual-clock", required_argument, NULL, 'm'},
    {"check-config", no_argument, NULL, MODE_CHECK_CONFIG},
    {"restore", required_argument, NULL, 'R'},
    {"leave-group", no_argument, NULL, MODE_LEAVE_GROUP},
    {"rewind", no_argument, NULL, MODE_REWIND},
    {"help", no_argument, NULL, MODE_HELP},
    {"version", no_argument, NULL, MODE_VERSION},
    {0},
};

void options_print_help(void)
{
    puts("Usage: fairshared [OPTION]...\n"
         "Decides whose job runs next on a shared cluster. Stays in the foreground.\n"
         "\n"
         "  --db FILE            The database; " DEFAULT_DATABASE_PATH " by default.\n"
         "  --socket PATH        Where to listen; " FAIRSHARED_SOCKET " by default.\n"
         "  --config FILE        An INI file of settings, read again on SIGHUP.\n"
         "  --set KEY=VALUE      A setting, over the file's. May be repeated.\n"
         "  --manual-clock TIME  Begin at TIME, and move only by fsctl clock.\n"
         "  --check-config       Check the settings, and exit.\n"
         "  --restore BACKUP     Put a backup in the database's place, and exit.\n"
         "  --leave-group        Make a member's database a single daemon's, and exit.\n"
         "  --rewind             Take the database's time back to the clock's, and exit.\n"
         "  --help, --version\n"
         "\n"
         "Settings, with their defaults. In the file, order.policy is policy under [order].");
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        SettingDefinition setting = config_definition(i);
        printf("  %s=%s\n      %s\n", setting.key, setting.default_value, setting.help);
    }
    puts("\nExample:\n"
         "  fairshared --db site.db --socket site.sock --set order.max_wait=3d");
}

static bool refuse_unknown(const char *argument, Error *error)
{
    char *name = strndup(argument, strcspn(argument, "="));
    Suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (const struct option *option = long_options; option->name != NULL; option++) {
        suggestion_consider(&suggestion, option->name);
    }
    ShortText best = units_format("--%s", suggestion.best != NULL ? suggestion.best : "");
    suggestion.best = suggestion.best != NULL ? best.text : NULL;
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown option '%s'", argument);
    suggestion_explain(&suggestion, "see fairshared --help", error);
    free(name);
    return false;
}

static bool take_option(Options *options, int letter, const char *argument, Error *error)
{
    switch (letter) {
    case 'd':
        options->database_path = optarg;
        return true;
    case 's':
        options->socket_path = optarg;
        return true;
    case 'c':
        options->config_path = optarg;
        return true;
    case 'S':
        ARRAY_PUSH(options->assignments, optarg);
        return true;
    case 'm':
        options->clock.is_manual = true;
        return units_parse_time(optarg, &options->clock.manual_time, error) ||
               FAIL_IN(error, "--manual-clock");
    case 'R':
        options->mode = MODE_RESTORE;
        options->backup_path = optarg;
        return true;
    case MODE_HELP:
    case MODE_CHECK_CONFIG:
    case MODE_LEAVE_GROUP:
    case MODE_REWIND:
    case MODE_VERSION:
        options->mode = (Mode)letter;
        return true;
    case ':':
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s needs a value", argument);
    default:
        return refuse_unknown(argument, error);
    }
}

bool options_parse(Options *options, int argc, char **argv, Error *error)
{
    *options = (Options){.database_path = DEFAULT_DATABASE_PATH, .socket_path = FAIRSHARED_SOCKET};
    while (optind < argc) {
        const char *argument = argv[optind];
        int letter = getopt_long(argc, argv, "+:h", long_options, NULL);
        if (letter == -1) {
            return FAIL(error, ERROR_INVALID_ARGUMENT,
                        "unexpected argument '%s'; see fairshared --help", argument);
        }
        if (!take_option(options, letter, argument, error)) {
            return false;
        }
    }
    return true;
}
