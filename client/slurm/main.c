/* fairshared-slurm: the bridge between Slurm and fairshared. */
#include "client/slurm/commands.h"
#include "client/slurm/log.h"
#include "client/slurm/source/controller.h"
#include "client/slurm/stop.h"

enum {
    EXIT_USAGE = 2,
    EXIT_UNREACHABLE = 3,
};

static bool run_command(const Options *options, Error *error)
{
    static bool (*const commands[])(const Options *, Error *) = {
        [COMMAND_RUN] = command_run,       [COMMAND_CHECK] = command_check,
        [COMMAND_DIFF] = command_diff,     [COMMAND_STEER] = command_steer,
        [COMMAND_LET_GO] = command_let_go,
    };
    if (options->command == COMMAND_RUN) {
        stop_defer_signals();
    }
    if (!controller_open(error)) {
        return false;
    }
    bool is_done = commands[options->command](options, error);
    controller_close();
    return is_done;
}

int main(int argc, char **argv)
{
    Options options;
    Error error;
    if (!options_parse(&options, argc, argv, &error)) {
        log_line("%s; see fairshared-slurm --help", error.message);
        return EXIT_USAGE;
    }
    if (options.command == COMMAND_HELP) {
        options_print_help(stdout);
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
