/* The daemon's certificate, the authorities that it trusts, and the server's side of TLS.
 *
 * At start-up and at each reload, tls_context_load reads the files and tls_use makes them current.
 * A session keeps the files that were current when it began.
 *
 * A tls:// port speaks TLS through OpenSSL, and an https:// port through GnuTLS, which
 * libmicrohttpd requires. For both, OpenSSL reads the files and verifies clients' certificates. So
 * both kinds of port accept the same files and the same clients. */
#pragma once

#include <event2/bufferevent.h>
#include <gnutls/gnutls.h>
#include <openssl/ssl.h>

#include "daemon/identity/peer.h"
#include "lib/config/host_settings.h"

/* GnuTLS's usual ciphers, with the same versions that tls_context_begin allows. */
#define HTTPS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

typedef struct TlsContext TlsContext; /* the files, as they were read at one time */
typedef struct Tls Tls;               /* holds the context that is current */
typedef struct HttpsSession HttpsSession;

/* Reads and checks the files. `*context` is NULL if the settings name none. */
bool tls_context_load(const HostSettings *host, TlsContext **context, Error *error);

/* Accepts NULL. */
void tls_context_release(TlsContext *context);

Tls *tls_create(void);
void tls_free(Tls *tls);

/* Takes over `context`, which may be NULL. For the loop's thread only. */
void tls_use(Tls *tls, TlsContext *context);

/* Whether `next` trusts every authority that is trusted now. For the loop's thread only. */
bool tls_keeps_authorities(const Tls *tls, const TlsContext *next);

/* A number that grows whenever tls_use removes an authority. A client's certificate that was
 * verified in an earlier epoch must be verified again, in a new handshake. */
int tls_trust_epoch(const Tls *tls);

/* When the daemon's certificate expires, or 0 if there is none. */
int64_t tls_expiry_time(Tls *tls);

/* A session for a tls:// port, which the caller frees. The daemon must have a certificate. For the
 * loop's thread only. */
SSL *tls_new_session(const Tls *tls);

/* Reads the name in the client's certificate. The caller is anonymous if the client has sent none.
 * Fails for a certificate without exactly one usable common name. */
bool tls_read_caller(struct bufferevent *stream, Caller *caller, Error *error);

/* For an https:// port, on any thread: gives the certificates to a GnuTLS session whose handshake
 * has not begun, and sets `trust_epoch`. The daemon must have a certificate. Free the result only
 * after the GnuTLS session. */
HttpsSession *https_session_begin(Tls *tls, gnutls_session_t gnutls, int *trust_epoch);
void https_session_free(HttpsSession *session);

/* As tls_read_caller, after the handshake. */
bool https_session_read_caller(const HttpsSession *session, Caller *caller, Error *error);

/* The etcd client uses the functions below too. */

/* An OpenSSL context for TLS 1.2 or later. Returns NULL on failure. */
SSL_CTX *tls_context_begin(const SSL_METHOD *method, Error *error);

/* Loads the files of the settings SECTION.certificate and SECTION.key. */
bool tls_load_pair(SSL_CTX *context, const char *section, const char *certificate_path,
                   const char *key_path, Error *error);

/* Reports, with OpenSSL's reason, that the file of the setting `key` cannot be used. `needs` says
 * what the file should hold. Returns false. */
bool tls_refuse_file(const char *key, const char *path, const char *needs, Error *error);
