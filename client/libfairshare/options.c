#include "client/libfairshare/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/libfairshare/address.h"
#include "lib/common/ini_text.h"
#include "lib/common/text.h"

#define BLANKS " \t\r\n"

enum {
    CONFIG_FILE_CAPACITY = 64 << 10,
    TOKEN_FILE_CAPACITY = 4096,
};

/* The config file's keys. There is no key for a token, since every user can read the file. */
static const char *const config_keys[OPTION_COUNT] = {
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
} ConfigFile;

bool client_options_set(ClientOptions *options, FairshareOption option, const char *value)
{
    char *copy = value != NULL ? strdup(value) : NULL;
    if (value != NULL && copy == NULL) {
        return false;
    }
    char *old = options->values[option];
    if (old != NULL) {
        explicit_bzero(old, strlen(old));
    }
    free(old);
    options->values[option] = copy;
    return true;
}

const char *client_options_get(const ClientOptions *options, FairshareOption option)
{
    const char *value = options->values[option];
    return value != NULL && *value != '\0' ? value : NULL;
}

void client_options_free(ClientOptions *options)
{
    for (FairshareOption option = 0; option < (FairshareOption)OPTION_COUNT; option++) {
        client_options_set(options, option, NULL);
    }
}

/* Fills `text` with the bytes and a NUL. On failure errno has the cause, which is EFBIG if they do
 * not fit. */
static bool read_small_file(const char *path, char *text, size_t capacity, size_t *size)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return false;
    }
    setvbuf(file, NULL, _IONBF, 0); /* so that no copy of a secret stays behind */
    *size = fread(text, 1, capacity, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    errno = *size == capacity ? EFBIG : cause;
    if (errno != 0) {
        return false;
    }
    text[*size] = '\0';
    return true;
}

static bool check_address(const char *value, Error *error)
{
    AddressList list;
    bool is_valid = address_list_parse(value, &list, error);
    for (size_t i = 0; is_valid && i < list.count; i++) {
        const Address *address = &list.addresses[i];
        is_valid = address->is_tls || address->text[0] == '/' ||
                   FAIL(error, ERROR_INVALID_ARGUMENT,
                        "the address '%s' is neither tls://HOST:PORT nor the full path of a socket",
                        address->text);
    }
    address_list_free(&list);
    return is_valid;
}

/* A relative path is relative to the config file's folder, and not to the working directory. */
static bool store_file_option(const ConfigFile *file, FairshareOption option, const char *value,
                              Error *error)
{
    const char *slash = strrchr(file->path, '/');
    bool is_relative = option != FAIRSHARE_ADDRESS && value[0] != '/' && slash != NULL;
    int folder_length = is_relative ? (int)(slash + 1 - file->path) : 0;
    char *full_value = NULL;
    if (asprintf(&full_value, "%.*s%s", folder_length, file->path, value) < 0) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    file->options->values[option] = full_value;
    return true;
}

static bool parse_file_option(void *context, const char *key, const char *value, Error *error)
{
    const ConfigFile *file = context;
    for (FairshareOption option = 0; option < (FairshareOption)OPTION_COUNT; option++) {
        if (config_keys[option] == NULL || strcasecmp(config_keys[option], key) != 0) {
            continue;
        }
        if (file->options->values[option] != NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s is set twice; remove one", key);
        }
        return (option != FAIRSHARE_ADDRESS || check_address(value, error)) &&
               store_file_option(file, option, value, error);
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "unknown setting '%s'; there are address, ca, token_file, certificate, key and "
                "munge_socket, under no [section]",
                key);
}

