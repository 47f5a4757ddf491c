/* The stored closings. What is read is what was saved, whatever has changed since. */
#pragma once

#include <fairshare/v1/jeopardy.pb-c.h>

#include "daemon/store/store.h"
#include "proto/codec/arena.h"

void closing_save(Database *database, const Domain *domain, const Fairshare__V1__Closing *closing,
                  int64_t last_entry);

/* NULL for a month that has not been closed. */
Fairshare__V1__Closing *closing_read(Database *database, const Domain *domain, Month month,
                                     Arena *arena);
