/* The client's config file, as deploy/client.conf describes it. */
#pragma once

#include "client/libfairshare/options.h"

/* Reads into `options`, which must be empty. Free them either way. */
bool client_options_file_read(const char *path, bool must_exist, ClientOptions *options,
                              Error *error);
