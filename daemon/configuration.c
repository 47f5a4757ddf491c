#include "daemon/configuration.h"

#include "daemon/auth/sign_in.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/site_settings.h"

bool configuration_read(const Options *options, Configuration *configuration, Error *error)
{
    *configuration = (Configuration){0};
    return options_read_settings(options, &configuration->config, error) &&
           config_resolve(&configuration->config, &configuration->host, error) &&
           group_check_needs(&configuration->host.group, error) &&
           tls_context_load(&configuration->host, &configuration->tls_context, error);
}

void configuration_free(Configuration *configuration)
{
    config_clear(&configuration->config);
    tls_context_release(configuration->tls_context);
}

void configuration_hand_over(Configuration *configuration, Daemon *daemon)
{
    const HostSettings *host = &configuration->host;
    config_clear(&daemon->configured);
    daemon->configured = configuration->config;
    daemon->host = *host;
    connections_set_limits(
        daemon->connections,
        (ConnectionLimits){host->connections_total, host->connections_per_user, host->idle_time});
    tls_use(network_tls(daemon->network), configuration->tls_context);
    *configuration = (Configuration){0};
}

static bool check_needs_no_restart(const Daemon *daemon, const Configuration *wanted, Error *error)
{
    const char *key = config_find_restart_key(&daemon->configured, &wanted->config);
    return key == NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "%s has changed; restart the daemon", key);
}

static bool is_known_by_certificate(const Caller *caller, const void *unused)
{
    (void)unused;
    return caller->auth == AUTH_CERTIFICATE || caller->basis == AUTH_CERTIFICATE;
}

/* Those whose authority is still trusted come back, and show their certificate again. */
static void dismiss_certificate_holders(Daemon *daemon)
{
    network_drop_handshakes(daemon->network);
    sign_out_matching(daemon, is_known_by_certificate, NULL);
}

void configuration_reload(Daemon *daemon)
{
    Configuration wanted;
    Error error;
    if (configuration_read(daemon->options, &wanted, &error) &&
        check_needs_no_restart(daemon, &wanted, &error) &&
        site_settings_apply(daemon, &wanted.config.site, &error)) {
        bool drops_authority =
            !tls_keeps_authorities(network_tls(daemon->network), wanted.tls_context);
        if (drops_authority) {
            dismiss_certificate_holders(daemon);
        }
        configuration_hand_over(&wanted, daemon);
        gateway_reload(network_gateway(daemon->network), daemon->host.idle_time);
        daemon->config_error.code = ERROR_NONE;
        log_message(LOG_INFO, "reloaded the settings");
    } else {
        error_add_context(&error, "the new settings were rejected, and the old ones stay");
        daemon->config_error = error;
        log_message(LOG_ERR, "%s", error.message);
    }
    configuration_free(&wanted);
}
