#include "daemon/auth/sign_in.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "daemon/auth/credentials.h"
#include "daemon/auth/web_sessions.h"
#include "daemon/daemon.h"
#include "daemon/store/access.h"
#include "proto/codec/digest.h"

/* A question for the host: whose uid is this, or whose MUNGE credential? */
typedef struct {
    WorkItem work;
    Daemon *daemon;
    Peer peer;
    uid_t uid;
    char *munge_socket_path; /* NULL for a peer on the Unix socket */
    char *credential;
    Caller caller;
    Error error;
} Inquiry;

/* `caller` is whom the peer has proved to be. */
static void admit(Daemon *daemon, const Peer *peer, Caller caller)
{
    Error error;
    if (web_sessions_resolve_proxy(daemon, peer, &caller, &error)) {
        connection_admit(daemon->connections, peer->connection_id, &caller);
    } else {
        connection_refuse(daemon->connections, peer->connection_id, &error);
    }
}

static void inquire(WorkItem *work)
{
    Inquiry *inquiry = (Inquiry *)work;
    bool is_munge = inquiry->credential != NULL;
    if (!is_munge || credentials_decode_munge(inquiry->munge_socket_path, inquiry->credential,
                                              &inquiry->uid, &inquiry->error)) {
        credentials_name_user(inquiry->uid, &inquiry->caller);
        inquiry->caller.auth = is_munge ? AUTH_MUNGE : AUTH_SOCKET;
    }
}

static void conclude(WorkItem *work, bool is_wanted)
{
    Inquiry *inquiry = (Inquiry *)work;
    if (is_wanted && inquiry->caller.auth != AUTH_NONE) {
        admit(inquiry->daemon, &inquiry->peer, inquiry->caller);
    } else if (is_wanted) {
        connection_refuse(inquiry->daemon->connections, inquiry->peer.connection_id,
                          &inquiry->error);
    }
    free(inquiry->munge_socket_path);
    free(inquiry->credential);
    free(inquiry);
}

static bool is_abandoned(const WorkItem *work)
{
    const Inquiry *inquiry = (const Inquiry *)work;
    return connection_output(inquiry->daemon->connections, inquiry->peer.connection_id) == NULL;
}

/* `credential` is NULL to ask about the peer's uid. The limits on connections bound the backlog. */
static void begin_inquiry(Daemon *daemon, const Peer *peer, const char *credential)
{
    Worker *inquirer = credential != NULL ? daemon->munge_inquirer : daemon->user_inquirer;
    worker_drop(inquirer, is_abandoned);
    Inquiry *inquiry = memory_new(1, sizeof(*inquiry));
    inquiry->work = (WorkItem){.perform = inquire, .finish = conclude};
    inquiry->daemon = daemon;
    inquiry->peer = *peer;
    inquiry->uid = peer->uid;
    if (credential != NULL) {
        inquiry->munge_socket_path = memory_copy_text(daemon->host.munge_socket_path);
        inquiry->credential = memory_copy_text(credential);
    }
    connection_set_paused(daemon->connections, peer->connection_id, true);
    worker_add(inquirer, &inquiry->work);
}

void sign_in_on_arrival(Daemon *daemon, const Peer *peer)
{
    static const Caller root = {"root", AUTH_SOCKET, .is_owner = true};
    if (peer->web.kind != WEB_NONE && peer->web.kind != WEB_PROXY) {
        Error error;
        if (!web_sessions_admit(daemon, peer, &error)) {
            connection_refuse(daemon->connections, peer->connection_id, &error);
        }
    } else if (peer->transport != TRANSPORT_SOCKET) {
        admit(daemon, peer, peer->caller);
    } else if (peer->uid == 0 || peer->uid == geteuid()) {
        connection_admit(daemon->connections, peer->connection_id,
                         peer->uid == 0 ? &root : &daemon->self);
    } else {
        begin_inquiry(daemon, peer, NULL);
    }
}

static bool admit_by_token(Daemon *daemon, const Peer *peer, const char *secret, Error *error)
{
    batch_commit(daemon); /* a token counts once it is on disk */
    Database *database = store_database(daemon->store);
    const Fairshare__V1__Token *token =
        token_find_by_hash(database, token_hash(secret).text, &daemon->arena);
    if (!database_check(database, error)) {
        return FAIL_IN(error, "cannot read the database");
    }
    if (token == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the token is not one of this daemon's; check that it is whole");
    }
    bool is_revoked = token->revocation_time != 0;
    if (is_revoked || token->expiry_time <= daemon_latest_time(daemon)) {
        return FAIL(
            error, ERROR_UNAUTHENTICATED, "token %" PRId64 " %s at %s; get a new one", token->id,
            is_revoked ? "was revoked" : "expired",
            units_format_time(is_revoked ? token->revocation_time : token->expiry_time).text);
    }
    Caller caller = {.auth = AUTH_TOKEN, .token_id = token->id, .expiry_time = token->expiry_time};
    snprintf(caller.name, sizeof(caller.name), "%s", token->name);
    admit(daemon, peer, caller);
    return true;
}

/* What follows the scheme, or NULL if it is another. */
static const char *after_scheme(const char *authorization, const char *scheme)
{
    size_t length = strlen(scheme);
    const char *rest =
        strncasecmp(authorization, scheme, length) == 0 ? authorization + length : "";
    return *rest == ' ' ? rest + strspn(rest, " ") : NULL;
}

static bool try_to_sign_in(Daemon *daemon, const Peer *peer, const char *authorization,
                           Error *error)
{
    const char *secret = after_scheme(authorization, "Bearer");
    if (secret != NULL) {
        return admit_by_token(daemon, peer, secret, error);
    }
    const char *credential = after_scheme(authorization, "MUNGE");
    if (credential == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the authorization is neither 'Bearer TOKEN' nor 'MUNGE CREDENTIAL'");
    }
    if (daemon->host.munge_socket_path == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the daemon takes no MUNGE credentials; have munge.socket set, or present a "
                    "token or a client certificate");
    }
    begin_inquiry(daemon, peer, credential);
    return true;
}

void sign_in_with(Daemon *daemon, const Peer *peer, const char *authorization)
{
    Error error;
    if (!try_to_sign_in(daemon, peer, authorization, &error)) {
        connection_refuse(daemon->connections, peer->connection_id, &error);
    }
}

void sign_out_matching(Daemon *daemon, CallerTest *matches, const void *sought)
{
    connections_disconnect(daemon->connections, matches, sought);
    secret_table_remove_matching(&daemon->links, matches, sought);
    secret_table_remove_matching(&daemon->sessions, matches, sought);
}

static bool has_expired_by(const Caller *caller, const void *time)
{
    return caller->token_id != 0 && caller->expiry_time <= *(const int64_t *)time;
}

void sign_out_expired(Daemon *daemon)
{
    int64_t latest = daemon_latest_time(daemon);
    connections_disconnect(daemon->connections, has_expired_by, &latest);
    int64_t now = daemon_time(daemon);
    secret_table_expire(&daemon->links, now);
    secret_table_expire(&daemon->sessions, now);
}
