#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "daemon/methods/handlers.h"
#include "daemon/store/access.h"
#include "proto/codec/digest.h"

#define LIFETIME_DEFAULT (90 * SECONDS_PER_DAY)
#define LIFETIME_MAX (3653 * SECONDS_PER_DAY)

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

bool handle_add_token(Call *call)
{
    const Fairshare__V1__AddTokenRequest *request = call->request;
    Fairshare__V1__AddTokenResponse *response = call->response;
    Database *database = call->database;
    const char *name = text_is_given(request->name) ? request->name : call->author;
    TokenHash hash;
    if (!name_check("caller", name, call->error) || !read_hash(request->hash, &hash, call->error)) {
        return false;
    }
    if (request->lifetime < 0 || request->lifetime > LIFETIME_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT, "a token lasts for up to 10 years");
    }
    if (token_find_by_hash(database, hash.text, call->arena) != NULL) {
        return FAIL(call->error, ERROR_ALREADY_EXISTS, "that secret was used before; make another");
    }
    Fairshare__V1__Token *token = ARENA_MESSAGE(call->arena, token);
    token->name = (char *)name;
    token->author = (char *)call->author;
    token->reason = request->reason;
    token->entry_time = engine_now(call->engine);
    token->expiry_time =
        engine_now(call->engine) + (request->lifetime != 0 ? request->lifetime : LIFETIME_DEFAULT);
    token_save(database, token, hash.text);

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

bool handle_revoke_token(Call *call, Authenticator *authenticator)
{
    const Fairshare__V1__RevokeTokenRequest *request = call->request;
    Database *database = call->database;
    const Fairshare__V1__Token *token = token_find_by_id(database, request->id, call->arena);
    if (token == NULL) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "there is no token %" PRId64 "; see the list of tokens", request->id);
    }
    if (token->revocation_time != 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION, "token %" PRId64 " was revoked at %s",
                    token->id, units_format_time(token->revocation_time).text);
    }
    token_save_revocation(database, token->id, amount_max(engine_now(call->engine), 1));
    sign_out_matching(authenticator, holds_token, &token->id);
    return true;
}

static const ProtobufCMessage *report_tokens(Database *database, const void *filter, Arena *arena)
{
    Fairshare__V1__ListTokensResponse *response = ARENA_MESSAGE(arena, list_tokens_response);
    response->tokens = tokens_read(database, filter, arena, &response->n_tokens);
    return &response->base;
}

bool handle_list_tokens(Call *call, Readers *readers)
{
    const Fairshare__V1__ListTokensRequest *request = call->request;
    TokenFilter filter = {
        .in_force_at = {.given = !request->ended,
                        .value = clock_latest_time(call->clock, engine_now(call->engine))}};
    if (!rights_include(&call->rights, ROLE_ADMINISTRATOR)) {
        snprintf(filter.name, sizeof(filter.name), "%s", call->author);
    }
    readers_answer(readers, call, report_tokens, &filter, sizeof(filter));
    return true;
}
