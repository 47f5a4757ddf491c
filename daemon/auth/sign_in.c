#include "daemon/auth/sign_in.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "daemon/auth/credentials.h"
#include "daemon/os/worker.h"
#include "daemon/store/access.h"
#include "proto/codec/digest.h"

enum {
    SECRETS_PER_NAME_MAX = 16,
    SECRETS_MAX = 16384,
};

/* The code of a link, or a session: it stands for a caller until it expires. Only its digest is
 * kept. A table of these is a uthash table, with the oldest first. */
typedef struct {
    Digest digest;
    Caller holder;
    int64_t expiry_time;
    UT_hash_handle hh;
} WebSecret;

struct Authenticator {
    const Committer *committer;
    Connections *connections;
    const HostSettings *host;
    const Caller *self;
    Worker *user_lookups;
    Worker *munge_lookups; /* a second thread, because anybody on the network can keep it busy */
    WebSecret *links;
    WebSecret *sessions;
};

/* --- Tables of links and sessions --- */

/* NULL if the digest is unknown, or has expired by `time`. */
static WebSecret *find_secret(WebSecret *table, const Digest *digest, int64_t time)
{
    WebSecret *secret = NULL;
    HASH_FIND_STR(table, digest->text, secret);
    return secret != NULL && time < secret->expiry_time ? secret : NULL;
}

/* `secret` may be NULL. */
static void remove_secret(WebSecret **table, WebSecret *secret)
{
    if (secret != NULL) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the first in the table has none before it
        HASH_DEL(*table, secret);
        free(secret);
    }
}

/* A name that is at its limit loses its oldest secret. No name loses one to another name, so this
 * fails when the table is full. */
static bool add_secret(WebSecret **table, WebSecret added, Error *error)
{
    WebSecret *oldest = NULL;
    int count = 0;
    for (WebSecret *at = *table; at != NULL; at = at->hh.next) {
        if (strcmp(at->holder.name, added.holder.name) == 0 && count++ == 0) {
            oldest = at;
        }
    }
    if (count >= SECRETS_PER_NAME_MAX) {
        remove_secret(table, oldest);
    }
    if (HASH_COUNT(*table) >= SECRETS_MAX) {
        return FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                    "the status page has its limit of %d links or sessions; try again later",
                    SECRETS_MAX);
    }
    WebSecret *secret = memory_new(1, sizeof(*secret));
    *secret = added;
    HASH_ADD_STR(*table, digest.text, secret);
    return true;
}

/* Ends the links and sessions that have expired by `time`, or whose holder matches. `matches` may
 * be NULL. */
static void remove_secrets(Authenticator *authenticator, int64_t time, CallerTest *matches,
                           const void *sought)
{
    WebSecret **tables[] = {&authenticator->links, &authenticator->sessions};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (WebSecret *next = *tables[i]; next != NULL;) {
            WebSecret *secret = next;
            next = secret->hh.next;
            if (secret->expiry_time <= time || (matches && matches(&secret->holder, sought))) {
                remove_secret(tables[i], secret);
            }
        }
    }
}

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
    WebSecret link = {token_hash(code->text), holder, .expiry_time = *expiry_time};
    return add_secret(&authenticator->links, link, call->error);
}

/* The code is spent only once nothing else can fail. */
static bool begin_session(Authenticator *authenticator, const Peer *peer, Error *error)
{
    const WebCredentials *web = &peer->web;
    int64_t now = commit_time(authenticator->committer);
    WebSecret *link = find_secret(authenticator->links, &web->code, now);
    if (link == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the link has been used, has expired or is not whole; run fsctl page for a "
                    "new one");
    }
    if (!connection_admit(authenticator->connections, peer->connection_id, &link->holder)) {
        return true; /* connection_admit has sent the refusal */
    }
    WebSecret session = {web->session, link->holder,
                         .expiry_time = expiry_time_for(&link->holder, now + SESSION_SECONDS)};
    if (!add_secret(&authenticator->sessions, session, error)) {
        return false;
    }
    remove_secret(&authenticator->links, link);
    return true;
}

/* Admits a peer that signs in, signs out or has a session. */
static bool admit_web_user(Authenticator *authenticator, const Peer *peer, Error *error)
{
    const WebCredentials *web = &peer->web;
    if (web->kind == WEB_SIGN_IN) {
        return begin_session(authenticator, peer, error);
    }
    WebSecret *session =
        find_secret(authenticator->sessions, &web->session, commit_time(authenticator->committer));
    if (web->kind == WEB_SIGN_OUT) {
        remove_secret(&authenticator->sessions, session);
        connection_admit(authenticator->connections, peer->connection_id, &(Caller){0});
        return true;
    }
    if (session == NULL) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the session has ended; run fsctl page for a new link");
    }
    connection_admit(authenticator->connections, peer->connection_id, &session->holder);
    return true;
}

