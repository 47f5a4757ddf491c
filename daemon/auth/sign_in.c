#include "daemon/auth/sign_in.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "daemon/auth/credentials.h"
#include "daemon/auth/secret_table.h"
#include "daemon/os/worker.h"
#include "daemon/store/access.h"
#include "proto/codec/digest.h"

struct Authenticator {
    const Committer *committer;
    Connections *connections;
    const HostSettings *host;
    const Caller *self;
    Worker *user_lookups;
    Worker *munge_lookups; /* apart, because anybody on the network can keep this thread busy */
    SecretTable links;
    SecretTable sessions;
};

/* --- Web users --- */

static Caller web_user_from(const Caller *caller, AuthMethod auth)
{
    Caller user = *caller;
    user.basis = caller->auth;
    user.auth = auth;
    return user;
}

/* A link or a session never outlives the token with which it was obtained. */
static int64_t expiry_time_for(const Caller *holder, int64_t wanted_time)
{
    return holder->token_id != 0 ? amount_min(holder->expiry_time, wanted_time) : wanted_time;
}

bool sign_in_add_link(Authenticator *authenticator, const Call *call, Secret *code,
                      int64_t *expiry_time)
{
    if (!secret_make(code, call->error)) {
        return false;
    }
    Caller holder = web_user_from(call->rights.caller, AUTH_SESSION);
    *expiry_time = expiry_time_for(&holder, commit_time(authenticator->committer) + LINK_SECONDS);
    Digest digest = token_hash(code->text);
    return secret_table_add(&authenticator->links, &digest, &holder, *expiry_time, call->error);
}

/* The code is spent only once nothing else can fail. */
static bool begin_session(Authenticator *authenticator, const Peer *peer, Error *error)
{
    const WebCredentials *web = &peer->web;
    int64_t now = commit_time(authenticator->committer);
    const Caller *holder = secret_table_find(&authenticator->links, &web->code, now);
    if (holder == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the link has been used, has expired or is not whole; run fsctl page for a "
                    "new one");
    }
    if (!connection_admit(authenticator->connections, peer->connection_id, holder)) {
        return true; /* it has been told why */
    }
    if (!secret_table_add(&authenticator->sessions, &web->session, holder,
                          expiry_time_for(holder, now + SESSION_SECONDS), error)) {
        return false;
    }
    secret_table_remove(&authenticator->links, &web->code);
    return true;
}

/* Admits a peer that signs in, signs out or has a session. */
static bool admit_web_user(Authenticator *authenticator, const Peer *peer, Error *error)
{
    const WebCredentials *web = &peer->web;
    if (web->kind == WEB_SIGN_IN) {
        return begin_session(authenticator, peer, error);
    }
    if (web->kind == WEB_SIGN_OUT) {
        secret_table_remove(&authenticator->sessions, &web->session);
        connection_admit(authenticator->connections, peer->connection_id, &(Caller){0});
        return true;
    }
    const Caller *holder = secret_table_find(&authenticator->sessions, &web->session,
                                             commit_time(authenticator->committer));
    if (holder == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the session has ended; run fsctl page for a new link");
    }
    connection_admit(authenticator->connections, peer->connection_id, holder);
    return true;
}

/* `caller` is who the peer has proved to be. If that is the site's proxy, this puts in its place
 * the user whom it names. It fails if any other caller names a user, or if the proxy names none. */
static bool resolve_proxy(const Authenticator *authenticator, const Peer *peer, Caller *caller,
                          Error *error)
{
    if (peer->transport != TRANSPORT_HTTP || caller->auth == AUTH_NONE) {
        return true;
    }
    const char *proxy = authenticator->host->page_proxy;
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
    *caller = web_user_from(caller, AUTH_PROXY);
    memcpy(caller->name, peer->web.user, sizeof(caller->name));
    return true;
}

/* --- All callers --- */

/* A question for the host: whose uid is this, or whose MUNGE credential? */
typedef struct {
    WorkItem work;
    Authenticator *authenticator;
    Peer peer;
    uid_t uid;
    char *munge_socket_path; /* NULL for a peer on the Unix socket */
    char *credential;
    Caller caller;
    Error error;
} Inquiry;

/* `caller` is whom the peer has proved to be. */
static void admit(Authenticator *authenticator, const Peer *peer, Caller caller)
{
    Error error;
    if (resolve_proxy(authenticator, peer, &caller, &error)) {
        connection_admit(authenticator->connections, peer->connection_id, &caller);
    } else {
        connection_refuse(authenticator->connections, peer->connection_id, &error);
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
        admit(inquiry->authenticator, &inquiry->peer, inquiry->caller);
    } else if (is_wanted) {
        connection_refuse(inquiry->authenticator->connections, inquiry->peer.connection_id,
                          &inquiry->error);
    }
    free(inquiry->munge_socket_path);
    free(inquiry->credential);
    free(inquiry);
}

static bool is_abandoned(const WorkItem *work)
{
    const Inquiry *inquiry = (const Inquiry *)work;
    return connection_output(inquiry->authenticator->connections, inquiry->peer.connection_id) ==
           NULL;
}

