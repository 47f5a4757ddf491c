/* Turns a frame into a call: unpacks and checks it, runs its handler, and sees to the reply. */
#pragma once

#include "daemon/net/connection.h"

struct Daemon;

FrameHandler dispatch_frame_handler(struct Daemon *daemon);
