/* The stored closings. What is read is what was saved, whatever has changed since. */
#pragma once

#include <fairshare/v1/jeopardy.pb-c.h>

#include "daemon/identity/visibility.h"
#include "daemon/store/database.h"
#include "proto/codec/arena.h"

void closing_save(Database *database, const Domain *domain, const Fairshare__V1__Closing *closing,
                  int64_t last_entry);

bool closing_exists(Database *database, const Domain *domain, Month month);

/* Whose closings to read. It borrows nothing from the engine. */
typedef struct {
    int64_t domain;
    char *domain_name;
    Visibility visibility; /* other projects are left out */
} ClosingFilter;

/* NULL for a month that has not been closed. */
Fairshare__V1__Closing *closing_read(Database *database, const ClosingFilter *filter, Month month,
                                     Arena *arena);