static bool read_config_file(const char *path, bool must_exist, ClientOptions *options,
                             Error *error)
{
    char *text = malloc(CONFIG_FILE_CAPACITY);
    size_t size = 0;
    bool is_read = false;
    if (text != NULL && read_small_file(path, text, CONFIG_FILE_CAPACITY, &size)) {
        is_read =
            ini_text_parse(text, size, parse_file_option, &(ConfigFile){path, options}, error) ||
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

static bool is_credential(FairshareOption option)
{
    return option == FAIRSHARE_TOKEN || option == FAIRSHARE_TOKEN_FILE ||
           option == FAIRSHARE_CERTIFICATE || option == FAIRSHARE_KEY;
}

/* Copies the options that `all` lacks from `source`. The credentials all come from one source.
 * Otherwise a token in the config file would decide who the caller is, even if the program had
 * given a certificate. */
static bool copy_missing_options(ClientOptions *all, const ClientOptions *source, Error *error)
{
    bool has_credentials = all->values[FAIRSHARE_TOKEN] != NULL ||
                           all->values[FAIRSHARE_TOKEN_FILE] != NULL ||
                           all->values[FAIRSHARE_CERTIFICATE] != NULL;
    for (FairshareOption option = 0; option < (FairshareOption)OPTION_COUNT; option++) {
        bool is_decided = all->values[option] != NULL || (has_credentials && is_credential(option));
        if (!is_decided && !client_options_set(all, option, source->values[option])) {
            return FAIL(error, ERROR_INTERNAL, "out of memory");
        }
    }
    return true;
}

static char *variable_unless_empty(const char *name)
{
    char *value = secure_getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

/* The file is skipped if the program or the environment names a socket. That socket may belong to
 * any daemon, and so must not be sent the site's token. */
static bool copy_missing_from_file(ClientOptions *all, Error *error)
{
    const char *address = all->values[FAIRSHARE_ADDRESS];
    if (address != NULL && address_list_has_socket(address)) {
        return true;
    }
    const char *named = variable_unless_empty("FAIRSHARED_CLIENT_CONFIG");
    ClientOptions file = {0};
    bool is_done = read_config_file(named != NULL ? named : FAIRSHARED_CLIENT_CONFIG, named != NULL,
                                    &file, error) &&
                   copy_missing_options(all, &file, error);
    client_options_free(&file);
    return is_done;
}

bool client_options_gather(const ClientOptions *program, ClientOptions *all, Error *error)
{
    const ClientOptions environment = {{
        [FAIRSHARE_ADDRESS] = secure_getenv("FAIRSHARED_SOCKET"),
        [FAIRSHARE_TOKEN] = variable_unless_empty("FAIRSHARED_TOKEN"),
    }};
    const ClientOptions defaults = {{[FAIRSHARE_ADDRESS] = FAIRSHARED_SOCKET}};
    if (!copy_missing_options(all, program, error) ||
        !copy_missing_options(all, &environment, error) || !copy_missing_from_file(all, error) ||
        !copy_missing_options(all, &defaults, error)) {
        return false;
    }
    return client_options_get(all, FAIRSHARE_KEY) == NULL ||
           client_options_get(all, FAIRSHARE_CERTIFICATE) != NULL ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "a key is given, but no certificate; give both");
}

bool client_options_have_token(const ClientOptions *options)
{
    return client_options_get(options, FAIRSHARE_TOKEN) != NULL ||
           client_options_get(options, FAIRSHARE_TOKEN_FILE) != NULL;
}

/* An error message never quotes the text, which may be most of a secret. */
static bool parse_token(const char *text, size_t size, const char *source, char *token,
                        Error *error)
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
    snprintf(token, TOKEN_LENGTH_MAX + 1, "%.*s", length, text);
    return true;
}

static bool read_token_file(const char *path, char *token, Error *error)
{
    char text[TOKEN_FILE_CAPACITY];
    size_t size = 0;
    bool is_read = read_small_file(path, text, sizeof(text), &size)
                       ? parse_token(text, size, path, token, error)
                       : FAIL(error, ERROR_INVALID_ARGUMENT,
                              "cannot read the token file %s: %s; check its path and its owner",
                              path, strerror(errno));
    explicit_bzero(text, sizeof(text));
    return is_read;
}

bool client_options_read_token(const ClientOptions *options, char token[TOKEN_LENGTH_MAX + 1],
                               Error *error)
{
    const char *text = client_options_get(options, FAIRSHARE_TOKEN);
    if (text == NULL) {
        return read_token_file(client_options_get(options, FAIRSHARE_TOKEN_FILE), token, error);
    }
    return parse_token(text, strlen(text), "FAIRSHARED_TOKEN, or what the program gave,", token,
                       error);
}
