#include "daemon/daemon.h"
#include "daemon/handlers/handlers.h"
#include "daemon/verify/verify.h"

bool handle_verify_database(Call *call)
{
    reporter_answer_at_length(call->daemon->reporter, call, verify_prepare, verify_database);
    return true;
}
