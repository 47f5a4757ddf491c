#include "daemon/wiring.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/auth/credentials.h"
#include "daemon/commit/site_settings.h"
#include "daemon/os/log.h"
#include "lib/engine/commands/share_tree.h"

const char *daemon_status(const Daemon *daemon)
{
    const Error *refusal = commit_refusal(daemon->committer);
    if (refusal->code != ERROR_NONE) {
        return refusal->message;
    }
    if (daemon->config_error.code != ERROR_NONE) {
        return daemon->config_error.message;
    }
    if (clock_watch_warning(daemon->parts.clock_watch)->code != ERROR_NONE) {
        return "The system's clock is not believed; see fsctl status";
    }
    return daemon->parts.group != NULL ? group_describe(daemon->parts.group) : "Ready";
}

/* --- Each second --- */

static void check_database(void *context)
{
    const Daemon *daemon = context;
    Committer *committer = daemon->committer;
    commit_catch_up(committer);
    if (!commit_check_files(committer)) {
        group_step_down(daemon->parts.group, "its database's files are not in place");
    }
    commit_try_to_recover(committer);
    readers_check_log(daemon->parts.readers);
    /* Time passes without writes too, and the next start checks the clock against it. */
    if (!daemon->clock.is_manual &&
        engine_now(commit_engine(committer)) - store_status(daemon->store)->time >=
            SECONDS_PER_HOUR) {
        commit_save_time(committer);
    }
}

static void check_clock_and_database(void *context)
{
    Daemon *daemon = context;
    clock_watch_tick(daemon->parts.clock_watch);
    commit_then(daemon->committer, check_database, daemon);
}

/* Just after each second begins, so that watchers hear of it at once. */
static void schedule_tick(Daemon *daemon)
{
    timer_start(daemon->tick, 1002 - clock_read_ms(CLOCK_REALTIME) % 1000);
}

/* Only the first step waits for a commit. So heartbeats go out even while etcd is slow. */
static void on_tick(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    Daemon *daemon = context;
    commit_then(daemon->committer, check_clock_and_database, daemon);
    plans_schedule_round(daemon->parts.plans);
    listings_expire(daemon->parts.listings);
    sign_out_expired(daemon->parts.authenticator);
    connections_expire(daemon->connections);
    connections_send_heartbeats(daemon->connections);
    supervisor_tick(daemon->supervisor, daemon_status(daemon));
    schedule_tick(daemon);
}

static void on_signal(evutil_socket_t number, UNUSED short what, void *context)
{
    Daemon *daemon = context;
    if (number == SIGHUP) {
        commit_then(daemon->committer, configuration_reload, daemon);
    } else {
        event_base_loopbreak(daemon->loop);
    }
}

/* --- Starting --- */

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

static void retry_postponed(void *connections)
{
    connections_retry_postponed(connections);
}

/* Creates the parts that need no database, and cannot fail. */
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
    daemon->supervisor = supervisor_create();
    daemon->connections = connections_create(daemon->loop, dispatch_frame_handler(daemon));
    daemon->network = network_create(daemon->connections);
    Analysis *analysis = &daemon->parts.analysis;
    analysis->tasks = tasks_create(daemon->loop, retry_postponed, daemon->connections);
    analysis->forecaster = forecaster_create(analysis->tasks);
    daemon->parts.listings = listings_create(analysis->tasks, analysis->forecaster);
}

static bool start_listening(Daemon *daemon, Error *error)
{
    return connections_listen(daemon->connections, daemon->options->socket_path, &daemon->listener,
                              error) &&
           network_open(daemon->network, &daemon->configuration.host, error);
}

static bool load_database(Daemon *daemon, Error *error)
{
    const char *path = daemon->options->database_path;
    if (!rescue_check_none_waits(path, error)) {
        return false;
    }
    supervisor_begin_loading(daemon->supervisor);
    daemon->store = store_open(path, error);
    if (daemon->store == NULL || !store_watch_files(daemon->store, error)) {
        return false;
    }
    CommitSetup setup = {daemon->store, daemon->connections, &daemon->methods,  &daemon->clock,
                         &daemon->self, &daemon->counters,   daemon->supervisor};
    daemon->committer = commit_create(setup, error);
    return daemon->committer != NULL;
}

static bool join_group(Daemon *daemon, Error *error)
{
    MethodParts *parts = &daemon->parts;
    if (daemon->configuration.host.group.endpoint_count == 0) {
        return group_check_no_member(daemon->store, error);
    }
    GroupSetup setup = {daemon->committer,      daemon->connections, parts->authenticator,
                        parts->clock_watch,     daemon->supervisor,  &daemon->configuration.config,
                        daemon->clock.is_manual};
    parts->group = group_start(setup, error);
    return parts->group != NULL;
}

