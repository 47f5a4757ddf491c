#include "client/libfairshare/proof.h"

#include <errno.h>
#include <fairshare/v1/frame.pb-c.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef HAVE_MUNGE
#include <munge.h>
#endif

#include "client/libfairshare/small_file.h"
#include "lib/common/text.h"
#include "proto/codec/frame.h"

#define BLANKS " \t\r\n"

enum {
    TOKEN_LENGTH_MAX = 1000,
    TOKEN_FILE_CAPACITY = 4096,
};

/* As long as the API's text may be. */
typedef struct {
    char text[1025];
} Authorization;

/* A message never quotes the text, which may be most of a secret. */
static bool use_token(const char *text, size_t size, const char *source,
                      Authorization *authorization, Error *error)
{
    const char *end = text + size;
    text = text_after_byte_order_mark(text);
    text += strspn(text, BLANKS);
    int length = 0;
    while (text[length] > ' ' && text[length] <= '~') {
        length++;
    }
    if (length == 0 || length > TOKEN_LENGTH_MAX ||
        text + length + strspn(text + length, BLANKS) != end) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "%s %s; it must have just the secret that fsctl token add prints, as plain "
                    "ASCII text",
                    source, text == end ? "is empty" : "is not one token");
    }
    snprintf(authorization->text, sizeof(authorization->text), "Bearer %.*s", length, text);
    return true;
}

static bool use_token_file(const char *path, Authorization *authorization, Error *error)
{
    char text[TOKEN_FILE_CAPACITY];
    size_t size = 0;
    bool is_used = small_file_read(path, text, sizeof(text), &size)
                       ? use_token(text, size, path, authorization, error)
                       : FAIL(error, ERROR_INVALID_ARGUMENT,
                              "cannot read the token file %s: %s; check its path and its owner",
                              path, strerror(errno));
    explicit_bzero(text, sizeof(text));
    return is_used;
}

#ifdef HAVE_MUNGE

/* libmunge writes to its socket in a way that raises SIGPIPE if munged has hung up. */
static munge_err_t encode_without_signal(munge_ctx_t context, char **credential)
{
    sigset_t broken_pipe;
    sigset_t mask;
    sigset_t pending;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &mask);
    sigpending(&pending);
    munge_err_t result = munge_encode(credential, context, MUNGE_PAYLOAD, strlen(MUNGE_PAYLOAD));
    if (!sigismember(&pending, SIGPIPE)) {
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return result;
}

static bool use_munge(const char *socket_path, Authorization *authorization, Error *error)
{
    munge_ctx_t context = munge_ctx_create();
    if (context == NULL) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    char *credential = NULL;
    munge_err_t result = socket_path != NULL ? munge_ctx_set(context, MUNGE_OPT_SOCKET, socket_path)
                                             : EMUNGE_SUCCESS;
    if (result == EMUNGE_SUCCESS) {
        result = encode_without_signal(context, &credential);
    }
    if (result == EMUNGE_SUCCESS) {
        snprintf(authorization->text, sizeof(authorization->text), "MUNGE %s", credential);
    } else {
        const char *detail = munge_ctx_strerror(context);
        error_set(error, ERROR_UNAUTHENTICATED,
                  "cannot prove who you are by MUNGE (%s); have munged started, or give a token or "
                  "a client certificate",
                  detail != NULL ? detail : munge_strerror(result));
    }
    free(credential);
    munge_ctx_destroy(context);
    return result == EMUNGE_SUCCESS;
}

#else

static bool use_munge(const char *socket_path, Authorization *authorization, Error *error)
{
    (void)socket_path;
    (void)authorization;
    return FAIL(error, ERROR_UNAUTHENTICATED,
                "cannot prove who you are, since this was built without MUNGE; give a token or a "
                "client certificate");
}

#endif

static bool authorize(const ClientOptions *options, bool is_tls, Authorization *authorization,
                      Error *error)
{
    const char *token = client_options_get(options, FAIRSHARE_TOKEN);
    if (token != NULL) {
        return use_token(token, strlen(token), "FAIRSHARED_TOKEN, or what the program gave,",
                         authorization, error);
    }
    const char *token_file = client_options_get(options, FAIRSHARE_TOKEN_FILE);
    if (token_file != NULL) {
        return use_token_file(token_file, authorization, error);
    }
    return !is_tls || client_options_get(options, FAIRSHARE_CERTIFICATE) != NULL ||
           use_munge(client_options_get(options, FAIRSHARE_MUNGE_SOCKET), authorization, error);
}

bool proof_make_frame(const ClientOptions *options, bool is_tls, ProofFrame *frame, Error *error)
{
    Authorization authorization = {""};
    frame->size = 0;
    if (!authorize(options, is_tls, &authorization, error)) {
        return false;
    }
    if (authorization.text[0] != '\0') {
        Fairshare__V1__Request request = FAIRSHARE__V1__REQUEST__INIT;
        request.authorization = authorization.text;
        frame->size = frame_size(&request.base);
        frame_pack(&request.base, frame->bytes);
    }
    explicit_bzero(&authorization, sizeof(authorization));
    return true;
}
