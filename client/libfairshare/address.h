/* Parses the addresses of daemons. An address is the path of a Unix socket, or tls://HOST:PORT. A
 * list has the addresses of a group's members, separated by commas. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

typedef struct {
    const char *text; /* as it was given, which for a socket is its path; borrowed */
    bool is_tls;
    bool is_numeric; /* the host is an IP address */
    char host[256];  /* without brackets */
    char port[6];
} Address;

/* Accepts any path. A wrong path is noticed only when it is connected to. */
bool address_parse(const char *text, Address *address, Error *error);

/* Sets the error to say that the daemon cannot be reached at the address, with a remedy that fits
 * the errno `cause`. Returns false. */
bool address_fail_to_reach(const Address *address, int cause, Error *error);

enum {
    ADDRESSES_MAX = 8
};

/* Empty when zeroed. */
typedef struct {
    char *texts; /* owned; the addresses point into it */
    Address addresses[ADDRESSES_MAX];
    size_t count;
} AddressList;

/* Free the list even if this fails. */
bool address_list_parse(const char *text, AddressList *list, Error *error);
void address_list_free(AddressList *list);

/* Whether the list has both sockets and network addresses. */
bool address_list_is_mixed(const AddressList *list);

/* Whether any address in the unparsed list is the path of a socket. */
bool address_list_has_socket(const char *text);
