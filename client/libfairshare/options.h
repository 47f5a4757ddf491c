/* The options of a handle: where it connects, and as whom. Each option comes from the program, or
 * else from the environment, or else from the client's config file, which deploy/client.conf
 * describes.
 *
 * The handle sets the program's options one by one. At its first request it gathers those of all
 * sources, and from then on it only reads them. */
#pragma once

#include <fairshare.h>

#include "lib/common/error.h"

enum {
    OPTION_COUNT = FAIRSHARE_MUNGE_SOCKET + 1,
    TOKEN_LENGTH_MAX = 1000,
};

/* A value is owned, and NULL if it is not given. Empty when zeroed. */
typedef struct {
    char *values[OPTION_COUNT];
} ClientOptions;

/* Copies the value, which may be NULL. Returns false when out of memory. */
bool client_options_set(ClientOptions *options, FairshareOption option, const char *value);

/* Fills `all`, which must be empty, with the program's options and what the other sources add to
 * them. After success `all` has an address. Free it even if this fails. */
bool client_options_gather(const ClientOptions *program, ClientOptions *all, Error *error);

/* NULL if the option is not given, or is empty. */
const char *client_options_get(const ClientOptions *options, FairshareOption option);

/* Whether a token is given, directly or by its file. */
bool client_options_have_token(const ClientOptions *options);

/* A token file is read again at each call. The caller wipes the token after use. */
bool client_options_read_token(const ClientOptions *options, char token[TOKEN_LENGTH_MAX + 1],
                               Error *error);

void client_options_free(ClientOptions *options);
