/* The HTML report of a statement. */
#pragma once

#include "client/views/statement_parts.h"
#include "lib/common/error.h"

bool statement_report_write(const char *path, const Statement *statement, Error *error);
