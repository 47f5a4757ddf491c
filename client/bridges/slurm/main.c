/* fairshared-slurm, the bridge between Slurm and fairshared: its command line. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "client/bridges/core/service.h"
#include "client/bridges/slurm/check.h"
#include "client/bridges/slurm/diff.h"
#include "client/bridges/slurm/steering.h"
#include "lib/common/units.h"

#define STATE_DIRECTORY "/var/lib/fairshared-slurm"
#define FOR(command) (1U << COMMAND_##command)
#define FOR_ALL (~0U)

enum {
    EXIT_USAGE = 2,
    EXIT_UNREACHABLE = 3,
};

typedef enum {
    COMMAND_RUN,
    COMMAND_CHECK,
    COMMAND_DIFF,
    COMMAND_STEER,
    COMMAND_LET_GO,
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

/* The texts point into argv. */
typedef struct {
    Command command;
    BridgeOptions bridge;
    int64_t depth;
    int64_t limit;
    bool hold_exhausted;
    bool for_now;
} Options;

static const char *const commands[] = {
    [COMMAND_RUN] = "run",     [COMMAND_CHECK] = "check",   [COMMAND_DIFF] = "diff",
    [COMMAND_STEER] = "steer", [COMMAND_LET_GO] = "let-go",
};

static const struct {
    struct option option;
    unsigned commands; /* a bit for each command that takes the option */
} option_definitions[] = {
    {{"socket", required_argument, NULL, 's'}, FOR_ALL},
    {{"cluster", required_argument, NULL, 'c'}, FOR_ALL},
    {{"state-dir", required_argument, NULL, 'S'}, FOR_ALL},
    {{"poll", required_argument, NULL, 'p'}, FOR(RUN)},
    {{"patience", required_argument, NULL, 'P'}, FOR(RUN)},
    {{"depth", required_argument, NULL, 'd'}, FOR(RUN) | FOR(CHECK)},
    {{"limit", required_argument, NULL, 'l'}, FOR(DIFF)},
    {{"hold-exhausted", no_argument, NULL, 'H'}, FOR(STEER)},
    {{"for-now", no_argument, NULL, 'n'}, FOR(LET_GO)},
    {{"help", no_argument, NULL, 'h'}, FOR_ALL},
    {{"version", no_argument, NULL, 'v'}, FOR_ALL},
};

static const char help_text[] =
    "Usage: fairshared-slurm COMMAND [OPTION]...\n"
    "Reports Slurm's jobs to fairshared and, once told to, gives Slurm its order.\n"
    "\n"
    "  check                 say what to change in Slurm's settings\n"
    "    --depth N           for a bridge that runs with this depth (1000)\n"
    "  run                   be the bridge; at first it changes nothing in Slurm\n"
    "    --poll MS           milliseconds between looks at Slurm (1000)\n"
    "    --depth N           jobs to steer at the head of each partition (1000)\n"
    "    --patience LENGTH   let go while fairshared is away for this long (5m)\n"
    "  diff                  show where Slurm's order differs from fairshared's\n"
    "    --limit N           jobs to list for each partition (20)\n"
    "  steer                 have the bridge steer, from now on\n"
    "    --hold-exhausted    and hold jobs that are blocked for want of balance\n"
    "  let-go                give Slurm its own order back, and stop steering\n"
    "    --for-now           but steer again when the bridge next runs\n"
    "\n"
    "  --socket ADDRESS      of fairshared: a path or tls://HOST:PORT, or several with\n"
    "                        commas. The default, and the proof, come from the\n"
    "                        environment or client.conf\n"
    "  --cluster NAME        in fairshared (ClusterName, or an unnamed only one)\n"
    "  --state-dir PATH      for the mode and unbilled runs (" STATE_DIRECTORY ")\n"
    "  --help, --version\n";

static bool read_count(int64_t *count, int64_t least, int64_t most, Error *error)
{
    return units_parse_count(optarg, count, error) &&
           ((*count >= least && *count <= most) ||
            FAIL(error, ERROR_INVALID_ARGUMENT,
                 "give from %" PRId64 " to %" PRId64 ", not %" PRId64, least, most, *count));
}

static bool parse_option(Options *options, int letter, Error *error)
{
    switch (letter) {
    case 's':
        options->bridge.address = optarg;
        return true;
    case 'c':
        options->bridge.cluster = optarg;
        return true;
    case 'S':
        options->bridge.state_directory = optarg;
        return true;
    case 'p':
        return read_count(&options->bridge.poll_milliseconds, 50, 3600000, error);
    case 'P':
        return units_parse_duration(optarg, &options->bridge.patience, error);
    case 'd':
        return read_count(&options->depth, 1, 1000000, error);
    case 'l':
        return read_count(&options->limit, 0, INT32_MAX, error);
    case 'H':
        options->hold_exhausted = true;
        return true;
    case 'n':
        options->for_now = true;
        return true;
    default:
        options->command = letter == 'h' ? COMMAND_HELP : COMMAND_VERSION;
        return true;
    }
}

