/* The methods that manage access: roles, tokens, links to the status page, and the audit log. */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/methods/handlers.h"
#include "proto/codec/digest.h"

/* --- Roles --- */

static Fairshare__V1__Grant *grant_to_message(Arena *arena, const char *name, const Grant *grant)
{
    Fairshare__V1__Grant *message = ARENA_MESSAGE(arena, grant);
    message->name = arena_copy_text(arena, name);
    message->role = (Fairshare__V1__Role)grant->role;
    if (grant->role == ROLE_RESOURCE_MANAGER) {
        message->cluster = arena_copy_text(arena, grant->scope);
    } else {
        message->project = arena_copy_text(arena, grant->scope);
    }
    return message;
}

/* The order of grants in memory changes with a restart, so replies sort them. */
static int compare_grants(const void *left, const void *right)
{
    const Fairshare__V1__Grant *a = *(Fairshare__V1__Grant *const *)left;
    const Fairshare__V1__Grant *b = *(Fairshare__V1__Grant *const *)right;
    int order = amount_compare(a->role, b->role);
    order = order != 0 ? order : strcmp(a->cluster, b->cluster);
    return order != 0 ? order : strcmp(a->project, b->project);
}

static Fairshare__V1__Grant **grants_to_messages(const Call *call, const Caller *caller,
                                                 size_t *count)
{
    static const Grant owner_grant = {.role = ROLE_ADMINISTRATOR};
    Grants grants = roles_of(call->roles, caller->name);
    Fairshare__V1__Grant **messages = arena_new(call->arena, grants.count + 1, sizeof(*messages));
    *count = 0;
    if (caller->is_owner && !grants_include(grants, &owner_grant)) {
        messages[(*count)++] = grant_to_message(call->arena, caller->name, &owner_grant);
    }
    for (size_t i = 0; i < grants.count; i++) {
        messages[(*count)++] = grant_to_message(call->arena, caller->name, &grants.items[i]);
    }
    qsort(messages, *count, sizeof(*messages), compare_grants);
    return messages;
}

HANDLER(GetCaller)
{
    const Caller *caller = call->rights.caller;
    response->name = arena_copy_text(call->arena, caller->name);
    response->proof = (Fairshare__V1__Proof)caller->auth;
    response->grants = grants_to_messages(call, caller, &response->n_grants);
    return true;
}

static bool check_scope(const char *what, bool is_needed, const char *name, Role role, Error *error)
{
    if (is_needed != text_is_given(name)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the role %s %s %s", role_name(role),
                    is_needed ? "is for one" : "takes no", what);
    }
    return !is_needed || name_check(what, name, error);
}

/* The grant is in the call's arena. NULL if the message is invalid. */
static const Grant *read_grant(const Call *call, const Fairshare__V1__Grant *message)
{
    Error *error = call->error;
    int role = message != NULL ? (int)message->role : ROLE_NONE;
    if (role <= ROLE_NONE || role >= ROLE_COUNT) {
        error_set(error, ERROR_INVALID_ARGUMENT, "give a role that this daemon knows");
        return NULL;
    }
    Grant *grant = arena_new(call->arena, 1, sizeof(*grant));
    grant->role = (Role)role;
    snprintf(grant->scope, sizeof(grant->scope), "%s",
             grant->role == ROLE_COORDINATOR ? project_spelling(call->site, message->project)
                                             : message->cluster);
    bool is_valid =
        name_check("caller", message->name, error) &&
        check_scope("cluster", role == ROLE_RESOURCE_MANAGER, message->cluster, grant->role,
                    error) &&
        check_scope("project", role == ROLE_COORDINATOR, message->project, grant->role, error);
    return is_valid ? grant : NULL;
}

HANDLER(GrantRole)
{
    const Grant *grant = read_grant(call, request->grant);
    if (grant == NULL ||
        (grant->role == ROLE_COORDINATOR && call_project(call, grant->scope) == NULL)) {
        return false;
    }
    if (!grants_include(roles_of(call->roles, request->grant->name), grant)) {
        call->changes.grant = (GrantChange){request->grant->name, grant, .is_revoked = false};
    }
    return true;
}

static bool is_non_owner_named(const Caller *caller, const void *name)
{
    return !caller->is_owner && strcmp(caller->name, name) == 0;
}

/* Disconnects the user who loses the role, which ends that user's WatchPlan streams. The client
 * library reconnects, and the guards then check the remaining roles. */
HANDLER_OF(RevokeRole, Authenticator *authenticator)
{
    const Grant *grant = read_grant(call, request->grant);
    if (grant == NULL) {
        return false;
    }
    if (!grants_include(roles_of(call->roles, request->grant->name), grant)) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "%s was not granted that role; see the list of roles", request->grant->name);
    }
    call->changes.grant = (GrantChange){request->grant->name, grant, .is_revoked = true};
    sign_out_matching(authenticator, is_non_owner_named, request->grant->name);
    return true;
}

HANDLER(ListRoles)
{
    Roles sorted = {0};
    grants_load(call->database, &sorted);
    REGISTRY_FOREACH(Entity, holder, &sorted) {
        Grants grants = roles_of(&sorted, holder->name);
        ARRAY_FOREACH(const Grant, grant, grants) {
            MESSAGE_APPEND(call->arena, response, grants,
                           grant_to_message(call->arena, holder->name, grant));
        }
    }
    roles_clear(&sorted);
    return true;
}

/* --- Tokens --- */

