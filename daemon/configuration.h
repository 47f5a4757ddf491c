/* What the config file and --set say. It is checked as a whole, and put into force as a whole. */
#pragma once

#include "daemon/net/tls.h"
#include "daemon/options.h"
#include "lib/config/config.h"

typedef struct {
    Config config;
    HostSettings host;       /* borrows from `config` */
    TlsContext *tls_context; /* or NULL */
} Configuration;

struct Daemon;

/* Reads the certificates too. Call configuration_free even if this fails. */
bool configuration_read(const Options *options, Configuration *configuration, Error *error);
void configuration_free(Configuration *configuration);

/* Moves the configuration into the daemon, and hands on its limits and certificates. */
void configuration_install(Configuration *configuration, struct Daemon *daemon);

/* Reads the configuration again. If it is bad, the old one stays, and the log and the status say
 * why. It is a CommitCallback, whose context is the Daemon. */
void configuration_reload(void *context);
