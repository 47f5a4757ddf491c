/* The metrics that only a member of a group has. */
#pragma once

#include "daemon/metrics/exposition.h"
#include "daemon/standby/group.h"

void group_expose(const Group *group, Exposition *out);
