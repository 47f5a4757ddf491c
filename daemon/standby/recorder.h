/* The commands of the open batch, as the journal has them. */
#pragma once

#include <event2/buffer.h>

#include "daemon/identity/peer.h"
#include "daemon/standby/records.h"

typedef struct {
    struct evbuffer *packed;
    Peer origin; /* of the latest command, if there is one */
    Arena arena;
} Recorder;

void recorder_init(Recorder *recorder);
void recorder_free(Recorder *recorder);

/* `command` has no origin. */
void recorder_add(Recorder *recorder, Fairshared__Command command, const Peer *peer);

/* The frame of `batch` with the recorded commands in it. It lasts until recorder_clear. */
ProtobufCBinaryData recorder_seal(Recorder *recorder, const Fairshared__Batch *batch);

void recorder_clear(Recorder *recorder);
