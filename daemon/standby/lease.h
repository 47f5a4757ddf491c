/* A member's lease from etcd, and its name under that lease.
 *
 * A thread renews it, so that a long command or a reload of the engine does not cost the lead. It
 * stops when the loop has been silent for a minute. After a lapse it gets a new one. */
#pragma once

#include <event2/event.h>

#include "lib/config/host_settings.h"

typedef struct Lease Lease;

/* `settings` is borrowed. */
Lease *lease_start(const GroupSettings *settings, struct event_base *loop, Error *error);

/* Gives the lease back, so that a standby need not wait for it to lapse. Takes NULL. */
void lease_stop(Lease *lease);

/* Its id while it is sure to hold, else 0. Asking shows that the loop is alive. */
int64_t lease_id(Lease *lease);

/* Why there is none. The code is ERROR_NONE if nothing has failed yet, and ERROR_ALREADY_EXISTS
 * while the name is taken. */
Error lease_trouble(Lease *lease);

/* Ends the lease with that id, and with it every key that it holds. */
void lease_drop(Lease *lease, int64_t id);
