#include "daemon/auth/guards.h"

#include <inttypes.h>
#include <stdarg.h>

#include "daemon/store/access.h"

#define OWN_TOKEN_LIFETIME_MAX (366 * SECONDS_PER_DAY)

enum {
    OWN_TOKENS_MAX = 100
};

bool guard_refuse(const Call *call, const char *format, ...)
{
    char who[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(who, sizeof(who), format, arguments);
    va_end(arguments);
    return FAIL(call->error, ERROR_PERMISSION_DENIED, "%s may not do that; it is for %s",
                call->author, who);
}

/* A link would let a session go on for ever. A backup is a file that the daemon writes. */
bool guard_check_web_user(const Call *call, const Method *method)
{
    bool only_looks = method_only_reads(method) && method->kind != METHOD_EXPORTS;
    return only_looks || !caller_is_web_user(call->rights.caller) ||
           FAIL(call->error, ERROR_PERMISSION_DENIED,
                "%s cannot be called from the status page, which only looks; use fsctl",
                method->name);
}

bool guard_check_name(const Call *call)
{
    const Caller *caller = call->rights.caller;

    if (caller->auth == AUTH_NONE) {
        return FAIL(call->error, ERROR_UNAUTHENTICATED,
                    "the daemon does not know who is calling; present a token, a client "
                    "certificate or a MUNGE credential");
    }
    if (caller->token_id != 0 &&
        caller->expiry_time <= clock_latest_time(call->clock, engine_now(call->engine))) {
        return FAIL(call->error, ERROR_UNAUTHENTICATED, "the token has expired; get a new one");
    }
    return true;
}

bool guard_check_role(Guard *guard, const Call *call)
{
    return rights_include(&call->rights, ROLE_ADMINISTRATOR) || guard(call);
}

bool for_anybody(const Call *call)
{
    (void)call;
    return true;
}

bool for_users(const Call *call)
{
    (void)call;
    return true; /* guard_check_name has done all that is needed */
}

bool for_readers(const Call *call)
{
    return rights_include(&call->rights, ROLE_READER) || guard_refuse(call, "a reader");
}

bool for_administrators(const Call *call)
{
    return guard_refuse(call, "an administrator");
}

bool guard_may_auto_create(const Call *call)
{
    return call->site->settings.auto_create && rights_include(&call->rights, ROLE_RESOURCE_MANAGER);
}

bool guard_run_jeopardy(const Call *call)
{
    const Fairshare__V1__RunJeopardyRequest *request = call->request;
    if (!rights_include(&call->rights, ROLE_CLOSER)) {
        return guard_refuse(call, "a closer");
    }
    return !request->force || guard_refuse(call, "an administrator to force a closing");
}

/* Otherwise a token would never really expire, nor a certificate end with its authority. */
bool guard_add_token(const Call *call)
{
    const Fairshare__V1__AddTokenRequest *request = call->request;
    if (text_is_given(request->name) && strcmp(request->name, call->author) != 0) {
        return guard_refuse(call, "an administrator to add a token for another name");
    }
    AuthMethod proof = call->rights.caller->auth;
    if (proof != AUTH_SOCKET && proof != AUTH_MUNGE) {
        return guard_refuse(call, "a user on the Unix socket, or one who is known by MUNGE");
    }
    if (request->lifetime > OWN_TOKEN_LIFETIME_MAX) {
        return guard_refuse(call, "an administrator to add a token for over a year");
    }
    return tokens_count_recent(call->database, call->author,
                               clock_time(call->clock, engine_now(call->engine))) <
               OWN_TOKENS_MAX ||
           FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                "a name may have %d tokens that are in force or less than a day old; revoke "
                "some, or wait",
                OWN_TOKENS_MAX);
}

bool guard_revoke_token(const Call *call)
{
    const Fairshare__V1__RevokeTokenRequest *request = call->request;
    const Fairshare__V1__Token *token = token_find_by_id(call->database, request->id, call->arena);
    return (token != NULL && strcmp(token->name, call->author) == 0) ||
           guard_refuse(call, "the holder of token %" PRId64, request->id);
}
