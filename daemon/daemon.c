#include "daemon/daemon.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/auth/credentials.h"
#include "daemon/auth/sign_in.h"
#include "daemon/backup/rescue.h"
#include "daemon/configuration.h"
#include "daemon/dispatch.h"
#include "daemon/os/log.h"
#include "daemon/reads/log_watch.h"
#include "daemon/site_settings.h"
#include "daemon/standby/leader.h"
#include "daemon/store/store.h"
#include "lib/engine/commands/share_tree.h"

int64_t daemon_time(const Daemon *daemon)
{
    return amount_max(engine_now(daemon->engine), clock_now(&daemon->clock));
}

int64_t daemon_latest_time(const Daemon *daemon)
{
    ClockReading reading = clock_read(&daemon->clock);
    return amount_max(engine_now(daemon->engine), reading.time + amount_max(reading.step, 0));
}

void daemon_catch_up(Daemon *daemon)
{
    batch_commit(daemon);
    clock_watch_look(daemon);
    leader_check_lease(daemon->group);
    if (group_leads(daemon->group)) {
        engine_advance(daemon->engine, clock_now(&daemon->clock));
    }
    engine_refresh(daemon->engine);
}

void daemon_reload_engine(Daemon *daemon)
{
    supervisor_begin_loading(&daemon->supervisor);
    engine_free(daemon->engine);
    Error error;
    daemon->engine = store_load(daemon->store, &daemon->sequence, &error);
    if (daemon->engine == NULL) {
        log_message(LOG_ERR, "%s", error.message);
        _exit(EXIT_FAILURE);
    }
    supervisor_end_loading(&daemon->supervisor);
}

/* Time passes without writes too. The next start holds the clock to the time that is stored. */
static void save_engine_time(Daemon *daemon)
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
    clock_watch_review(daemon);
    daemon_catch_up(daemon);
    if (!rescue_check_files(daemon)) {
        leader_step_down(daemon->group, "its database's files are not in place");
    }
    batch_try_to_recover(daemon);
    if (!daemon->clock.is_manual &&
        engine_now(daemon->engine) - store_time(daemon->store) >= SECONDS_PER_HOUR) {
        save_engine_time(daemon);
    }
    log_watch_review(daemon);
    watches_review(daemon);
    listings_expire(&daemon->listings);
    sign_out_expired(daemon);
    connections_expire(daemon->connections);
    connections_send_heartbeats(daemon->connections);
    supervisor_tick(daemon);
    schedule_tick(daemon);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    (void)what;
    Daemon *daemon = context;
    if (number == SIGHUP) {
        supervisor_tell_reloading();
        configuration_reload(daemon);
        supervisor_tell_ready(daemon);
    } else {
        event_base_loopbreak(daemon->loop);
    }
}

