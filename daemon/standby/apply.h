/* Applies the journal's batches through the same handlers that the leader ran. */
#pragma once

#include <event2/buffer.h>

struct Daemon;

typedef enum {
    APPLY_DONE,
    APPLY_OTHER_RULES, /* a batch is from another version */
    APPLY_OTHER_PAST,  /* a batch follows something that this database does not have */
    APPLY_DIFFERS,     /* a batch wrote other rows here than it did on the leader */
    APPLY_NOT_STORED,  /* the daemon now refuses changes, and says why */
} ApplyOutcome;

/* Takes the whole frames from `batches`, and commits them together. Unless all is well, the
 * database stays as it was. May replace daemon->engine. */
ApplyOutcome journal_apply(struct Daemon *daemon, struct evbuffer *batches, const char *rules);

/* For the leader too: saves what is unsaved, and adds the batch's rows to the mark's checksum. */
void journal_end_batch(struct Daemon *daemon);
