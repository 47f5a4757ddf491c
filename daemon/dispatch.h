/* Turns a frame into a call: unpacks and checks it, runs its handler, and sees to the reply. */
#pragma once

#include "daemon/net/connection.h"

struct Daemon;

Receiver dispatch_receiver(struct Daemon *daemon);
