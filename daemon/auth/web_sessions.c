#include "daemon/auth/web_sessions.h"

#include "daemon/daemon.h"
#include "proto/codec/digest.h"

static Caller visitor_from(const Caller *caller, AuthMethod proof)
{
    Caller visitor = *caller;
    visitor.basis = caller->auth;
    visitor.auth = proof;
    return visitor;
}

/* No pass outlives the token that it was got with. */
static int64_t end_of_pass(const Caller *holder, int64_t wanted_time)
{
    return holder->token_id != 0 ? amount_min(holder->expiry_time, wanted_time) : wanted_time;
}

bool web_sessions_add_link(const Call *call, Secret *code, int64_t *expiry_time)
{
    if (!secret_make(code, call->error)) {
        return false;
    }
    Caller holder = visitor_from(call->rights.caller, AUTH_SESSION);
    *expiry_time = end_of_pass(&holder, daemon_time(call->daemon) + LINK_SECONDS);
    Digest digest = token_hash(code->text);
    return secret_table_add(&call->daemon->links, &digest, &holder, *expiry_time, call->error);
}

/* The code is spent only once nothing else can fail. */
static bool begin_session(Daemon *daemon, const Peer *peer, Error *error)
{
    const WebCredentials *visit = &peer->web;
    int64_t now = daemon_time(daemon);
    const Caller *holder = secret_table_find(&daemon->links, &visit->code, now);
    if (holder == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the link has been used, has expired or is not whole; run fsctl page for a "
                    "new one");
    }
    if (!connection_admit(daemon->connections, peer->connection_id, holder)) {
        return true; /* it has been told why */
    }
    if (!secret_table_add(&daemon->sessions, &visit->session, holder,
                          end_of_pass(holder, now + SESSION_SECONDS), error)) {
        return false;
    }
    secret_table_remove(&daemon->links, &visit->code);
    return true;
}

bool web_sessions_admit(Daemon *daemon, const Peer *peer, Error *error)
{
    const WebCredentials *visit = &peer->web;
    if (visit->kind == WEB_SIGN_IN) {
        return begin_session(daemon, peer, error);
    }
    if (visit->kind == WEB_SIGN_OUT) {
        secret_table_remove(&daemon->sessions, &visit->session);
        connection_admit(daemon->connections, peer->connection_id, &(Caller){0});
        return true;
    }
    const Caller *holder =
        secret_table_find(&daemon->sessions, &visit->session, daemon_time(daemon));
    if (holder == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the session has ended; run fsctl page for a new link");
    }
    connection_admit(daemon->connections, peer->connection_id, holder);
    return true;
}

bool web_sessions_resolve_proxy(const Daemon *daemon, const Peer *peer, Caller *caller,
                                Error *error)
{
    if (peer->transport != TRANSPORT_HTTP || caller->auth == AUTH_NONE) {
        return true;
    }
    const char *proxy = daemon->host.page_proxy;
    bool names_user = peer->web.kind == WEB_PROXY;
    if (proxy == NULL || strcmp(caller->name, proxy) != 0) {
        return !names_user ||
               FAIL(error, ERROR_UNAUTHENTICATED,
                    "%s may not name a user; that is for the caller that page.proxy names",
                    caller->name);
    }
    if (!names_user) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the proxy has named no user; have it set the header " USER_HEADER);
    }
    *caller = visitor_from(caller, AUTH_PROXY);
    memcpy(caller->name, peer->web.user, sizeof(caller->name));
    return true;
}

/* A link would let a session go on for ever. A backup is a file that the daemon writes. */
bool web_sessions_check_method(const Call *call, const Method *method)
{
    bool only_looks = method_only_reads(method) && method->kind != METHOD_HANDS_OUT;
    return only_looks || !caller_is_web_user(call->rights.caller) ||
           FAIL(call->error, ERROR_PERMISSION_DENIED,
                "%s cannot be called from the status page, which only looks; use fsctl",
                method->name);
}
