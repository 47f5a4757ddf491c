/* Reads a time zone from the host's zone files into a table of offsets.
 *
 * The files are in the directory that TZDIR names, or else in /usr/share/zoneinfo. They are parsed
 * here, because the C library reads another zone only through the variable TZ, which a program with
 * threads must not change. The engine never calls this: it is handed the tables. */
#pragma once

#include "lib/common/calendar.h"

/* Reads a zone such as "Europe/Zurich", from 1970 to the year 2199. "UTC" needs no file. Fails with
 * ERROR_INVALID_ARGUMENT if the host has no such zone, or if its file is damaged. */
bool zone_file_read(const char *name, Zone *zone, Error *error);

/* The offset in the process's own zone, which the C library reads under a lock. */
int64_t zone_local_offset(int64_t time);
