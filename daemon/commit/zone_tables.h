/* Carries time zones from the host's zone files into the engine.
 *
 * A zone's offsets travel in a command of their own, ZoneTable. They therefore reach the journal
 * and the database like any other write, and only the leader of a group ever opens a zone file. */
#pragma once

#include "daemon/commit/commit.h"

/* Call this before a write is applied. If the request sets allocation.time_zone to a zone that the
 * engine lacks, it issues that zone. It fails if the host has no sound file for the zone. */
bool zone_tables_prepare(Committer *committer, const ProtobufCMessage *request, Error *error);

/* Issues each of the engine's zones whose file now gives other offsets for the future. A zone that
 * cannot be updated stays as it is, with a warning in the log. Either may leave a batch open. */
void zone_tables_refresh(Committer *committer);

/* The handler of ZoneTable. */
Handler zone_tables_set;
