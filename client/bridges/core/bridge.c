#include "client/bridges/core/bridge.h"

#include "client/bridges/core/synchronizer.h"

typedef struct {
    const BridgeOptions *options;
    const Steering *steering;
    StateDirectory state;
    Unbilled unbilled;
    DaemonClient *daemon;
    Mode mode;
    bool has_let_go;    /* the steering is undone, and has not begun again */
    int64_t steered_ms; /* when the bridge last steered, by clock_monotonic_ms */
    Error poll_failure; /* of the latest poll; its message is empty if there was none */
    Error steering_failure;
} Bridge;

/* A failure that repeats at every poll is logged once. `error` is NULL when all went well. */
static void log_if_new(Error *last, const Error *error)
{
    if (error != NULL && strcmp(last->message, error->message) != 0) {
        log_line("%s", error->message);
    }
    *last = error != NULL ? *error : (Error){0};
}

static bool let_go_once(Bridge *bridge, Error *error)
{
    const Steering *steering = bridge->steering;
    bridge->has_let_go = bridge->has_let_go || steering->let_go(steering->context, error);
    return bridge->has_let_go;
}

static bool finish_letting_go(const StateDirectory *state, const Steering *steering, Error *error)
{
    return steering->let_go(steering->context, error) &&
           state_directory_write_mode(state, MODE_SHADOW, error);
}

static bool steer(Bridge *bridge, Error *error)
{
    const Steering *steering = bridge->steering;
    bool has_begun = false;
    bool is_steered =
        steering->steer(steering->context, bridge->daemon, bridge->mode, &has_begun, error);
    if (has_begun) {
        bridge->has_let_go = false;
        bridge->steered_ms = clock_monotonic_ms();
    }
    return is_steered;
}

/* A failed poll has been logged already, so it does not count as a failure here. */
static bool act_on_mode(Bridge *bridge, bool has_polled, Error *error)
{
    if (bridge->mode == MODE_SHADOW) {
        return true;
    }
    if (bridge->mode == MODE_LETTING_GO) {
        return finish_letting_go(&bridge->state, bridge->steering, error);
    }
    if (has_polled && steer(bridge, error)) {
        return true;
    }
    /* Without updates for this long, the steered order is worse than the manager's own. */
    if (clock_monotonic_ms() - bridge->steered_ms >= bridge->options->patience * 1000) {
        Error unused;
        let_go_once(bridge, &unused);
    }
    return !has_polled;
}

static bool lock_and_read_mode(Bridge *bridge, Error *error)
{
    Mode before = bridge->mode;
    if (!state_directory_lock(&bridge->state, &bridge->mode, error)) {
        return false;
    }
    if (bridge->mode != before) {
        log_line("the mode is %s", mode_name(bridge->mode));
    }
    return true;
}

static void poll_and_steer(Bridge *bridge, Synchronizer *synchronizer)
{
    Error error;
    bool has_polled = synchronizer_poll(synchronizer, &error);
    log_if_new(&bridge->poll_failure, has_polled ? NULL : &error);

    bool has_acted = lock_and_read_mode(bridge, &error) && act_on_mode(bridge, has_polled, &error);
    state_directory_unlock(&bridge->state);
    log_if_new(&bridge->steering_failure, has_acted ? NULL : &error);
}

static bool run_poll_loop(Bridge *bridge, const Source *source, Error *error)
{
    const BridgeOptions *options = bridge->options;
    RateLimiter limiter = {clock_monotonic_ms()};
    Synchronizer *synchronizer = synchronizer_create((SynchronizerSetup){
        .source = source,
        .daemon = bridge->daemon,
        .state = &bridge->state,
        .unbilled = &bridge->unbilled,
        .limiter = &limiter,
        .patience = options->patience,
    });
    bridge->steered_ms = clock_monotonic_ms();
    log_line("version " FAIRSHARED_VERSION " has started");
    service_notify_ready();
    do {
        service_ping_watchdog();
        poll_and_steer(bridge, synchronizer);
    } while (rate_limiter_sleep(&limiter, options->poll_milliseconds));
    synchronizer_free(synchronizer);
    return (lock_and_read_mode(bridge, error) &&
            (bridge->mode == MODE_SHADOW || let_go_once(bridge, error))) ||
           FAIL_IN(error, "stopped without letting go");
}

bool bridge_run(const BridgeOptions *options, const Source *source, const Steering *steering,
                Error *error)
{
    Bridge bridge = {.options = options, .steering = steering};
    bridge.daemon = daemon_open(options->address, options->cluster, options->patience);
    bool has_run = state_directory_open(&bridge.state, options->state_directory, error) &&
                   state_directory_claim(&bridge.state, error) &&
                   unbilled_load(&bridge.unbilled, options->state_directory, error) &&
                   run_poll_loop(&bridge, source, error);
    daemon_close(bridge.daemon);
    job_list_free(&bridge.unbilled.runs);
    state_directory_close(&bridge.state);
    return has_run;
}

bool bridge_set_mode(const BridgeOptions *options, Mode mode, Error *error)
{
    StateDirectory state;
    Mode before = MODE_SHADOW;
    bool is_set = state_directory_open(&state, options->state_directory, error) &&
                  state_directory_lock(&state, &before, error) &&
                  state_directory_write_mode(&state, mode, error);
    state_directory_close(&state);
    return is_set;
}

bool bridge_let_go(const BridgeOptions *options, const Steering *steering, bool keeps_mode,
                   Error *error)
{
    StateDirectory state;
    Mode mode = MODE_SHADOW;
    bool is_done = state_directory_open(&state, options->state_directory, error) &&
                   state_directory_lock(&state, &mode, error);
    if (is_done && keeps_mode) {
        is_done = mode == MODE_SHADOW || steering->let_go(steering->context, error);
    } else if (is_done) {
        /* The mode is written first. If the manager is down now, a running bridge lets go later. */
        is_done = state_directory_write_mode(&state, MODE_LETTING_GO, error) &&
                  finish_letting_go(&state, steering, error);
    }
    state_directory_close(&state);
    return is_done;
}
