/* The source of the status page. */
#pragma once

#include "lib/common/file.h"

extern const EmbeddedFile page_files[];
