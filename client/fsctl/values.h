/* Turns one argument into JSON, according to its kind. */
#pragma once

#include "client/fsctl/command.h"

/* Sets the value at the parameter's path, or for a list adds to it. `text` is NULL for a flag. */
bool value_store(Arguments *arguments, const Parameter *parameter, const char *text, Error *error);

/* The value at a path, or NULL. */
const json_t *value_find(const Arguments *arguments, const Parameter *parameter);
