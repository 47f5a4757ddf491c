/* The file of a report. It appears whole or not at all, and takes the place only of an HTML page or
 * an empty file: so never of a trace, a config file or a database. */
#pragma once

#include "client/html/html.h"
#include "lib/common/error.h"

/* Whether it could be written, for use before a long run. It changes nothing. */
bool report_file_check(const char *path, Error *error);

/* Ends the page, and frees it even if this fails. */
bool report_file_write(const char *path, Html *html, Error *error);
