/* The rows of limits, bookings and expedited jobs, written and read. */
#pragma once

#include "daemon/store/store.h"
#include "lib/ledger/ledger.h"

/* Writes those of the engine's changes. */
void limits_and_bookings_save(Database *database, const Engine *engine);

/* For an engine that has its tree, classes and partitions, and no jobs yet. */
void limits_and_bookings_load(Database *database, Engine *engine);

/* Records that the job was expedited or, if it now is not, put back. */
void expedite_save(Database *database, const Job *job, int64_t time, Signature signature);