#define TOKEN_LIFETIME_DEFAULT (90 * SECONDS_PER_DAY)
#define TOKEN_LIFETIME_MAX (3653 * SECONDS_PER_DAY)

static bool read_hash(const char *text, TokenHash *hash, Error *error)
{
    size_t length = sizeof(hash->text) - 1;
    if (strlen(text) != length || strspn(text, "0123456789abcdefABCDEF") != length) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "give the SHA-256 of the secret, as 64 hexadecimal digits");
    }
    for (size_t i = 0; i <= length; i++) {
        hash->text[i] = (char)tolower((unsigned char)text[i]);
    }
    return strcmp(hash->text, token_hash("").text) != 0 ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "that is the hash of an empty secret; make one");
}

HANDLER(AddToken)
{
    const char *name = text_is_given(request->name) ? request->name : call->author;
    TokenHash hash;
    if (!name_check("caller", name, call->error) || !read_hash(request->hash, &hash, call->error)) {
        return false;
    }
    if (request->lifetime < 0 || request->lifetime > TOKEN_LIFETIME_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "a token lasts for up to 10 years");
    }
    if (token_find_by_hash(call->database, hash.text, call->arena) != NULL) {
        return FAIL(call->error, ERROR_ALREADY_EXISTS, "that secret was used before; make another");
    }
    Fairshare__V1__Token *token = ARENA_MESSAGE(call->arena, token);
    token->name = (char *)name;
    token->author = (char *)call->author;
    token->reason = request->reason;
    token->entry_time = engine_now(call->engine);
    token->expiry_time = engine_now(call->engine) +
                         (request->lifetime != 0 ? request->lifetime : TOKEN_LIFETIME_DEFAULT);
    call->changes.token = token;
    call->changes.token_hash = arena_copy_text(call->arena, hash.text);

    Caller holder = {.auth = AUTH_TOKEN};
    snprintf(holder.name, sizeof(holder.name), "%s", name);
    response->token = token;
    response->grants = grants_to_messages(call, &holder, &response->n_grants);
    return true;
}

static bool holds_token(const Caller *caller, const void *id)
{
    return caller->token_id == *(const int64_t *)id;
}

HANDLER_OF(RevokeToken, Authenticator *authenticator)
{
    Fairshare__V1__Token *token = token_find_by_id(call->database, request->id, call->arena);
    if (token == NULL) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "there is no token %" PRId64 "; see the list of tokens", request->id);
    }
    if (token->revocation_time != 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION, "token %" PRId64 " was revoked at %s",
                    token->id, units_format_time(token->revocation_time).text);
    }
    token->revocation_time = amount_max(engine_now(call->engine), 1);
    call->changes.token = token;
    sign_out_matching(authenticator, holds_token, &token->id);
    return true;
}

HANDLER_OF(ListTokens, Readers *readers)
{
    TokenFilter filter = {
        .in_force_at = {.given = !request->ended,
                        .value = clock_latest_time(call->clock, engine_now(call->engine))}};
    if (!rights_include(&call->rights, ROLE_ADMINISTRATOR)) {
        snprintf(filter.name, sizeof(filter.name), "%s", call->author);
    }
    return ANSWER_WITH_REPORT(readers, call, tokens_read, filter);
}

/* --- Links to the status page --- */

static const Url *find_http_port(const StatusPage *page, const Endpoint **endpoint)
{
    for (size_t i = 0; i < network_port_count(page->network); i++) {
        *endpoint = &page->host->endpoints.items[i];
        if ((*endpoint)->scheme != SCHEME_TLS) {
            return network_url(page->network, i);
        }
    }
    return NULL;
}

/* A browser cannot open a wildcard address, so the host's name replaces one. */
static const char *url_of_port(Arena *arena, const Url *port, const Endpoint *endpoint)
{
    if (strcmp(endpoint->host, "0.0.0.0") != 0 && strcmp(endpoint->host, "::") != 0) {
        return port->text;
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host));
    return arena_copy_text(arena,
                           sentence_format("https://%s%s", host, strrchr(port->text, ':')).text);
}

static char *make_link(Arena *arena, const char *url, const Secret *code)
{
    size_t size = strlen(url) + strlen("/#code=") + sizeof(code->text);
    char *link = arena_new(arena, size, 1);
    snprintf(link, size, "%s%s#code=%s", url, url[strlen(url) - 1] == '/' ? "" : "/", code->text);
    return link;
}

HANDLER_OF(GetPageLink, StatusPage *page)
{
    const Endpoint *endpoint = NULL;
    const Url *port = find_http_port(page, &endpoint);
    if (port == NULL) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "the daemon serves no status page; have an address such as "
                    "http://127.0.0.1:7080 or https://0.0.0.0:7443 added to network.listen, and "
                    "the daemon restarted");
    }
    Secret code;
    if (!sign_in_add_link(page->authenticator, call, &code, &response->expiry_time)) {
        return false;
    }
    const char *url = page->host->page_url;
    url = url != NULL ? url : url_of_port(call->arena, port, endpoint);
    response->link = make_link(call->arena, url, &code);
    return true;
}

/* --- The audit log --- */

HANDLER_OF(ListAudit, Readers *readers)
{
    AuditFilter filter = {.request = request};
    return page_start_of(request->page_token, &filter.before_sequence, call->error) &&
           page_size_of(request->page_size, &filter.page_size, call->error) &&
           ANSWER_WITH_REPORT(readers, call, audit_read, filter);
}
