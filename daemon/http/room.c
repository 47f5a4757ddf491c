#include "daemon/http/room.h"

enum {
    ROOM_SIZE = 128 << 20
};

typedef struct {
    const char *holder;
    size_t size;
} Holding;

static size_t held_size(const Client *client)
{
    if (!client->share.has_response) {
        return client->share.body_size;
    }
    return evbuffer_get_length(client->response.body) +
           evbuffer_get_length(bufferevent_get_output(client->stream));
}

static size_t total_held_size(const Clients *clients)
{
    size_t total = 0;
    for (const Client *at = clients->all; at != NULL; at = at->next) {
        total += held_size(at);
    }
    return total;
}

static int compare_holders(const void *left, const void *right)
{
    return strcmp(((const Holding *)left)->holder, ((const Holding *)right)->holder);
}

/* On a tie it is the newcomer's, so that nobody gives way to an equal. */
static const char *find_largest_holder(const Client *newcomer)
{
    const Clients *clients = newcomer->owner;
    Holding *holdings = memory_new((size_t)clients->open_count, sizeof(*holdings));
    size_t count = 0;
    for (const Client *at = clients->all; at != NULL; at = at->next) {
        holdings[count++] = (Holding){at->share.holder, held_size(at)};
    }
    qsort(holdings, count, sizeof(*holdings), compare_holders);
    Holding largest = {newcomer->share.holder, 0};
    for (size_t i = 0; i < count; i++) {
        Holding *sum = &holdings[i];
        if (i > 0 && compare_holders(sum, sum - 1) == 0) {
            sum->size += holdings[i - 1].size;
        }
        if (sum->size > largest.size ||
            (sum->size == largest.size && strcmp(sum->holder, newcomer->share.holder) == 0)) {
            largest = *sum;
        }
    }
    free(holdings);
    return largest.holder;
}

/* The largest holder's connection that has kept the daemon waiting longest, or NULL. */
static Client *find_one_to_give_way(const Client *newcomer)
{
    const char *holder = find_largest_holder(newcomer);
    for (Client *at = newcomer->owner->all; at != NULL; at = at->next) {
        bool is_awaited = at->phase == PHASE_READING || at->phase == PHASE_WRITING;
        if (at != newcomer && is_awaited && held_size(at) > 0 &&
            strcmp(at->share.holder, holder) == 0) {
            return at;
        }
    }
    return NULL;
}

static bool refuse_body(Client *client)
{
    return response_refuse(&client->response, HTTP_STATUS_TOO_MANY_REQUESTS,
                           ERROR_RESOURCE_EXHAUSTED,
                           "the 128 MiB for large bodies and unread replies are in use, so the "
                           "request was not carried out; try again, with fewer at a time");
}

/* The newcomer's share already has what it asks for. */
static bool make_room(const Client *newcomer)
{
    if (held_size(newcomer) > ROOM_SIZE) {
        return false;
    }
    while (total_held_size(newcomer->owner) > ROOM_SIZE) {
        Client *other = find_one_to_give_way(newcomer);
        if (other == NULL) {
            return false;
        }
        if (other->phase == PHASE_READING) {
            refuse_body(other);
            client_refuse(other);
        } else {
            client_drop(other);
        }
    }
    return true;
}

bool room_take_for_body(Client *client)
{
    bool has_grown = client->request.body_size > client->share.body_size;
    client->share.body_size = client->request.body_size;
    return !has_grown || make_room(client) || refuse_body(client);
}

bool room_take_for_response(Client *client)
{
    client->share.has_response = true;
    if (make_room(client)) {
        return true;
    }
    client->share.has_response = false;
    evbuffer_drain(client->response.body, evbuffer_get_length(client->response.body));
    return response_refuse(&client->response, HTTP_STATUS_TOO_MANY_REQUESTS,
                           ERROR_RESOURCE_EXHAUSTED,
                           "the request was carried out, but its reply does not fit in the 128 MiB "
                           "for large bodies and unread replies; ask for less, or try again, with "
                           "the same Idempotency-Key for a change");
}