static bool parse_command(Options *options, char **words, const bool *given, Error *error)
{
    if (words[0] == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "no command is given");
    }
    size_t command = 0;
    while (command < COUNT_OF(commands) && strcmp(commands[command], words[0]) != 0) {
        command++;
    }
    if (command == COUNT_OF(commands)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "there is no command '%s'", words[0]);
    }
    if (words[1] != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s takes no '%s'", words[0], words[1]);
    }
    for (size_t i = 0; i < COUNT_OF(option_definitions); i++) {
        if (given[i] && (option_definitions[i].commands & (1U << command)) == 0) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s takes no --%s", words[0],
                        option_definitions[i].option.name);
        }
    }
    options->command = (Command)command;
    return true;
}

static bool parse_options(Options *options, int argc, char **argv, Error *error)
{
    *options = (Options){
        .bridge = {.state_directory = STATE_DIRECTORY, .poll_milliseconds = 1000, .patience = 300},
        .depth = 1000,
        .limit = 20,
    };
    struct option table[COUNT_OF(option_definitions) + 1] = {0};
    bool given[COUNT_OF(option_definitions)] = {0};
    for (size_t i = 0; i < COUNT_OF(option_definitions); i++) {
        table[i] = option_definitions[i].option;
    }
    int index = 0;
    for (int letter; (letter = getopt_long(argc, argv, ":", table, &index)) != -1;) {
        if (letter == '?' || letter == ':') {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s %s", argv[optind - 1],
                        letter == ':' ? "needs a value" : "is not an option");
        }
        given[index] = true;
        if (!parse_option(options, letter, error)) {
            return FAIL_IN(error, "--%s", table[index].name);
        }
    }
    return options->command >= COMMAND_HELP || parse_command(options, argv + optind, given, error);
}

static bool command_steer(SlurmState *slurm, const Options *options, Error *error)
{
    if (!cluster_config_read(&slurm->config, error)) {
        return false;
    }
    FactorScale scale;
    if (!steering_compute_scale(slurm, &scale, error)) {
        return FAIL_IN(error, "cannot steer");
    }
    Mode mode = options->hold_exhausted ? MODE_STEER_AND_HOLD : MODE_STEER;
    if (!bridge_set_mode(&options->bridge, mode, error)) {
        return false;
    }
    printf("The mode is %s. To go back: fairshared-slurm let-go\n", mode_name(mode));
    return true;
}

static bool dispatch(SlurmState *slurm, const Options *options, Error *error)
{
    Source source = source_for_slurm(slurm);
    Steering steering = {slurm, steering_steer, steering_let_go};
    switch (options->command) {
    case COMMAND_RUN:
        return bridge_run(&options->bridge, &source, &steering, error);
    case COMMAND_CHECK:
        return command_check(slurm, &options->bridge, error);
    case COMMAND_DIFF:
        return command_diff(slurm, &options->bridge, (size_t)options->limit, error);
    case COMMAND_STEER:
        return command_steer(slurm, options, error);
    default:
        return bridge_let_go(&options->bridge, &steering, options->for_now, error);
    }
}

static bool run_command(const Options *options, Error *error)
{
    if (options->command == COMMAND_RUN) {
        service_defer_stop_signals();
    }
    if (!controller_open(error)) {
        return false;
    }
    SlurmState slurm = {.depth = (size_t)options->depth};
    bool is_done = dispatch(&slurm, options, error);
    source_free_state(&slurm);
    controller_close();
    return is_done;
}

int main(int argc, char **argv)
{
    Options options;
    Error error;
    if (!parse_options(&options, argc, argv, &error)) {
        log_line("%s; see fairshared-slurm --help", error.message);
        return EXIT_USAGE;
    }
    if (options.command == COMMAND_HELP) {
        fputs(help_text, stdout);
    } else if (options.command == COMMAND_VERSION) {
        puts("fairshared-slurm " FAIRSHARED_VERSION);
    } else if (!run_command(&options, &error)) {
        fflush(stdout);
        log_line("%s", error.message);
        return error.code == ERROR_UNAVAILABLE ? EXIT_UNREACHABLE : EXIT_FAILURE;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_line("cannot write the output");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
