/* Where a daemon is: the path of its Unix socket, or tls://HOST:PORT. */
#pragma once

#include "lib/common/error.h"

typedef struct {
    const char *text; /* as it was given, and for a socket its path; borrowed */
    bool is_tls;
    bool is_numeric; /* the host is an IP address */
    char host[256];  /* without brackets */
    char port[6];
} Address;

/* Whether the text is meant for a network address, well formed or not. */
bool address_is_url(const char *text);

/* Any path passes; a wrong one shows when it is connected to. */
bool address_parse(const char *text, Address *address, Error *error);

/* Says that the daemon is not to be had there, because of the errno `cause`. Returns false. */
bool address_fail_to_reach(const Address *address, int cause, Error *error);
