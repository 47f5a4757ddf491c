#include "daemon/auth/guards.h"

#include <inttypes.h>
#include <stdarg.h>

#include "daemon/daemon.h"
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

/* These name no project, user or job, and are needed most when a member is in trouble. */
static bool is_monitoring(const Call *call)
{
    const ProtobufCMessage *request = call->request;
    const ProtobufCMessageDescriptor *type = request->descriptor;
    return type == &fairshare__v1__get_status_request__descriptor ||
           type == &fairshare__v1__get_metrics_request__descriptor ||
           type == &fairshare__v1__list_members_request__descriptor;
}

/* A member that is behind may have missed a revocation. Without a quorum there may be no other
 * member to ask, so it then still shows what every user of the site may see. */
static bool check_not_outdated(Guard *guard, const Call *call)
{
    const Group *group = call->daemon->group;
    const Caller *caller = call->rights.caller;
    bool is_revocable =
        caller->token_id != 0 || (!caller->is_owner && call->rights.grants.count > 0);
    if (!is_revocable || group_is_current(group) || is_monitoring(call)) {
        return true;
    }
    bool is_public = guard == for_users && !engine_site(call->engine)->settings.is_private;
    return (is_public && !group_has_quorum(group)) ||
           FAIL(call->error, ERROR_UNAVAILABLE,
                "this member cannot tell whether your token or role still holds, since %s; ask the "
                "leader, or be root on this member's socket",
                group->notice.reason.message);
}

bool guard_check(Guard *guard, const Call *call)
{
    const Caller *caller = call->rights.caller;
    if (guard == for_anybody) {
        return true;
    }
    if (caller->auth == AUTH_NONE) {
        return FAIL(call->error, ERROR_UNAUTHENTICATED,
                    "the daemon does not know who is calling; present a token, a client "
                    "certificate or a MUNGE credential");
    }
    if (caller->token_id != 0 && caller->expiry_time <= daemon_latest_time(call->daemon)) {
        return FAIL(call->error, ERROR_UNAUTHENTICATED, "the token has expired; get a new one");
    }
    return check_not_outdated(guard, call) &&
           (rights_include(&call->rights, ROLE_ADMINISTRATOR) || guard(call));
}

bool for_anybody(const Call *call)
{
    (void)call;
    return true;
}

bool for_users(const Call *call)
{
    (void)call;
    return true; /* guard_check has seen to the name */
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
    return engine_site(call->engine)->settings.auto_create &&
           rights_include(&call->rights, ROLE_RESOURCE_MANAGER);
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
    return tokens_count_recent(store_database(call->daemon->store), call->author,
                               daemon_time(call->daemon)) < OWN_TOKENS_MAX ||
           FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                "a name may have %d tokens that are in force or less than a day old; revoke "
                "some, or wait",
                OWN_TOKENS_MAX);
}

bool guard_revoke_token(const Call *call)
{
    const Fairshare__V1__RevokeTokenRequest *request = call->request;
    const Fairshare__V1__Token *token =
        token_find_by_id(store_database(call->daemon->store), request->id, call->arena);
    return (token != NULL && strcmp(token->name, call->author) == 0) ||
           guard_refuse(call, "the holder of token %" PRId64, request->id);
}
