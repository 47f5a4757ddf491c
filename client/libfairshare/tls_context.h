/* Whom a client trusts, and the certificate that it shows. */
#pragma once

#include <openssl/ssl.h>

#include "client/libfairshare/options.h"

/* A context that refuses any server whose chain is not trusted, or NULL. The thread's OpenSSL error
 * queue must be empty, and may not be afterward. */
SSL_CTX *tls_context_create(const ClientOptions *options, Error *error);

/* Words for one of OpenSSL's error codes. */
const char *tls_reason(unsigned long code);
