/* The state of an engine as text, to show that something left it alone. */
#pragma once

#include "lib/engine/commands/engine.h"

/* The caller frees the text. */
char *snapshot_take(const Engine *engine);
