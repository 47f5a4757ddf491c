/* What the config file and --set say, checked as a whole and put into force as a whole. */
#pragma once

#include "daemon/net/tls.h"
#include "daemon/options.h"
#include "lib/config/config.h"

struct Daemon;

typedef struct {
    Config config;
    HostSettings host;       /* borrows from `config` */
    TlsContext *tls_context; /* or NULL */
} Configuration;

/* Reads the certificates too. Call configuration_free even if this fails. */
bool configuration_read(const Options *options, Configuration *configuration, Error *error);
void configuration_free(Configuration *configuration);

/* Moves the host's settings and the certificates into the daemon. Nothing can fail. */
void configuration_hand_over(Configuration *configuration, struct Daemon *daemon);

/* Reads it again. If it is bad, says so in the log and the status, and keeps the old. */
void configuration_reload(struct Daemon *daemon);
