#include "client/libfairshare/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/common/text.h"

#define SCHEME "tls://"
#define BLANKS " \t"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_." DIGITS

/* Whether the text is meant as a network address, well formed or not. */
static bool is_url(const char *text)
{
    return text_starts_with(text + strcspn(text, ":/"), "://");
}

static bool parse_port(const char *text, Address *address)
{
    long port = text_has_only(text, DIGITS) ? strtol(text, NULL, 10) : 0;
    snprintf(address->port, sizeof(address->port), "%u", (uint16_t)port);
    return port >= 1 && port <= UINT16_MAX;
}

/* A name may not begin with a dot, because OpenSSL would match it with any name in that domain. */
static bool parse_host(const char *text, size_t length, Address *address)
{
    bool has_brackets = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    if (length == 0 || length >= sizeof(address->host)) {
        return false;
    }
    memcpy(address->host, text + has_brackets, has_brackets ? length - 2 : length);
    struct in6_addr number;
    address->is_numeric = inet_pton(has_brackets ? AF_INET6 : AF_INET, address->host, &number) == 1;
    return address->is_numeric || (strspn(text, NAME_CHARACTERS) == length && text[0] != '.');
}

bool address_parse(const char *text, Address *address, Error *error)
{
    *address = (Address){.text = text, .is_tls = is_url(text)};
    if (!address->is_tls) {
        return true;
    }
    if (strncasecmp(text, SCHEME, strlen(SCHEME)) != 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "cannot use the address '%s'; give the daemon's tls://HOST:PORT", text);
    }
    const char *host = text + strlen(SCHEME);
    const char *colon = strrchr(host, ':');
    return (colon != NULL && parse_port(colon + 1, address) &&
            parse_host(host, (size_t)(colon - host), address)) ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "cannot read the address '%s'; write tls://HOST:PORT, with an IPv6 address in "
                "[brackets]",
                text);
}

static const char *remedy_for(const Address *address, int cause)
{
    if (address->is_tls) {
        return "check the address against its network.listen, and that it runs";
    }
    switch (cause) {
    case EACCES:
        return "ask for access to the socket and its directory";
    case ENAMETOOLONG:
        return "a socket's path has at most 107 bytes";
    default:
        return address->text[strcspn(address->text, ":/")] == ':'
                   ? "write a network address as tls://HOST:PORT"
                   : "check the path, and that it runs";
    }
}

bool address_fail_to_reach(const Address *address, int cause, Error *error)
{
    if (address->text[0] == '\0') {
        return FAIL(error, ERROR_UNAVAILABLE,
                    "the path of fairshared's socket is empty; give one, or unset "
                    "FAIRSHARED_SOCKET");
    }
    return FAIL(error, ERROR_UNAVAILABLE, "cannot reach fairshared at %s: %s; %s", address->text,
                strerror(cause), remedy_for(address, cause));
}

/* The length of the first address in a list. A path may contain commas too, so a comma separates
 * only where it follows a network address, or comes before something that must be an address. */
static size_t first_address_length(const char *text)
{
    const char *comma = strchr(text, ',');
    for (; comma != NULL; comma = strchr(comma + 1, ',')) {
        const char *next = comma + 1 + strspn(comma + 1, BLANKS);
        if (is_url(text) || is_url(next) || next[strspn(next, ".")] == '/') {
            break;
        }
    }
    return comma != NULL ? (size_t)(comma - text) : strlen(text);
}

/* The rest of the list, or NULL if the first address is the last. */
static const char *skip_first_address(const char *text)
{
    const char *end = text + first_address_length(text);
    return *end != '\0' ? end + 1 + strspn(end + 1, BLANKS) : NULL;
}

bool address_list_has_socket(const char *text)
{
    while (text != NULL && is_url(text)) {
        text = skip_first_address(text);
    }
    return text != NULL;
}

static bool add_address(AddressList *list, char *text, size_t length, bool is_in_list, Error *error)
{
    while (is_in_list && length > 0 && strchr(BLANKS, text[length - 1]) != NULL) {
        length--;
    }
    text[length] = '\0';
    if (list->count == ADDRESSES_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give at most %d addresses", ADDRESSES_MAX);
    }
    if (is_in_list && !is_url(text) && strchr(text, '/') == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "cannot read the address '%s'; in a list, write each as tls://HOST:PORT or as "
                    "a path with a slash",
                    text);
    }
    return address_parse(text, &list->addresses[list->count++], error);
}

bool address_list_parse(const char *text, AddressList *list, Error *error)
{
    *list = (AddressList){.texts = strdup(text)};
    if (list->texts == NULL) {
        return FAIL(error, ERROR_INTERNAL, "out of memory");
    }
    bool is_list = skip_first_address(text) != NULL;
    for (const char *at = text; at != NULL; at = skip_first_address(at)) {
        if (!add_address(list, list->texts + (at - text), first_address_length(at), is_list,
                         error)) {
            return false;
        }
    }
    return true;
}

bool address_list_is_mixed(const AddressList *list)
{
    for (size_t i = 1; i < list->count; i++) {
        if (list->addresses[i].is_tls != list->addresses[0].is_tls) {
            return true;
        }
    }
    return false;
}

void address_list_free(AddressList *list)
{
    free(list->texts);
    *list = (AddressList){0};
}
