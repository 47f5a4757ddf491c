/* How roles are written for people. */
#pragma once

#include "client/fsctl/session.h"
#include "client/output/paragraph.h"

/* Adds "coordinator of physics, reader", or "ordinary user" for none. */
void paragraph_add_roles(TextBuffer *paragraph, Fairshare__V1__Grant *const *grants, size_t count);

const char *display_proof(Fairshare__V1__Proof proof);
