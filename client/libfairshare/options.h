/* Where a handle connects and as whom: the program's word, else the environment's, else that of the
 * client's config file. */
#pragma once

#include <fairshare.h>

#include "lib/common/error.h"

enum {
    OPTION_COUNT = FAIRSHARE_MUNGE_SOCKET + 1
};

/* What one source says. A value is owned, and NULL if it is not given. Empty when zeroed. */
typedef struct {
    char *values[OPTION_COUNT];
} ClientOptions;

/* Copies the value, which may be NULL. False when out of memory. */
bool client_options_set(ClientOptions *options, FairshareOption option, const char *value);

/* NULL if it is not given, or empty. */
const char *client_options_get(const ClientOptions *options, FairshareOption option);

/* Puts into `all`, which must be empty, the program's options and what the other sources add to
 * them. It then has an address. Free it either way. */
bool client_options_gather(const ClientOptions *program, ClientOptions *all, Error *error);

void client_options_free(ClientOptions *options);
