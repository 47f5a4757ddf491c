/* The charts' scripts and styles, which the status page and the HTML reports share. */
#pragma once

#include "lib/base/embedded_file.h"

extern const EmbeddedFile chart_files[];
