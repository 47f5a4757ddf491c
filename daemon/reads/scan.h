/* A read that touches only the engine, and whose cost grows with the site. On a large site a child
 * answers it. */
#pragma once

#include "daemon/rpc/call.h"

/* Runs the handler, here or in a child, or postpones the call. Returns as a handler does. */
bool scan_answer(Call *call, Handler *handler);

/* The same, but always in a child, so the handler may try things out on the engine. */
bool scan_answer_on_copy(Call *call, Handler *handler);
