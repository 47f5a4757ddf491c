/* The charts' scripts and styles, which the status page and the HTML reports share. charts.js
 * describes them. The page serves them as modules. A report joins the scripts into one, without
 * their imports: so an import takes one line, no two files declare the same name at their top
 * level, and none uses another's names while it loads. */
#pragma once

#include "lib/common/file.h"

extern const EmbeddedFile chart_files[];
