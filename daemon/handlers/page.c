#include "daemon/handlers/handlers.h"

bool handle_get_page_link(Call *call)
{
    return FAIL(call->error, ERROR_UNIMPLEMENTED, "this is not built yet");
}
