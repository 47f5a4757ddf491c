#include "daemon/daemon.h"

#include <pwd.h>
#include <signal.h>
#include <unistd.h>
#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

#include "daemon/log.h"
#include "daemon/rpc/dispatch.h"
#include "daemon/site_settings.h"
#include "daemon/store/load.h"

static void notify_systemd(const char *state)
{
#ifdef HAVE_SYSTEMD
    sd_notify(0, state);
#else
    (void)state;
#endif
}

void daemon_catch_up(Daemon *daemon)
{
    batch_commit(daemon);
    engine_advance(daemon->engine, clock_now(&daemon->clock));
    engine_review(daemon->engine);
}

/* Time passes without writes too, and must not go back if the clock does before the next start. */
static void store_time(Daemon *daemon)
{
    daemon_catch_up(daemon);
    Error unused;
    if (batch_open(daemon, &unused)) {
        batch_commit(daemon);
    }
}

/* Just after each second begins, so that watchers hear of it at once. */
static void schedule_tick(Daemon *daemon)
{
    struct timeval delay = clock_interval(1002 - clock_read_ms(CLOCK_REALTIME) % 1000);
    event_add(daemon->tick, &delay);
}

static void on_tick(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Daemon *daemon = context;
    daemon_catch_up(daemon);
    batch_try_to_recover(daemon);
    watches_review(daemon);
    listings_expire(&daemon->listings);
    schedule_tick(daemon);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    (void)what;
    Daemon *daemon = context;
    if (number == SIGHUP) {
        site_settings_reload(daemon);
    } else {
        event_base_loopbreak(daemon->loop);
    }
}

static void create_loop(Daemon *daemon)
{
    /* A closed socket or a file-size limit is an error to handle, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* If this is inherited as ignored, children leave no exit status. */
    signal(SIGCHLD, SIG_DFL);

    daemon->loop = event_base_new();
    event_base_priority_init(daemon->loop, LOOP_PRIORITY_COUNT);
    daemon->tick = evtimer_new(daemon->loop, on_tick, daemon);
    static const int handled[COUNT_OF(daemon->signals)] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(handled); i++) {
        daemon->signals[i] = evsignal_new(daemon->loop, handled[i], on_signal, daemon);
        event_add(daemon->signals[i], NULL);
    }
    batch_init(daemon);
    watches_init(daemon);
    listings_init(&daemon->listings);
    daemon->connections =
        (Connections){.loop = daemon->loop, .receiver = dispatch_receiver(daemon)};
    daemon->tasks.connections = &daemon->connections;
}

/* The socket comes first: clients then wait while a large database loads, and are not refused. */
static bool start(Daemon *daemon, const Overrides *settings, Error *error)
{
    const Options *options = daemon->options;
    if (!listener_open(&daemon->listener, &daemon->connections, options->socket_path, error)) {
        return false;
    }
    daemon->store = store_open(options->database_path, error);
    if (daemon->store == NULL) {
        return false;
    }
    daemon->engine = store_load(daemon->store, &daemon->sequence, error);
    if (daemon->engine == NULL || !site_settings_apply(daemon, settings, error)) {
        return false;
    }
    daemon->reporter = reporter_start(daemon->loop, daemon->store->path, error);
    return daemon->reporter != NULL;
}

static void serve(Daemon *daemon)
{
    store_time(daemon);
    log_message(LOG_INFO, "fairshared %s is ready on %s, with the database %s%s",
                FAIRSHARED_VERSION, daemon->options->socket_path, daemon->store->path,
                daemon->clock.is_manual ? " and a manual clock" : "");
    notify_systemd("READY=1");
    schedule_tick(daemon);
    event_base_dispatch(daemon->loop);

    notify_systemd("STOPPING=1");
    listener_close(&daemon->listener);
    connections_stop_reading(&daemon->connections);
    store_time(daemon);
    event_base_loop(daemon->loop, EVLOOP_NONBLOCK); /* lets the last replies out */
}

static void release(Daemon *daemon)
{
    listener_close(&daemon->listener);
    reporter_stop(daemon->reporter);
    tasks_stop(&daemon->tasks);
    connections_close(&daemon->connections);
    watches_free(&daemon->watches);
    listings_free(&daemon->listings);
    batch_free(&daemon->batch);
    planner_free(&daemon->planner);
    arena_free(&daemon->arena);
    engine_free(daemon->engine);
    store_close(daemon->store);
    for (size_t i = 0; i < COUNT_OF(daemon->signals); i++) {
        event_free(daemon->signals[i]);
    }
    event_free(daemon->tick);
    event_base_free(daemon->loop);
}

static ShortText own_user_name(void)
{
    const struct passwd *user = getpwuid(geteuid());
    return user != NULL ? units_format("%s", user->pw_name) : units_format("uid %u", geteuid());
}

bool daemon_run(const Options *options, Error *error)
{
    Overrides settings = {0};
    if (!options_read_settings(options, &settings, error)) {
        return false;
    }
    Daemon daemon = {.options = options, .clock = options->clock, .user_name = own_user_name()};
    create_loop(&daemon);
    bool started = start(&daemon, &settings, error);
    overrides_clear(&settings);
    if (started) {
        serve(&daemon);
    }
    release(&daemon);
    if (started) {
        log_message(LOG_INFO, "stopped");
    }
    return started;
}
