/* The numbered SQL files of this folder, compiled in. A database at version N has had the first N
 * applied. */
#pragma once

extern const char *const schema_migrations[];
extern const int schema_version;
