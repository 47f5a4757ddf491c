/* The commands that set the mode. */
#include "client/slurm/commands.h"
#include "client/slurm/mode.h"
#include "client/slurm/steer/steering.h"

static bool check_steerable(Error *error)
{
    Layout layout = {0};
    Accounts no_accounts = {0};
    Scale scale;
    bool is_steerable =
        layout_read(&layout, error) &&
        (factor_scale(&layout, &no_accounts, &scale, error) || FAIL_IN(error, "cannot steer"));
    layout_free(&layout);
    return is_steerable;
}

bool command_steer(const Options *options, Error *error)
{
    if (!check_steerable(error)) {
        return false;
    }
    ModeStore store;
    Mode before = MODE_SHADOW;
    Mode mode = options->hold_exhausted ? MODE_STEER_AND_HOLD : MODE_STEER;
    bool is_set = mode_open(&store, options->state_directory, error) &&
                  mode_lock(&store, &before, error) && mode_write(&store, mode, error);
    mode_close(&store);
    if (is_set) {
        printf("The mode is %s. To go back: fairshared-slurm let-go\n", mode_name(mode));
    }
    return is_set;
}

/* The mode is written first, so that a running bridge finishes the job if Slurm is away now. */
static bool let_go_for_good(const ModeStore *store, Error *error)
{
    return mode_write(store, MODE_LETTING_GO, error) && steering_let_go(error) &&
           mode_write(store, MODE_SHADOW, error);
}

bool command_let_go(const Options *options, Error *error)
{
    ModeStore store;
    Mode mode = MODE_SHADOW;
    bool is_done =
        mode_open(&store, options->state_directory, error) && mode_lock(&store, &mode, error);
    if (is_done && options->for_now) {
        is_done = mode == MODE_SHADOW || steering_let_go(error);
    } else if (is_done) {
        is_done = let_go_for_good(&store, error);
    }
    mode_close(&store);
    return is_done;
}
