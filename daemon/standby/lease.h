/* A member's lease from etcd. The member also claims its name under that lease.
 *
 * A thread renews the lease, so that a long command or a reload of the engine does not cost the
 * lead. The thread stops renewing when the loop has not called lease_id for a minute, because the
 * loop then hangs. After the lease has expired, the thread gets a new one. */
#pragma once

#include <event2/event.h>

#include "lib/config/host_settings.h"

typedef struct Lease Lease;

/* `settings` is borrowed. */
Lease *lease_start(const GroupSettings *settings, struct event_base *loop, Error *error);

/* Gives the lease back, so that a standby need not wait for it to expire. `lease` may be NULL. */
void lease_stop(Lease *lease);

/* The lease's id while it is sure to hold, and otherwise 0. */
int64_t lease_id(Lease *lease);

/* Why the member has no lease. The code is ERROR_NONE if nothing has failed yet, and
 * ERROR_ALREADY_EXISTS while the name is taken. */
Error lease_trouble(Lease *lease);

/* Ends the lease with that id, and with it every key that it holds. */
void lease_drop(Lease *lease, int64_t id);