/* `credential` is NULL to ask about the peer's uid. The limits on connections bound the backlog. */
static void begin_inquiry(Authenticator *authenticator, const Peer *peer, const char *credential)
{
    Worker *worker =
        credential != NULL ? authenticator->munge_lookups : authenticator->user_lookups;
    worker_drop(worker, is_abandoned);
    Inquiry *inquiry = memory_new(1, sizeof(*inquiry));
    inquiry->work = (WorkItem){.perform = inquire, .finish = conclude};
    inquiry->authenticator = authenticator;
    inquiry->peer = *peer;
    inquiry->uid = peer->uid;
    if (credential != NULL) {
        inquiry->munge_socket_path = memory_copy_text(authenticator->host->munge_socket_path);
        inquiry->credential = memory_copy_text(credential);
    }
    connection_set_paused(authenticator->connections, peer->connection_id, true);
    worker_add(worker, &inquiry->work);
}

void sign_in_on_arrival(Authenticator *authenticator, const Peer *peer)
{
    static const Caller root = {"root", AUTH_SOCKET, .is_owner = true};
    if (peer->web.kind != WEB_NONE && peer->web.kind != WEB_PROXY) {
        Error error;
        if (!admit_web_user(authenticator, peer, &error)) {
            connection_refuse(authenticator->connections, peer->connection_id, &error);
        }
    } else if (peer->transport != TRANSPORT_SOCKET) {
        admit(authenticator, peer, peer->caller);
    } else if (peer->uid == 0 || peer->uid == geteuid()) {
        connection_admit(authenticator->connections, peer->connection_id,
                         peer->uid == 0 ? &root : authenticator->self);
    } else {
        begin_inquiry(authenticator, peer, NULL);
    }
}

static bool admit_by_token(Authenticator *authenticator, const Peer *peer, const char *secret,
                           Arena *arena, Error *error)
{

    Database *database = store_database(commit_store(authenticator->committer));
    const Fairshare__V1__Token *token =
        token_find_by_hash(database, token_hash(secret).text, arena);
    if (!database_check(database, error)) {
        return FAIL_IN(error, "cannot read the database");
    }
    if (token == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the token is not one of this daemon's; check that it is whole");
    }
    bool is_revoked = token->revocation_time != 0;
    if (is_revoked || token->expiry_time <= commit_latest_time(authenticator->committer)) {
        return FAIL(
            error, ERROR_UNAUTHENTICATED, "token %" PRId64 " %s at %s; get a new one", token->id,
            is_revoked ? "was revoked" : "expired",
            units_format_time(is_revoked ? token->revocation_time : token->expiry_time).text);
    }
    Caller caller = {.auth = AUTH_TOKEN, .token_id = token->id, .expiry_time = token->expiry_time};
    snprintf(caller.name, sizeof(caller.name), "%s", token->name);
    admit(authenticator, peer, caller);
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

static bool try_to_sign_in(Authenticator *authenticator, const Peer *peer,
                           const char *authorization, Arena *arena, Error *error)
{
    const char *secret = after_scheme(authorization, "Bearer");
    if (secret != NULL) {
        return admit_by_token(authenticator, peer, secret, arena, error);
    }
    const char *credential = after_scheme(authorization, "MUNGE");
    if (credential == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the authorization is neither 'Bearer TOKEN' nor 'MUNGE CREDENTIAL'");
    }
    if (authenticator->host->munge_socket_path == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the daemon takes no MUNGE credentials; have munge.socket set, or present a "
                    "token or a client certificate");
    }
    begin_inquiry(authenticator, peer, credential);
    return true;
}

void sign_in_with(Authenticator *authenticator, const Peer *peer, const char *authorization,
                  Arena *arena)
{
    Error error;
    if (!try_to_sign_in(authenticator, peer, authorization, arena, &error)) {
        connection_refuse(authenticator->connections, peer->connection_id, &error);
    }
}

void sign_out_matching(Authenticator *authenticator, CallerTest *matches, const void *sought)
{
    connections_disconnect(authenticator->connections, matches, sought);
    secret_table_remove_matching(&authenticator->links, matches, sought);
    secret_table_remove_matching(&authenticator->sessions, matches, sought);
}

static bool has_expired_by(const Caller *caller, const void *time)
{
    return caller->token_id != 0 && caller->expiry_time <= *(const int64_t *)time;
}

void sign_out_expired(Authenticator *authenticator)
{
    int64_t latest = commit_latest_time(authenticator->committer);
    connections_disconnect(authenticator->connections, has_expired_by, &latest);
    int64_t now = commit_time(authenticator->committer);
    secret_table_expire(&authenticator->links, now);
    secret_table_expire(&authenticator->sessions, now);
}

Authenticator *authenticator_start(const Committer *committer, Connections *connections,
                                   const HostSettings *host, const Caller *self, Error *error)
{
    Authenticator *authenticator = memory_new(1, sizeof(*authenticator));
    *authenticator = (Authenticator){committer, connections, host, .self = self};
    authenticator->user_lookups = worker_start(connections_loop(connections), error);
    authenticator->munge_lookups = worker_start(connections_loop(connections), error);
    if (authenticator->user_lookups == NULL || authenticator->munge_lookups == NULL) {
        authenticator_stop(authenticator);
        return NULL;
    }
    return authenticator;
}

void authenticator_stop(Authenticator *authenticator)
{
    if (authenticator == NULL) {
        return;
    }
    worker_stop(authenticator->user_lookups);
    worker_stop(authenticator->munge_lookups);
    secret_table_clear(&authenticator->links);
    secret_table_clear(&authenticator->sessions);
    free(authenticator);
}
