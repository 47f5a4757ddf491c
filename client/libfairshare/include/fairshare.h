/* libfairshare: the C client of fairshared.
 *
 * Requests and responses are the protobuf-c structs of fairshare.v1, and the type of a request
 * selects its method. Build with `pkg-config --cflags --libs fairshare`.
 *
 * A handle connects when it is first used. If the daemon goes away after that, the handle
 * reconnects, sends again what was unanswered and renews its watches. Every request carries a key,
 * so a write that is sent twice is applied once. If a certificate or credential is refused, every
 * request and watch fails at once, and the next request connects again.
 *
 * Given the addresses of a group's members, the handle finds the leader. It searches again when the
 * leader is lost or has been silent for 2.5 s. While no leader can be expected, as without a
 * quorum, writes are refused and reads may be stale.
 *
 * Over TLS the daemon's chain and name are always checked, before anything is sent. To connect,
 * even a function that does not wait looks up the host's name, reads files and asks munged. Calls
 * leave the thread's OpenSSL error queue empty.
 *
 * A handle is for one thread at a time, and must not be used by both sides of a fork. The library
 * raises no signal, starts no thread, prints nothing and never exits. */
#ifndef FAIRSHARE_H
#define FAIRSHARE_H

#include <fairshare/v1/service.pb-c.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Fairshare Fairshare;

typedef enum {
    FAIRSHARE_OK = 0,
    /* The request was refused, and changed nothing. fairshare_error_code says why. With
     * CODE_UNAUTHENTICATED a certificate or credential was refused, and a write that had been sent
     * on an earlier connection may have been applied. */
    FAIRSHARE_REFUSED = 1,
    /* The daemon, or a group's leader, could not be reached, or did not come back in time. */
    FAIRSHARE_UNREACHABLE = 2,
    /* The daemon is there but did not answer in time. After this status, or after the daemon is
     * lost, a write may or may not have been applied. Job events that name their run can be
     * reported again. */
    FAIRSHARE_TIMEOUT = 3,
    /* From fairshare_receive: no reply has come yet. */
    FAIRSHARE_AGAIN = 4,
    /* The message is not a request, a watch was passed to fairshare_call, or an option was set
     * after the first request. */
    FAIRSHARE_MISUSE = 5,
    /* Out of memory or descriptors, an option or its file is wrong, or an answer cannot be read. */
    FAIRSHARE_FAILED = 6
} FairshareStatus;

/* For waits and timeouts. */
#define FAIRSHARE_FOREVER (-1)

/* Use fairshare_open. */
Fairshare *fairshare_open_service(const char *address, const ProtobufCServiceDescriptor *service);

/* `address` is the path of the daemon's socket, or tls://HOST:PORT; for a group, up to eight of
 * those, separated by commas. NULL means $FAIRSHARED_SOCKET,
 * else the address in the client's config file, else /run/fairshared/fairshared.sock. Returns NULL
 * only when the system has no memory or random bytes to give.
 *
 * It is inline so that responses are unpacked into the structs that the program was built with,
 * however much newer the library and the daemon are. */
static inline Fairshare *fairshare_open(const char *address)
{
    return fairshare_open_service(address, &fairshare__v1__service__descriptor);
}

/* Abandons unanswered requests. Accepts NULL. */
void fairshare_close(Fairshare *client);

typedef enum {
    FAIRSHARE_ADDRESS = 0,     /* as for fairshare_open */
    FAIRSHARE_CA = 1,          /* a PEM file of the authorities to trust; else the system's */
    FAIRSHARE_TOKEN = 2,       /* the secret itself; else $FAIRSHARED_TOKEN */
    FAIRSHARE_TOKEN_FILE = 3,  /* a file with the secret */
    FAIRSHARE_CERTIFICATE = 4, /* a PEM file with a client certificate and its chain */
    FAIRSHARE_KEY = 5,         /* a PEM file with its key; else that same file */
    FAIRSHARE_MUNGE_SOCKET = 6 /* else MUNGE's usual one */
} FairshareOption;

/* Call before the first request. The value is copied. NULL leaves the option to the environment and
 * then to the config file, and "" means none, whatever those say.
 *
 * The config file is $FAIRSHARED_CLIENT_CONFIG, else fairshared/client.conf in the installation's
 * etc. It is read at the first request, unless the program or the environment names a Unix socket.
 * A set-user-ID program ignores the environment.
 *
 * The first of those three sources that gives a token or a certificate decides the credentials. A
 * token is preferred to a certificate. With neither, the kernel identifies the caller on a Unix
 * socket, and MUNGE does over TLS. The files that options name are read again for each
 * connection. */
FairshareStatus fairshare_set_option(Fairshare *client, FairshareOption option, const char *value);

/* How long requests wait, reconnecting included, while nothing comes from the daemon: 30 s by
 * default, or FAIRSHARE_FOREVER. A watch that has had its first plan waits forever. */
void fairshare_set_timeout(Fairshare *client, int milliseconds);

/* Sends a request and waits for its response, which the caller frees with fairshare_free.
 * `response` may be NULL; otherwise it is set, to NULL on failure. Replies to other requests that
 * come meanwhile are kept for fairshare_receive. */
FairshareStatus fairshare_call(Fairshare *client, const ProtobufCMessage *request,
                               ProtobufCMessage **response);

/* Queues a request, and sends what it can without waiting. `id` may be NULL. After FAIRSHARE_OK,
 * fairshare_receive gives exactly one last reply with that id. Receive replies regularly:
 * unanswered requests are kept in memory. */
FairshareStatus fairshare_send(Fairshare *client, const ProtobufCMessage *request, uint64_t *id);

typedef struct {
    uint64_t id;                /* of the request, or 0 with FAIRSHARE_AGAIN */
    ProtobufCMessage *response; /* with FAIRSHARE_OK; the caller frees it */
    bool more;                  /* more replies with this id will follow */
} FairshareReply;

/* Gives the next reply, and returns the status of its request. Waits up to `milliseconds`, which
 * may be 0 or FAIRSHARE_FOREVER, but returns at once if no request is open. If a watch gets several
 * plans before the program receives one, only the latest is kept. */
FairshareStatus fairshare_receive(Fairshare *client, int milliseconds, FairshareReply *reply);

/* A descriptor for the program's event loop, or -1 on failure. It stays the same across reconnects.
 * Whenever it is readable, call fairshare_receive with 0 until that gives FAIRSHARE_AGAIN. Do not
 * read or close it. */
int fairshare_descriptor(Fairshare *client);

/* These describe the latest failure that a call returned. The message names the cause and the
 * remedy, and lasts until the handle's next use. */
const char *fairshare_error_message(const Fairshare *client);
Fairshare__V1__Code fairshare_error_code(const Fairshare *client);

/* NULL, unless the latest reply came from a group member that is not the leader, and so may be
 * stale. Then it says why, and lasts until the handle's next use. */
const char *fairshare_staleness(const Fairshare *client);

/* NULL, unless the latest reply was to a read, from a daemon whose clock may be wrong. Then it says
 * what to do, and lasts until the handle's next use. */
const char *fairshare_warning(const Fairshare *client);

/* Accepts NULL. */
void fairshare_free(ProtobufCMessage *response);

#ifdef __cplusplus
}
#endif

#endif
