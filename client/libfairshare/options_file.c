#include "client/libfairshare/options_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/libfairshare/route.h"
#include "client/libfairshare/small_file.h"
#include "lib/common/ini_text.h"

enum {
    FILE_CAPACITY = 64 << 10
};

/* A token has no key, since every user must be able to read the file. */
static const char *const keys[OPTION_COUNT] = {
    [FAIRSHARE_ADDRESS] = "address",
    [FAIRSHARE_CA] = "ca",
    [FAIRSHARE_TOKEN_FILE] = "token_file",
    [FAIRSHARE_CERTIFICATE] = "certificate",
    [FAIRSHARE_KEY] = "key",
    [FAIRSHARE_MUNGE_SOCKET] = "munge_socket",
};

typedef struct {
    const char *path;
    ClientOptions *options;
} Source;

static bool check_address(const char *value, Error *error)
{
    Route route;
    bool is_valid = route_parse(value, &route, error);
    for (size_t i = 0; is_valid && i < route.count; i++) {
        const Address *address = &route.addresses[i];
        is_valid = address->is_tls || address->text[0] == '/' ||
                   FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the address '%s' is neither tls://HOST:PORT nor the full path of a socket",
                        address->text);
    }
    route_free(&route);
    return is_valid;
}

/* A relative path begins in the file's folder, and not wherever the program happens to run. */
static bool store(const Source *source, FairshareOption option, const char *value, Error *error)
{
    const char *slash = strrchr(source->path, '/');
    bool is_relative = option != FAIRSHARE_ADDRESS && value[0] != '/' && slash != NULL;
    int folder_length = is_relative ? (int)(slash + 1 - source->path) : 0;
    char *whole = NULL;
    if (asprintf(&whole, "%.*s%s", folder_length, source->path, value) < 0) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    source->options->values[option] = whole;
    return true;
}

static bool take_option(void *context, const char *key, const char *value, Error *error)
{
    const Source *source = context;
    for (FairshareOption option = 0; option < (FairshareOption)OPTION_COUNT; option++) {
        if (keys[option] == NULL || strcasecmp(keys[option], key) != 0) {
            continue;
        }
        if (source->options->values[option] != NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s is set twice; remove one", key);
        }
        return (option != FAIRSHARE_ADDRESS || check_address(value, error)) &&
               store(source, option, value, error);
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "unknown setting '%s'; there are address, ca, token_file, certificate, key and "
                "munge_socket, under no [section]",
                key);
}

bool client_options_file_read(const char *path, bool must_exist, ClientOptions *options,
                              Error *error)
{
    char *text = malloc(FILE_CAPACITY);
    size_t size = 0;
    bool is_read = false;
    if (text != NULL && small_file_read(path, text, FILE_CAPACITY, &size)) {
        is_read = ini_text_parse(text, size, take_option, &(Source){path, options}, error) ||
                  FAIL_IN(error, "%s", path);
    } else {
        is_read = (errno == ENOENT && !must_exist) ||
                  FAIL(error, ERROR_INVALID_ARGUMENT,
                       "cannot read the client's config file %s: %s; mend it, or name another in "
                       "FAIRSHARED_CLIENT_CONFIG",
                       path, strerror(errno));
    }
    free(text);
    return is_read;
}
