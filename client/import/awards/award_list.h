/* The awards that a file has given so far, to hold each further one against them.
 *
 * A project has one award in a year. Its amount may be repeated in a row for each of its members.
 * Any other repeat may be a second award, which must not be lost. */
#pragma once

#include <fairshare/v1/ledger.pb-c.h>

#include "client/import/awards/header.h"
#include "lib/site/entity.h"

/* Empty when zeroed. It borrows the rows. */
typedef struct {
    Registry projects;
    const SheetRow *first_row;
} AwardList;

/* For an award with an amount. Fails, naming the earlier row, if it may be the project's second, or
 * if it is for another resource than the first. */
bool award_list_add(AwardList *list, const Header *header, const SheetRow *row,
                    const Fairshare__V1__AwardRow *award, Error *error);

void award_list_free(AwardList *list);
