/* The source of the status page. */
#pragma once

#include "lib/base/embedded_file.h"

extern const EmbeddedFile page_files[];
