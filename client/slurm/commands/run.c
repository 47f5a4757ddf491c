#include "client/slurm/commands.h"
#include "client/slurm/log.h"
#include "client/slurm/mode.h"
#include "client/slurm/pace.h"
#include "client/slurm/report/reporter.h"
#include "client/slurm/service.h"
#include "client/slurm/steer/levels.h"
#include "client/slurm/steer/steering.h"
#include "lib/common/amount.h"

enum {
    TIMEOUT_SECONDS_MIN = 2,
    TIMEOUT_SECONDS_MAX = 30,
};

typedef struct {
    const Options *options;
    ModeStore store;
    Link link;
    Pace pace;
    Reporter reporter;
    Mode mode;
    bool has_let_go;    /* and has not steered since */
    int64_t order_time; /* when fairshared last gave an order, by pace_milliseconds */
    Error report_trouble;
    Error steering_trouble;
} Bridge;

/* A trouble that lasts is logged once. `error` is NULL when all went well. */
static void note_trouble(Error *last, const Error *error)
{
    if (error != NULL && strcmp(last->message, error->message) != 0) {
        log_line("%s", error->message);
    }
    *last = error != NULL ? *error : (Error){0};
}

static bool let_go(Bridge *bridge, Error *error)
{
    bridge->has_let_go = bridge->has_let_go || steering_let_go(error);
    return bridge->has_let_go;
}

static bool steer(Bridge *bridge, Error *error)
{
    Reporter *reporter = &bridge->reporter;
    Scale scale;
    if (!factor_scale(&reporter->layout, &reporter->accounts, &scale, error)) {
        return FAIL_IN(error, "cannot steer");
    }
    size_t depth = (size_t)bridge->options->depth;
    OrderWish wish = {levels_capacity(scale.levels, depth), bridge->mode == MODE_STEER_AND_HOLD};
    Order order = {0};
    bool is_steered = order_read(&bridge->link, &reporter->snapshot, wish, &order, error);
    if (is_steered) {
        bridge->has_let_go = false;
        is_steered = steering_apply(&reporter->snapshot, &order, scale, depth, error);
        bridge->order_time = pace_milliseconds();
    }
    order_free(&order);
    return is_steered;
}

static bool act_on_mode(Bridge *bridge, bool is_reported, Error *error)
{
    if (bridge->mode == MODE_SHADOW) {
        return true;
    }
    if (bridge->mode == MODE_LETTING_GO) {
        return steering_let_go(error) && mode_write(&bridge->store, MODE_SHADOW, error);
    }
    if (is_reported && steer(bridge, error)) {
        return true;
    }
    /* An order that nobody keeps up is worse than Slurm's own. */
    if (pace_milliseconds() - bridge->order_time >= bridge->options->patience * 1000) {
        Error unused;
        let_go(bridge, &unused);
    }
    return !is_reported;
}

static bool lock_mode(Bridge *bridge, Error *error)
{
    Mode before = bridge->mode;
    if (!mode_lock(&bridge->store, &bridge->mode, error)) {
        return false;
    }
    if (bridge->mode != before) {
        log_line("the mode is %s", mode_name(bridge->mode));
    }
    return true;
}

static void run_once(Bridge *bridge)
{
    Error error;
    bool is_reported = reporter_poll(&bridge->reporter, &error);
    note_trouble(&bridge->report_trouble, is_reported ? NULL : &error);

    bool has_acted = lock_mode(bridge, &error) && act_on_mode(bridge, is_reported, &error);
    mode_unlock(&bridge->store);
    note_trouble(&bridge->steering_trouble, has_acted ? NULL : &error);
}

static bool serve(Bridge *bridge, Error *error)
{
    int64_t timeout = amount_min(bridge->options->patience, TIMEOUT_SECONDS_MAX);
    fairshare_set_timeout(bridge->link.client,
                          (int)amount_max(timeout, TIMEOUT_SECONDS_MIN) * 1000);
    bridge->reporter.link = &bridge->link;
    bridge->reporter.pace = &bridge->pace;
    bridge->reporter.store = &bridge->store;
    bridge->reporter.wanted_cluster = bridge->options->cluster;
    bridge->reporter.patience = bridge->options->patience;
    bridge->order_time = pace_milliseconds();
    log_line("version " FAIRSHARED_VERSION " has started");
    service_tell_ready();
    pace_begin(&bridge->pace);
    do {
        service_pulse();
        run_once(bridge);
    } while (pace_rest(&bridge->pace, bridge->options->poll_milliseconds));
    bool has_stopped =
        lock_mode(bridge, error) && (bridge->mode == MODE_SHADOW || let_go(bridge, error));
    mode_unlock(&bridge->store);
    return has_stopped || FAIL_IN(error, "stopped without letting go");
}

bool command_run(const Options *options, Error *error)
{
    Bridge bridge = {.options = options};
    bool has_run = mode_open(&bridge.store, options->state_directory, error) &&
                   mode_claim(&bridge.store, error) &&
                   unbilled_read(options->state_directory, &bridge.reporter.unbilled.runs, error) &&
                   link_open(&bridge.link, options->socket_path, error) && serve(&bridge, error);
    reporter_free(&bridge.reporter);
    link_close(&bridge.link);
    mode_close(&bridge.store);
    return has_run;
}
