#include "client/libfairshare/exchange.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "proto/codec/frame.h"

Exchange *exchanges_add(Exchanges *exchanges, uint64_t id, const ProtobufCMessage *envelope,
                        const ProtobufCMessageDescriptor *response_type)
{
    size_t size = frame_size(envelope);
    Exchange *exchange = malloc(sizeof(*exchange) + size);
    if (exchange == NULL) {
        return NULL;
    }
    *exchange =
        (Exchange){.id = id, .response_type = response_type, .is_open = true, .frame_size = size};
    frame_pack(envelope, exchange->frame);
    DL_APPEND(exchanges->open, exchange);
    exchanges->awaited_count++;
    if (exchanges->unsent == NULL) {
        exchanges->unsent = exchange;
    }
    return exchange;
}

/* Replies come in order, so only watches stand before the one that is sought. */
Exchange *exchanges_find_open(const Exchanges *exchanges, uint64_t id)
{
    Exchange *exchange = exchanges->open;
    while (exchange != exchanges->unsent && exchange->id != id) {
        exchange = exchange->next;
    }
    return exchange != exchanges->unsent ? exchange : NULL;
}

void exchanges_settle(Exchanges *exchanges, Exchange *exchange, Result result, bool more)
{
    exchanges->awaited_count -= !exchange->has_had_reply;
    exchange->has_had_reply = true;
    result_free(&exchange->result);
    exchange->result = result;
    if (exchange->is_ready) {
        DL_DELETE2(exchanges->ready, exchange, ready_prev, ready_next);
    }
    DL_APPEND2(exchanges->ready, exchange, ready_prev, ready_next);
    exchange->is_ready = true;
    if (more) {
        return;
    }
    if (exchanges->unsent == exchange) {
        exchanges->unsent = exchange->next;
        exchanges->unsent_offset = 0;
    }
    DL_DELETE(exchanges->open, exchange);
    exchange->is_open = false;
}

Result exchanges_take(Exchanges *exchanges, Exchange *exchange)
{
    Result result = exchange->result;
    exchange->result = (Result){0};
    exchange->is_ready = false;
    DL_DELETE2(exchanges->ready, exchange, ready_prev, ready_next);
    if (!exchange->is_open) {
        free(exchange);
    }
    return result;
}

void exchanges_free(Exchanges *exchanges)
{
    for (Exchange *next = exchanges->ready; next != NULL;) {
        Exchange *exchange = next;
        next = exchange->ready_next;
        result_free(&exchange->result);
        if (!exchange->is_open) {
            free(exchange);
        }
    }
    for (Exchange *next = exchanges->open; next != NULL;) {
        Exchange *exchange = next;
        next = exchange->next;
        free(exchange);
    }
}

Result result_failure(FairshareStatus status, Fairshare__V1__Code code, const char *format, ...)
{
    Result result = {.status = status, .code = code};
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&result.message, format, arguments) < 0) {
        result.message = NULL;
    }
    va_end(arguments);
    return result;
}

Result result_of_error(const Error *error)
{
    FairshareStatus status = FAIRSHARE_FAILED;
    if (error->code == ERROR_UNAVAILABLE) {
        status = FAIRSHARE_UNREACHABLE;
    } else if (error->code == ERROR_UNAUTHENTICATED) {
        status = FAIRSHARE_REFUSED;
    }
    return result_failure(status, (Fairshare__V1__Code)error->code, "%s", error->message);
}

Result result_copy_failure(const Result *failure)
{
    Result copy = *failure;
    copy.message = failure->message != NULL ? strdup(failure->message) : NULL;
    copy.staleness = NULL;
    copy.warning = NULL;
    return copy;
}

void result_free(Result *result)
{
    fairshare_free(result->response);
    free(result->message);
    free(result->staleness);
    free(result->warning);
    *result = (Result){0};
}
