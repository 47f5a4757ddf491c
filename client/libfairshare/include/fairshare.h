/* libfairshare: the C client of fairshared.
 *
 * Requests and responses are the protobuf-c structs of fairshare.v1, and the type of a request
 * selects its method. Build with `pkg-config --cflags --libs fairshare`.
 *
 * A handle connects when it is first used. If the daemon goes away after that, the handle
 * reconnects, sends again what was unanswered and renews its watches. Every request carries a key,
 * so a write that is sent twice is applied once.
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
    /* The request was refused, and changed nothing. fairshare_error_code says why. */
    FAIRSHARE_REFUSED = 1,
    /* The daemon could not be reached, or did not come back in time. */
    FAIRSHARE_UNREACHABLE = 2,
    /* The daemon is there but did not answer in time. After this and after losing the daemon, a
     * write may or may not have been applied. Job events that name their run can be reported again.
     */
    FAIRSHARE_TIMEOUT = 3,
    /* From fairshare_receive: no reply has come yet. */
    FAIRSHARE_AGAIN = 4,
    /* The message is no request, or is a watch passed to fairshare_call. */
    FAIRSHARE_MISUSE = 5,
    /* Out of memory or descriptors, or an answer that cannot be read. */
    FAIRSHARE_FAILED = 6
} FairshareStatus;

/* For waits and timeouts. */
#define FAIRSHARE_FOREVER (-1)

/* Use fairshare_open. */
Fairshare *fairshare_open_service(const char *socket_path,
                                  const ProtobufCServiceDescriptor *service);

/* NULL as the path means $FAIRSHARED_SOCKET, or else /run/fairshared/fairshared.sock. Returns NULL
 * only when the system has no memory or random bytes to give.
 *
 * It is inline so that responses are unpacked into the structs that the program was built with,
 * however much newer the library and the daemon are. */
static inline Fairshare *fairshare_open(const char *socket_path)
{
    return fairshare_open_service(socket_path, &fairshare__v1__service__descriptor);
}

/* Abandons what is unanswered. Takes NULL. */
void fairshare_close(Fairshare *client);

/* How long requests wait, reconnecting included, while nothing comes from the daemon: 30 s at
 * first, or FAIRSHARE_FOREVER. A watch that has had its first plan waits for ever. */
void fairshare_set_timeout(Fairshare *client, int milliseconds);

/* Sends a request and waits for its response, which the caller frees with fairshare_free.
 * `response` may be NULL; otherwise it is set, to NULL on failure. Replies to other requests that
 * come meanwhile are kept for fairshare_receive. */
FairshareStatus fairshare_call(Fairshare *client, const ProtobufCMessage *request,
                               ProtobufCMessage **response);

/* Queues a request, and sends what it can without waiting. `id` may be NULL. After FAIRSHARE_OK,
 * fairshare_receive gives exactly one last reply with that id. Receive as you go: unanswered
 * requests are kept in memory. */
FairshareStatus fairshare_send(Fairshare *client, const ProtobufCMessage *request, uint64_t *id);

typedef struct {
    uint64_t id;                /* of the request, or 0 with FAIRSHARE_AGAIN */
    ProtobufCMessage *response; /* with FAIRSHARE_OK; the caller frees it */
    bool more;                  /* more replies with this id will follow */
} FairshareReply;

/* Gives the next reply, and returns how its request went. Waits up to `milliseconds` for one, which
 * may be 0 or FAIRSHARE_FOREVER, but not when there is none to wait for. Of the plans of a watch
 * that have not been received, only the latest is kept. */
FairshareStatus fairshare_receive(Fairshare *client, int milliseconds, FairshareReply *reply);

/* A descriptor for the program's event loop, or -1 on failure. It stays the same across reconnects.
 * Whenever it is readable, call fairshare_receive with 0 until that gives FAIRSHARE_AGAIN. Do not
 * read or close it. */
int fairshare_descriptor(Fairshare *client);

/* Of the latest failure that a call returned. The message names the cause and the remedy, and lasts
 * until the handle's next use. */
const char *fairshare_error_message(const Fairshare *client);
Fairshare__V1__Code fairshare_error_code(const Fairshare *client);

/* Takes NULL. */
void fairshare_free(ProtobufCMessage *response);

#ifdef __cplusplus
}
#endif

#endif
