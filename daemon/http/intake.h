/* SecretTable connections from the gateway's thread to the daemon's loop. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "daemon/net/connection.h"

typedef struct {
    int descriptor;
    Peer peer;
    int distrust_count; /* as it was before the peer's handshake */
} Arrival;

typedef ARRAY(Arrival) Arrivals;

typedef struct {
    Connections *connections;
    int bell;
    struct event *rung;
    atomic_int distrust_count; /* of reloads that dropped an authority; only the loop changes it */

    pthread_mutex_t mutex; /* guards what follows */
    Arrivals arrivals;
    bool is_closed;
} Intake;

/* On the loop. Takes over `bell`, which is an eventfd. */
void intake_init(Intake *intake, Connections *connections, int bell);

/* On the loop. Hangs up on those that wait, and takes no more. */
void intake_close(Intake *intake);
void intake_free(Intake *intake);

/* Takes over the descriptor if it succeeds. It fails when closed, or when too many wait. */
bool intake_add(Intake *intake, const Arrival *arrival);

/* Whether the name rests on a certificate that was checked before an authority was dropped.
 * The loop hangs up on such an arrival. */
bool intake_is_stale(Intake *intake, const Arrival *arrival);
