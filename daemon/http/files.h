/* The status page's files. They hold no data, and so are served to anybody. */
#pragma once

#include "daemon/http/response.h"
#include "lib/common/file.h"

/* NULL if there is none. */
const EmbeddedFile *file_find(const char *path);

void file_show(const EmbeddedFile *file, HttpResponse *response);