/* Creates the parts that work with the commit path. */
static bool start_parts(Daemon *daemon, Error *error)
{
    MethodParts *parts = &daemon->parts;
    Committer *committer = daemon->committer;
    const HostSettings *host = &daemon->configuration.host;
    daemon->rescue = rescue_create(committer, daemon->supervisor);
    parts->clock_watch = clock_watch_create(committer, &daemon->clock, daemon->connections);
    parts->backup = backup_create(committer, daemon->loop);
    parts->plans = plans_create(committer, daemon->connections, parts->analysis.tasks,
                                &daemon->counters.plans);
    parts->authenticator =
        authenticator_start(committer, daemon->connections, host, &daemon->self, error);
    if (parts->authenticator == NULL || !join_group(daemon, error)) {
        return false;
    }
    parts->readers = readers_start(committer, daemon->loop, host, error);
    return parts->readers != NULL;
}

static void register_methods(Daemon *daemon)
{
    MethodParts *parts = &daemon->parts;
    parts->clock = &daemon->clock;
    parts->counters = &daemon->counters;
    parts->status_page =
        (StatusPage){parts->authenticator, daemon->network, &daemon->configuration.host};
    parts->monitor = (Monitor){
        .committer = daemon->committer,
        .clock_watch = parts->clock_watch,
        .readers = parts->readers,
        .group = parts->group,
        .network = daemon->network,
        .methods = &daemon->methods,
        .counters = &daemon->counters,
        .configured = &daemon->configuration.config,
        .config_error = &daemon->config_error,
    };
    methods_register(&daemon->methods, parts);
}

static void copy_failure(void *error, const Error *failure)
{
    *(Error *)error = failure != NULL ? *failure : (Error){0};
}

/* Listening comes first, so that clients wait while a large database loads, and are not refused.
 * No member leads at first, so every commit here finishes at once. */
static bool start(Daemon *daemon, Error *error)
{
    if (!start_listening(daemon, error) || !load_database(daemon, error) ||
        !start_parts(daemon, error)) {
        return false;
    }
    register_methods(daemon);
    site_settings_apply(daemon->committer, &daemon->configuration.config.site, copy_failure, error);
    if (error->code != ERROR_NONE) {
        return false;
    }
    clock_watch_tick(daemon->parts.clock_watch);
    commit_flush(daemon->committer);
    commit_save_time(daemon->committer);
    supervisor_end_loading(daemon->supervisor);
    return true;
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
    daemon->counters.start_time = time(NULL);
    prepare_process();
    create_loop(daemon);
    configuration_install(&configuration, daemon);
    if (!start(daemon, error)) {
        daemon_close(daemon);
        return NULL;
    }
    return daemon;
}

/* --- Serving and stopping --- */

static void stop_listening(Daemon *daemon)
{
    listener_close(&daemon->listener);
    network_close(daemon->network);
}

static void log_duplicate_names(const Engine *engine)
{
    NameWarnings warnings = duplicate_name_warnings(engine);
    for (size_t i = 0; i < warnings.count; i++) {
        log_message(LOG_WARNING, "%s", warnings.items[i].message);
    }
    ARRAY_FREE(warnings);
}

static void save_time(void *committer)
{
    commit_save_time(committer);
}

static void finish_serving(Daemon *daemon)
{
    supervisor_tell_stopping();
    stop_listening(daemon);
    connections_disconnect(daemon->connections, NULL, NULL);
    event_del(daemon->tick);
    commit_then(daemon->committer, save_time, daemon->committer);
    while (!commit_flush(daemon->committer)) {
        event_base_loop(daemon->loop, EVLOOP_ONCE);
    }
    event_base_loop(daemon->loop, EVLOOP_NONBLOCK); /* sends the last replies */
}

void daemon_serve(Daemon *daemon)
{
    log_duplicate_names(commit_engine(daemon->committer));
    for (size_t i = 0; i < network_port_count(daemon->network); i++) {
        log_message(LOG_INFO, "listening on %s", network_url(daemon->network, i)->text);
    }
    log_message(LOG_INFO, "fairshared %s is ready on %s, with the database %s%s",
                FAIRSHARED_VERSION, daemon->options->socket_path, store_status(daemon->store)->path,
                daemon->clock.is_manual ? " and a manual clock" : "");
    supervisor_tell_ready(daemon->supervisor, daemon_status(daemon));
    schedule_tick(daemon);
    event_base_dispatch(daemon->loop);
    finish_serving(daemon);
}

/* The threads and children end first, because they may still answer their callers. */
static void free_parts(MethodParts *parts)
{
    group_stop(parts->group);
    authenticator_stop(parts->authenticator);
    readers_stop(parts->readers);
    backup_free(parts->backup);
    tasks_free(parts->analysis.tasks);
    plans_free(parts->plans);
    listings_free(parts->listings);
    forecaster_free(parts->analysis.forecaster);
    free(parts->clock_watch);
}

void daemon_close(Daemon *daemon)
{
    stop_listening(daemon);
    free_parts(&daemon->parts);
    connections_free(daemon->connections);
    network_free(daemon->network);
    commit_free(daemon->committer);
    store_close(daemon->store);
    free(daemon->rescue);
    free(daemon->supervisor);
    ARRAY_FREE(daemon->methods.rows);
    registry_free(&daemon->quotas.guests, NULL);
    arena_free(&daemon->arena);
    configuration_free(&daemon->configuration);
    for (size_t i = 0; i < COUNT_OF(daemon->signals); i++) {
        event_free(daemon->signals[i]);
    }
    event_free(daemon->tick);
    event_base_free(daemon->loop);
    free(daemon);
}
