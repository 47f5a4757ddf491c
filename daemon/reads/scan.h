/* Slow reads of the engine. The handler runs in a forked child, and the loop sends its response.
 *
 * Such a handler must touch only the engine, never the database. If too many children are running,
 * the call is postponed. The first three functions return false, with call->error set, to refuse
 * the call. `part` is passed on to the handler. */
#pragma once

#include "daemon/os/tasks.h"
#include "daemon/rpc/call.h"

/* Runs the handler of a read where the method's kind says: on the loop, or in a child. */
bool scan_run_method(Tasks *tasks, Call *call, const Method *method);

/* For a read whose cost grows with the site. On a small site the handler runs on the loop. */
bool scan_answer(Tasks *tasks, Call *call, Handler *handler, void *part);

/* Always uses a child, so the handler may try things out on its copy of the engine. */
bool scan_answer_on_copy(Tasks *tasks, Call *call, Handler *handler, void *part);

/* Whether the caller may start a child now. If not, this postpones the call. */
bool scan_find_room(const Tasks *tasks, Call *call);
