/* Who is at the other end of a connection. net/ fills in the transport, and auth/ the caller. */
#pragma once

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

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

enum {
    LINK_SECONDS = 5 * 60,
    SESSION_SECONDS = 12 * 60 * 60,
    SECRET_LENGTH = 32,
};

/* The code of a link to the status page, or a session's cookie: 128 random bits, in hexadecimal. */
typedef struct {
    char text[SECRET_LENGTH + 1];
} Secret;

static inline bool secret_make(Secret *secret, Error *error)
{
    uint64_t words[2];
    if (getentropy(words, sizeof(words)) != 0) {
        return FAIL(error, ERROR_INTERNAL, "cannot get random bytes: %s", strerror(errno));
    }
    snprintf(secret->text, sizeof(secret->text), "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
    return true;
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
