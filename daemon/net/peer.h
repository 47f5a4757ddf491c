/* Who is at the other end of a connection. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "lib/site/entity.h"
#include "proto/codec/roles.h"

typedef enum {
    TRANSPORT_SOCKET,
    TRANSPORT_TLS,
    TRANSPORT_HTTP, /* one request, handed over by a gateway */
    TRANSPORT_COUNT,
} Transport;

/* A name, and what it rests on. It never comes from anything that the caller merely says. */
typedef struct {
    char name[NAME_LENGTH_MAX + 1]; /* empty without proof */
    Proof proof;
    bool is_owner;       /* root or the daemon's own user, on the Unix socket */
    int64_t token_id;    /* or 0 */
    int64_t expiry_time; /* of that token */
} Caller;

typedef struct {
    uint64_t connection_id;
    Transport transport;
    uid_t uid;                      /* on the Unix socket */
    char address[INET6_ADDRSTRLEN]; /* on the network */
    Caller caller;
    int64_t asked_us; /* when the request in hand was first offered, by the monotonic clock */
} Peer;
