#include "daemon/methods/handlers.h"

bool handle_set_clock(Call *call, Clock *clock)
{
    const Fairshare__V1__SetClockRequest *request = call->request;
    Fairshare__V1__SetClockResponse *response = call->response;

    if (!clock->is_manual) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "this daemon follows the system's clock; start it with --manual-clock");
    }
    bool advances = request->change_case == FAIRSHARE__V1__SET_CLOCK_REQUEST__CHANGE_ADVANCE;
    int64_t time =
        advances ? amount_add(engine_now(call->engine), request->advance) : request->time;
    if (request->change_case == 0 || (advances && request->advance < 0) || time < 0 ||
        time > TIME_MAX) {
        return FAIL(call->error, ERROR_INVALID_ARGUMENT,
                    "give a time from 1970 to 9999, or seconds to advance by within that");
    }
    clock->manual_time = time;
    engine_advance(call->engine, time);
    response->clock = time;
    response->time = engine_now(call->engine);
    return true;
}

bool handle_confirm_clock(Call *call, ClockWatch *watch)
{
    return clock_watch_confirm(watch, call->error);
}
