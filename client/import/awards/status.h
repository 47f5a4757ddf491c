/* Whether a row of a sheet is an award that was granted, by the words in its cells. */
#pragma once

#include "client/import/awards/header.h"

/* Whether the cell is a word such as "Active", "Denied" or "yes". */
bool status_is_known(const char *cell);

/* Sets `*refusal` to the position of a status that leaves the row out, or to SIZE_MAX. Fails if a
 * status is unclear, or if a column that is not read changes the row's meaning. */
bool status_read(const Header *header, const SheetRow *row, size_t *refusal, Error *error);