/* `caller` is the authenticated peer. If that is the site's proxy, `caller` becomes the user whom
 * the proxy names. Fails if any other caller names a user, or if the proxy names none. */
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
} UserLookup;

/* `caller` is the authenticated peer. */
static void admit(Authenticator *authenticator, const Peer *peer, Caller caller)
{
    Error error;
    if (resolve_proxy(authenticator, peer, &caller, &error)) {
        connection_admit(authenticator->connections, peer->connection_id, &caller);
    } else {
        connection_refuse(authenticator->connections, peer->connection_id, &error);
    }
}

static void look_up_user(WorkItem *work)
{
    UserLookup *lookup = (UserLookup *)work;
    bool is_munge = lookup->credential != NULL;
    if (!is_munge || credentials_decode_munge(lookup->munge_socket_path, lookup->credential,
                                              &lookup->uid, &lookup->error)) {
        credentials_name_user(lookup->uid, &lookup->caller);
        lookup->caller.auth = is_munge ? AUTH_MUNGE : AUTH_SOCKET;
    }
}

static void finish_lookup(WorkItem *work, bool is_wanted)
{
    UserLookup *lookup = (UserLookup *)work;
    if (is_wanted && lookup->caller.auth != AUTH_NONE) {
        admit(lookup->authenticator, &lookup->peer, lookup->caller);
    } else if (is_wanted) {
        connection_refuse(lookup->authenticator->connections, lookup->peer.connection_id,
                          &lookup->error);
    }
    free(lookup->munge_socket_path);
    free(lookup->credential);
    free(lookup);
}

static bool is_abandoned(const WorkItem *work)
{
    const UserLookup *lookup = (const UserLookup *)work;
    return connection_output(lookup->authenticator->connections, lookup->peer.connection_id) ==
           NULL;
}

/* `credential` is NULL to ask about the peer's uid. The limits on connections bound the backlog. */
static void begin_lookup(Authenticator *authenticator, const Peer *peer, const char *credential)
{
    Worker *worker =
        credential != NULL ? authenticator->munge_lookups : authenticator->user_lookups;
    worker_drop(worker, is_abandoned);
    UserLookup *lookup = memory_new(1, sizeof(*lookup));
    lookup->work = (WorkItem){.perform = look_up_user, .finish = finish_lookup};
    lookup->authenticator = authenticator;
    lookup->peer = *peer;
    lookup->uid = peer->uid;
    if (credential != NULL) {
        lookup->munge_socket_path = memory_copy_text(authenticator->host->munge_socket_path);
        lookup->credential = memory_copy_text(credential);
    }
    connection_set_paused(authenticator->connections, peer->connection_id, true);
    worker_add(worker, &lookup->work);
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
        begin_lookup(authenticator, peer, NULL);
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

/* The text after the scheme, or NULL if the authorization has another scheme. */
static const char *after_scheme(const char *authorization, const char *scheme)
{
    size_t length = strlen(scheme);
    const char *rest =
        strncasecmp(authorization, scheme, length) == 0 ? authorization + length : "";
    return *rest == ' ' ? rest + strspn(rest, " ") : NULL;
}

void sign_in_with(Authenticator *authenticator, const Peer *peer, const char *authorization,
                  Arena *arena)
{
    const char *secret = after_scheme(authorization, "Bearer");
    const char *credential = after_scheme(authorization, "MUNGE");
    Error error;
    if (secret != NULL) {
        if (admit_by_token(authenticator, peer, secret, arena, &error)) {
            return;
        }
    } else if (credential == NULL) {
        error_set(&error, ERROR_UNAUTHENTICATED,
                  "the authorization is neither 'Bearer TOKEN' nor 'MUNGE CREDENTIAL'");
    } else if (authenticator->host->munge_socket_path == NULL) {
        error_set(&error, ERROR_UNAUTHENTICATED,
                  "the daemon takes no MUNGE credentials; have munge.socket set, or present a "
                  "token or a client certificate");
    } else {
        begin_lookup(authenticator, peer, credential);
        return;
    }
    connection_refuse(authenticator->connections, peer->connection_id, &error);
}

void sign_out_matching(Authenticator *authenticator, CallerTest *matches, const void *sought)
{
    connections_disconnect(authenticator->connections, matches, sought);
    remove_secrets(authenticator, INT64_MIN, matches, sought);
}

static bool has_expired_by(const Caller *caller, const void *time)
{
    return caller->token_id != 0 && caller->expiry_time <= *(const int64_t *)time;
}

void sign_out_expired(Authenticator *authenticator)
{
    int64_t latest = commit_latest_time(authenticator->committer);
    connections_disconnect(authenticator->connections, has_expired_by, &latest);
    remove_secrets(authenticator, commit_time(authenticator->committer), NULL, NULL);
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
    remove_secrets(authenticator, INT64_MAX, NULL, NULL);
    free(authenticator);
}
