/* Who is at the other end of a connection. net/ fills in the transport, and auth/ the caller. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "lib/engine/model/entity.h"
#include "proto/codec/digest.h"
#include "proto/codec/roles.h"

#define USER_HEADER "Fairshare-User"

typedef enum {
    TRANSPORT_SOCKET,
    TRANSPORT_TLS,
    TRANSPORT_HTTP, /* one request, handed over by a gateway */
    TRANSPORT_COUNT,
} Transport;

/* An authenticated name. It never comes from what the caller merely says. */
typedef struct {
    char name[NAME_LENGTH_MAX + 1]; /* empty if the caller is not authenticated */
    AuthMethod auth;
    AuthMethod basis;    /* for a web user, how the link's maker or the proxy was authenticated */
    bool is_owner;       /* root or the daemon's own user, on the Unix socket */
    int64_t token_id;    /* or 0 */
    int64_t expiry_time; /* of that token */
} Caller;

typedef bool CallerTest(const Caller *caller, const void *sought);

/* A web user comes through the status page: see auth/sign_in.h. */
static inline bool caller_is_web_user(const Caller *caller)
{
    return caller->auth == AUTH_SESSION || caller->auth == AUTH_PROXY;
}

typedef enum {
    WEB_NONE,
    WEB_SIGN_IN,
    WEB_SESSION,
    WEB_SIGN_OUT,
    WEB_PROXY,
} WebRequestKind;

/* What an HTTP request claims on behalf of the status page. None of it has been checked. */
typedef struct {
    WebRequestKind kind;
    Digest code;                    /* to sign in with */
    Digest session;                 /* to begin, use or end */
    char user[NAME_LENGTH_MAX + 1]; /* whom a proxy names */
} WebCredentials;

typedef struct {
    uint64_t connection_id;
    Transport transport;
    uid_t uid;                      /* on the Unix socket */
    char address[INET6_ADDRSTRLEN]; /* on the network */
    Caller caller;
    WebCredentials web;
    int64_t asked_us; /* when the request in hand was first offered, by the monotonic clock */
} Peer;
