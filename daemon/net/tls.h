/* The daemon's certificate, and the server's side of TLS. Any thread may begin a session. */
#pragma once

#include <event2/bufferevent.h>
#include <openssl/ssl.h>

#include "daemon/identity/peer.h"
#include "lib/config/host_settings.h"

typedef struct Tls Tls;
typedef struct TlsContext TlsContext;

Tls *tls_create(void);
void tls_free(Tls *tls);

/* Reads and checks the files. `*context` is NULL if the settings name none. */
bool tls_context_load(const HostSettings *host, TlsContext **context, Error *error);
void tls_context_release(TlsContext *context);

/* Takes over `context`, which may be NULL. Sessions that have begun go on as they were. */
void tls_use(Tls *tls, TlsContext *context);

/* Whether `next` trusts every authority that is trusted now. For the loop's thread only. */
bool tls_keeps_authorities(const Tls *tls, const TlsContext *next);

/* When the certificate in use expires, or 0 if there is none. */
int64_t tls_expiry_time(Tls *tls);

/* There must be a certificate. The caller frees the session. */
SSL *tls_new_session(Tls *tls);

/* Takes over a session whose handshake is done, and its descriptor. */
struct bufferevent *tls_open_stream(struct event_base *loop, SSL *session);

/* A stream that accepts a session on the descriptor, which may be -1 for now, and closes it when
 * freed. There must be a certificate. It is never NULL, which evhttp would take for plain text. */
struct bufferevent *tls_accept(Tls *tls, struct event_base *loop, int descriptor);

/* After the handshake: who the client's certificate says it is, or nobody if it has shown none.
 * Fails for a certificate without exactly one usable common name. */
bool tls_read_caller(struct bufferevent *stream, Caller *caller, Error *error);

/* For the daemon's own connections to etcd too. NULL on failure. */
SSL_CTX *tls_context_begin(const SSL_METHOD *method, Error *error);

/* Loads the files of the settings SECTION.certificate and SECTION.key. */
bool tls_load_pair(SSL_CTX *context, const char *section, const char *certificate_path,
                   const char *key_path, Error *error);

/* Says, with OpenSSL's reason, that the file of the setting `key` is not what it `needs`. Returns
 * false. */
bool tls_refuse_file(const char *key, const char *path, const char *needs, Error *error);
