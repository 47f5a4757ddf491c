#include "daemon/auth/credentials.h"

#include <pwd.h>
#include <stdio.h>
#ifdef HAVE_MUNGE
#include <munge.h>
#endif

#include "proto/codec/frame.h"
#include "proto/codec/message.h"

void credentials_name_user(uid_t uid, Caller *caller)
{
    struct passwd entry;
    struct passwd *user = NULL;
    char strings[16384];
    getpwuid_r(uid, &entry, strings, sizeof(strings), &user);
    size_t length = user != NULL ? strlen(user->pw_name) : 0;
    if (length > 0 && length <= NAME_LENGTH_MAX && text_fault(user->pw_name, length) == NULL) {
        memcpy(caller->name, user->pw_name, length + 1);
    } else {
        snprintf(caller->name, sizeof(caller->name), "uid:%u", uid);
    }
}

#ifdef HAVE_MUNGE

/* The payload keeps a credential that was made for another service from working here. */
bool credentials_decode_munge(const char *socket_path, const char *credential, uid_t *uid,
                              Error *error)
{
    munge_ctx_t context = munge_ctx_create();
    void *payload = NULL;
    int length = 0;
    munge_err_t result =
        context != NULL ? munge_ctx_set(context, MUNGE_OPT_SOCKET, socket_path) : EMUNGE_NO_MEMORY;
    if (result == EMUNGE_SUCCESS) {
        result = munge_decode(credential, context, &payload, &length, uid, NULL);
    }
    bool is_for_us = payload != NULL && (size_t)length == strlen(MUNGE_PAYLOAD) &&
                     memcmp(payload, MUNGE_PAYLOAD, (size_t)length) == 0;
    free(payload);
    munge_ctx_destroy(context);
    if (result == EMUNGE_SOCKET || result == EMUNGE_TIMEOUT || result == EMUNGE_NO_MEMORY) {
        return FAIL(error, ERROR_UNAVAILABLE,
                    "the daemon cannot ask munged at %s; have it started, or munge.socket mended",
                    socket_path);
    }
    if (result != EMUNGE_SUCCESS) {
        return FAIL(error, ERROR_UNAUTHENTICATED,
                    "the MUNGE credential is refused (%s); make a new one for each connection, on "
                    "a host with the daemon's key and the right time",
                    munge_strerror(result));
    }
    return is_for_us || FAIL(error, ERROR_UNAUTHENTICATED,
                             "the MUNGE credential is for another service; make it with the "
                             "payload '" MUNGE_PAYLOAD "'");
}

#else

bool credentials_decode_munge(UNUSED const char *socket_path, UNUSED const char *credential,
                              uid_t *uid, Error *error)
{
    *uid = (uid_t)-1;
    return FAIL(error, ERROR_UNAUTHENTICATED,
                "the daemon was built without MUNGE; use a token or a client certificate");
}

#endif
