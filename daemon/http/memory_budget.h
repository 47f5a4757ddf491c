/* The 128 MiB that large request bodies and unread responses share. Small ones need no budget,
 * since the number of connections bounds them.
 *
 * Memory is counted by the caller's name, however many connections that caller has. When the budget
 * is full, the name that holds the most loses its oldest reservation. */
#pragma once

#include "daemon/identity/peer.h"

/* One connection's part of the budget. It holds nothing when zeroed. */
typedef struct Reservation {
    char holder[NAME_LENGTH_MAX + 1]; /* the caller's name */
    size_t size;                      /* its owner may lower this at any time */
    bool may_be_evicted;
    struct Reservation *prev, *next;
} Reservation;

typedef struct {
    void (*evict)(Reservation *reservation); /* must free the memory, and call budget_release */
    Reservation *reservations;               /* the oldest first */
} MemoryBudget;

/* Makes the reservation, or changes its size. To free memory, it may evict other reservations. It
 * never evicts `reservation`. On failure the reservation is released. */
bool budget_reserve(MemoryBudget *budget, Reservation *reservation, const char *holder,
                    size_t size);

/* Does nothing to a reservation that holds nothing. */
void budget_release(MemoryBudget *budget, Reservation *reservation);
