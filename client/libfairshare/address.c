#include "client/libfairshare/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "tls://"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_." DIGITS

bool address_is_url(const char *text)
{
    return strncmp(text + strcspn(text, ":/"), "://", 3) == 0;
}

static bool parse_port(const char *text, Address *address)
{
    long port = text[strspn(text, DIGITS)] == '\0' ? strtol(text, NULL, 10) : 0;
    snprintf(address->port, sizeof(address->port), "%u", (uint16_t)port);
    return port >= 1 && port <= UINT16_MAX;
}

/* OpenSSL would take a name that begins with a dot for any name beneath it. */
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
    *address = (Address){.text = text, .is_tls = address_is_url(text)};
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
