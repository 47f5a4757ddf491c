/* Tells a test site of a direct job, in the texts that a user would write. */
#pragma once

#include "tests/unit/properties/direct_llv.h"
#include "tests/unit/support/jobs.h"

/* A job with a cap goes in the class "capped". */
void direct_submit(TestSite *site, const char *id, const DirectJob *job);
