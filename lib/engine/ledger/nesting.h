/* An award covers all usage beneath its project, so in one year no two may be on one path. */
#pragma once

#include "lib/engine/model/site.h"

/* Whether the project may have an award for the year. */
bool nesting_check_award(const Account *account, int64_t year, Error *error);

/* The same for a project that is yet to be added beneath `parent`. */
bool nesting_check_above(const char *project, const ShareNode *parent, const Domain *domain,
                         int64_t year, Error *error);

/* Whether the project may go beneath `parent`, given the awards of this year and those to come. */
bool nesting_check_parent(const Site *site, const ShareNode *project, const ShareNode *parent,
                          Error *error);

/* The same for just these two projects, whatever is above and beneath them now. */
bool nesting_check_pair(const Site *site, const ShareNode *upper, const ShareNode *lower,
                        Error *error);

/* Always false. */
bool nesting_refuse(const char *upper, const char *lower, int64_t year, Error *error);