static void prepare_process(void)
{
    /* A closed socket or a file-size limit is an error to handle, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* If this is inherited as ignored, children leave no exit status. */
    signal(SIGCHLD, SIG_DFL);
    /* The usual soft limit, 1,024, is below connections.total. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void create_loop(Daemon *daemon)
{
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
    daemon->connections = connections_create(daemon->loop, dispatch_frame_handler(daemon));
    daemon->network = network_create(daemon->connections);
    tasks_init(&daemon->tasks, daemon->connections);
}

/* Listening comes first: clients then wait while a large database loads, and are not refused. */
static bool start(Daemon *daemon, Error *error)
{
    const Options *options = daemon->options;
    Connections *connections = daemon->connections;
    if (!connections_listen(connections, options->socket_path, &daemon->listener, error) ||
        !network_open(daemon->network, &daemon->host, error)) {
        return false;
    }
    if (!rescue_check_none_waits(options->database_path, error)) {
        return false;
    }
    supervisor_begin_loading(&daemon->supervisor);
    daemon->store = store_open(options->database_path, error);
    if (daemon->store == NULL || !store_watch_files(daemon->store, error)) {
        return false;
    }
    daemon->engine = store_load(daemon->store, &daemon->sequence, error);
    if (daemon->engine == NULL) {
        return false;
    }
    clock_watch_resume(daemon);
    if (!group_start(daemon, error) ||
        !site_settings_apply(daemon, &daemon->configured.site, error)) {
        return false;
    }
    daemon->readers = readers_start(daemon, error);
    daemon->user_inquirer = daemon->readers != NULL ? worker_start(daemon->loop, error) : NULL;
    daemon->munge_inquirer = daemon->user_inquirer ? worker_start(daemon->loop, error) : NULL;
    return daemon->munge_inquirer != NULL;
}

Daemon *daemon_open(const Options *options, Error *error)
{
    Configuration configuration;
    if (!configuration_read(options, &configuration, error)) {
        configuration_free(&configuration);
        return NULL;
    }
    Daemon *daemon = memory_new(1, sizeof(*daemon));
    daemon->options = options;
    daemon->clock = options->clock;
    daemon->self = (Caller){.auth = AUTH_SOCKET, .is_owner = true};
    credentials_name_user(geteuid(), &daemon->self);
    counters_init(&daemon->counters, method_count());
    supervisor_init(&daemon->supervisor);
    prepare_process();
    create_loop(daemon);
    configuration_hand_over(&configuration, daemon);
    if (!start(daemon, error)) {
        daemon_close(daemon);
        return NULL;
    }
    clock_watch_review(daemon);
    save_engine_time(daemon);
    supervisor_end_loading(&daemon->supervisor);
    return daemon;
}

static void stop_listening(Daemon *daemon)
{
    listener_close(&daemon->listener);
    network_close(daemon->network);
}

static void log_twins(const Engine *engine)
{
    NameWarnings twins = duplicate_name_warnings(engine);
    for (size_t i = 0; i < twins.count; i++) {
        log_message(LOG_WARNING, "%s", twins.items[i].message);
    }
    ARRAY_FREE(twins);
}

void daemon_serve(Daemon *daemon)
{
    log_twins(daemon->engine);
    for (size_t i = 0; i < network_port_count(daemon->network); i++) {
        log_message(LOG_INFO, "listening on %s", network_url(daemon->network, i)->text);
    }
    log_message(LOG_INFO, "fairshared %s is ready on %s, with the database %s%s",
                FAIRSHARED_VERSION, daemon->options->socket_path, store_path(daemon->store),
                daemon->clock.is_manual ? " and a manual clock" : "");
    supervisor_tell_ready(daemon);
    schedule_tick(daemon);
    event_base_dispatch(daemon->loop);

    supervisor_tell_stopping();
    stop_listening(daemon);
    connections_stop_reading(daemon->connections);
    save_engine_time(daemon);
    event_base_loop(daemon->loop, EVLOOP_NONBLOCK); /* lets the last replies out */
}

void daemon_close(Daemon *daemon)
{
    stop_listening(daemon);
    group_stop(daemon->group);
    daemon->group = NULL;
    worker_stop(daemon->user_inquirer);
    worker_stop(daemon->munge_inquirer);
    quotas_clear(&daemon->quotas);
    secret_table_clear(&daemon->links);
    secret_table_clear(&daemon->sessions);
    readers_stop(daemon->readers);
    backup_free(&daemon->backup);
    tasks_free(&daemon->tasks);
    connections_free(daemon->connections);
    network_free(daemon->network);
    watches_free(&daemon->watches);
    listings_free(&daemon->listings);
    forecaster_free(&daemon->forecaster);
    batch_free(&daemon->batch);
    planner_free(&daemon->planner);
    arena_free(&daemon->arena);
    engine_free(daemon->engine);
    store_close(daemon->store);
    counters_free(&daemon->counters);
    config_clear(&daemon->configured);
    for (size_t i = 0; i < COUNT_OF(daemon->signals); i++) {
        event_free(daemon->signals[i]);
    }
    event_free(daemon->tick);
    event_base_free(daemon->loop);
    free(daemon);
}
