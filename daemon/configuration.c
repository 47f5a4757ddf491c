#include "daemon/configuration.h"

#include <errno.h>

#include "daemon/commit/site_settings.h"
#include "daemon/os/log.h"
#include "daemon/wiring.h"

static bool read_config_file(const char *path, Config *config, Error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    }
    bool is_valid = config_read_file(file, config, error);
    fclose(file);
    return is_valid || FAIL_IN(error, "%s", path);
}

/* Reads the config file, and then applies each --set. */
static bool read_settings(const Options *options, Config *config, Error *error)
{
    if (options->config_path != NULL && !read_config_file(options->config_path, config, error)) {
        return false;
    }
    for (size_t i = 0; i < options->assignments.count; i++) {
        if (!config_assign(config, options->assignments.items[i], error)) {
            return FAIL_IN(error, "--set");
        }
    }
    return true;
}

bool configuration_read(const Options *options, Configuration *configuration, Error *error)
{
    *configuration = (Configuration){0};
    return read_settings(options, &configuration->config, error) &&
           config_resolve(&configuration->config, &configuration->host, error) &&
           group_check_needs(&configuration->host.group, error) &&
           tls_context_load(&configuration->host, &configuration->tls_context, error);
}

void configuration_free(Configuration *configuration)
{
    config_clear(&configuration->config);
    tls_context_release(configuration->tls_context);
}

void configuration_install(Configuration *configuration, Daemon *daemon)
{
    const HostSettings *host = &configuration->host;
    connections_set_limits(
        daemon->connections,
        (ConnectionLimits){host->connections_total, host->connections_per_user, host->idle_time});
    tls_use(network_tls(daemon->network), configuration->tls_context);
    configuration->tls_context = NULL;
    configuration_free(&daemon->configuration);
    daemon->configuration = *configuration;
    *configuration = (Configuration){0};
}

/* A reload, which waits for the commit of the site's settings. */
typedef struct {
    Daemon *daemon;
    Configuration wanted;
} Reload;

static bool check_needs_no_restart(const Daemon *daemon, const Configuration *wanted, Error *error)
{
    const char *key = config_find_restart_key(&daemon->configuration.config, &wanted->config);
    return key == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "%s has changed; restart the daemon", key);
}

static bool is_known_by_certificate(const Caller *caller, UNUSED const void *data)
{
    return caller->auth == AUTH_CERTIFICATE || caller->basis == AUTH_CERTIFICATE;
}

/* A client whose authority is still trusted connects again, and shows its certificate again. */
static void disconnect_certificate_holders(Daemon *daemon)
{
    network_drop_handshakes(daemon->network);
    sign_out_matching(daemon->parts.authenticator, is_known_by_certificate, NULL);
}

static void finish_reload(void *context, const Error *failure)
{
    Reload *reload = context;
    Daemon *daemon = reload->daemon;
    if (failure == NULL) {
        bool drops_authority =
            !tls_keeps_authorities(network_tls(daemon->network), reload->wanted.tls_context);
        if (drops_authority) {
            disconnect_certificate_holders(daemon);
        }
        configuration_install(&reload->wanted, daemon);
        network_reload(daemon->network, daemon->configuration.host.idle_time);
        daemon->config_error.code = ERROR_NONE;
        log_message(LOG_INFO, "reloaded the settings");
    } else {
        daemon->config_error = *failure;
        error_add_context(&daemon->config_error,
                          "the new settings were rejected, and the old ones stay");
        log_message(LOG_ERR, "%s", daemon->config_error.message);
    }
    supervisor_tell_ready(daemon->supervisor, daemon_status(daemon));
    configuration_free(&reload->wanted);
    free(reload);
}

void configuration_reload(void *context)
{
    Daemon *daemon = context;
    supervisor_tell_reloading();
    Reload *reload = memory_new(1, sizeof(*reload));
    reload->daemon = daemon;
    Error error;
    if (configuration_read(daemon->options, &reload->wanted, &error) &&
        check_needs_no_restart(daemon, &reload->wanted, &error)) {
        site_settings_apply(daemon->committer, &reload->wanted.config.site, finish_reload, reload);
    } else {
        finish_reload(reload, &error);
    }
}
