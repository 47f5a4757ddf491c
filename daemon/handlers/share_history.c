#include "daemon/handlers/handlers.h"

bool handle_get_share_history(Call *call)
{
    return FAIL(call->error, ERROR_UNIMPLEMENTED, "this is not built yet");
}
