#include "client/libfairshare/link.h"

#include <errno.h>
#include <fairshare/v1/frame.pb-c.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "proto/codec/frame.h"

enum {
    READ_SIZE = 1 << 16,
    WRITE_PARTS_MAX = 256,
    RESPONSE_SIZE_MAX = 1 << 30,
    RETRY_DELAY_MIN_MS = 5,
    RETRY_DELAY_MAX_MS = 500,
};

#define CODE_UNAVAILABLE FAIRSHARE__V1__CODE__CODE_UNAVAILABLE
#define CODE_INTERNAL FAIRSHARE__V1__CODE__CODE_INTERNAL

int64_t link_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void note_progress(Link *link)
{
    link->progress_ms = link_now_ms();
    link->was_lost_since_progress = false;
}

static void back_off(Link *link, int cause)
{
    link->last_errno = cause;
    link->next_attempt_ms = link_now_ms() + link->retry_delay_ms;
    int doubled = 2 * link->retry_delay_ms + RETRY_DELAY_MIN_MS;
    link->retry_delay_ms = doubled < RETRY_DELAY_MAX_MS ? doubled : RETRY_DELAY_MAX_MS;
}

static void try_to_connect(Link *link)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(link->socket_path);
    /* An empty path would be an abstract address, which any user could be listening on. */
    if (length == 0 || length >= sizeof(address.sun_path)) {
        back_off(link, length == 0 ? ENOENT : ENAMETOOLONG);
        return;
    }
    memcpy(address.sun_path, link->socket_path, length);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor >= 0 && connect(descriptor, (struct sockaddr *)&address, sizeof(address)) == 0) {
        link->socket = descriptor;
        link->connect_count++;
        return;
    }
    back_off(link, errno);
    if (descriptor >= 0) {
        close(descriptor);
    }
}

/* The first loss restarts the timeout. Further ones do not, or a daemon that dies on each request
 * would be waited for without end. */
static void disconnect(Link *link, int cause)
{
    if (link->socket >= 0) {
        close(link->socket);
    }
    link->socket = -1;
    link->input_size = 0;
    link->exchanges.unsent = link->exchanges.open;
    link->exchanges.unsent_offset = 0;
    back_off(link, cause);
    if (!link->was_lost_since_progress) {
        link->progress_ms = link_now_ms();
        link->was_lost_since_progress = true;
    }
}

/* Takes over `failure`. Watches that are under way outlive it unless `with_watches`. */
static void give_up(Link *link, Result failure, bool with_watches)
{
    for (Exchange *next = link->exchanges.open; next != NULL;) {
        Exchange *exchange = next;
        next = exchange->next;
        if (with_watches || !exchange->has_had_reply) {
            exchanges_settle(&link->exchanges, exchange, result_copy_failure(&failure), false);
        }
    }
    result_free(&failure);
    disconnect(link, ECONNRESET);
}

static const char *remedy_for(int cause)
{
    switch (cause) {
    case EACCES:
        return "ask for access to the socket and its directory";
    case ENAMETOOLONG:
        return "a socket's path has at most 107 bytes";
    default:
        return "check the path, and that it runs";
    }
}

static Result unreachable(const Link *link)
{
    if (link->socket_path[0] == '\0') {
        return result_failure(FAIRSHARE_UNREACHABLE, CODE_UNAVAILABLE,
                              "the path of fairshared's socket is empty; give one, or unset "
                              "FAIRSHARED_SOCKET");
    }
    return result_failure(FAIRSHARE_UNREACHABLE, CODE_UNAVAILABLE,
                          "cannot reach fairshared at %s: %s; %s", link->socket_path,
                          strerror(link->last_errno), remedy_for(link->last_errno));
}

bool link_prepare(Link *link, Result *failure)
{
    if (link->exchanges.awaited_count == 0) {
        note_progress(link);
    }
    if (link->socket < 0 && (link->connect_count == 0 || link_now_ms() >= link->next_attempt_ms)) {
        try_to_connect(link);
    }
    /* EAGAIN is a daemon that is there, with a full backlog. */
    if (link->connect_count == 0 && link->last_errno != EAGAIN) {
        *failure = unreachable(link);
        return false;
    }
    return true;
}

static void mark_written(Exchanges *exchanges, size_t size)
{
    exchanges->unsent_offset += size;
    while (exchanges->unsent != NULL && exchanges->unsent_offset >= exchanges->unsent->frame_size) {
        exchanges->unsent_offset -= exchanges->unsent->frame_size;
        exchanges->unsent = exchanges->unsent->next;
    }
}

/* A failed write is left for the reader to find, which first takes the replies that did come. */
void link_write(Link *link)
{
    Exchanges *exchanges = &link->exchanges;
    while (link->socket >= 0 && !link->is_full && exchanges->unsent != NULL) {
        struct iovec parts[WRITE_PARTS_MAX];
        struct msghdr message = {.msg_iov = parts};
        size_t offset = exchanges->unsent_offset;
        for (Exchange *at = exchanges->unsent; at != NULL && message.msg_iovlen < WRITE_PARTS_MAX;
             at = at->next) {
            parts[message.msg_iovlen++] =
                (struct iovec){at->frame + offset, at->frame_size - offset};
            offset = 0;
        }
        ssize_t written = sendmsg(link->socket, &message, MSG_NOSIGNAL);
        if (written <= 0) {
            link->is_full = true;
            return;
        }
        mark_written(exchanges, (size_t)written);
    }
}

static Result unreadable(const Link *link)
{
    return result_failure(FAIRSHARE_FAILED, CODE_INTERNAL,
                          "cannot read the answer from %s; check that it is fairshared's socket",
                          link->socket_path);
}

static Result result_of(const Link *link, const Fairshare__V1__Response *envelope,
                        const Exchange *exchange)
{
    if (envelope->error != NULL) {
        return result_failure(FAIRSHARE_REFUSED, envelope->error->code, "%s",
                              envelope->error->message);
    }
    ProtobufCMessage *response = NULL;
    if (exchange != NULL) {
        response = protobuf_c_message_unpack(exchange->response_type, NULL, envelope->body.len,
                                             envelope->body.data);
    }
    return response != NULL ? (Result){.response = response} : unreadable(link);
}

static void take_response(Link *link, const uint8_t *bytes, size_t size)
{
    Fairshare__V1__Response *envelope = fairshare__v1__response__unpack(NULL, size, bytes);
    if (envelope == NULL) {
        give_up(link, unreadable(link), true);
        return;
    }
    Exchange *exchange = exchanges_find_open(&link->exchanges, envelope->id);
    Result result = result_of(link, envelope, exchange);
    if (exchange != NULL) {
        exchanges_settle(&link->exchanges, exchange, result, envelope->more);
        link->retry_delay_ms = 0;
    } else {
        give_up(link, result, true);
    }
    fairshare__v1__response__free_unpacked(envelope, NULL);
}

static void take_responses(Link *link)
{
    size_t used = 0;
    while (link->socket >= 0 && link->input_size - used >= FRAME_HEADER_SIZE) {
        size_t size = frame_message_size(link->input + used);
        if (size > RESPONSE_SIZE_MAX) {
            give_up(link, unreadable(link), true);
        } else if (link->input_size - used - FRAME_HEADER_SIZE >= size) {
            take_response(link, link->input + used + FRAME_HEADER_SIZE, size);
            used += FRAME_HEADER_SIZE + size;
        } else {
            break;
        }
    }
    if (link->socket >= 0 && used > 0) {
        link->input_size -= used;
        memmove(link->input, link->input + used, link->input_size);
    }
}

static bool make_room_to_read(Link *link)
{
    if (link->input_capacity - link->input_size >= READ_SIZE) {
        return true;
    }
    size_t capacity = 2 * link->input_size + READ_SIZE;
    uint8_t *input = realloc(link->input, capacity);
    if (input == NULL) {
        give_up(link, (Result){.status = FAIRSHARE_FAILED, .code = CODE_INTERNAL}, true);
        return false;
    }
    link->input = input;
    link->input_capacity = capacity;
    return true;
}

static void read_all(Link *link)
{
    while (link->socket >= 0 && make_room_to_read(link)) {
        size_t room = link->input_capacity - link->input_size;
        ssize_t size = recv(link->socket, link->input + link->input_size, room, 0);
        if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
            disconnect(link, size == 0 ? ECONNRESET : errno);
        }
        if (size <= 0) {
            return;
        }
        note_progress(link);
        link->input_size += (size_t)size;
        take_responses(link);
    }
}

static int64_t timeout_deadline_ms(const Link *link)
{
    bool is_waiting = link->exchanges.awaited_count > 0 && link->timeout_ms >= 0;
    return is_waiting ? link->progress_ms + link->timeout_ms : DEADLINE_NEVER;
}

static bool wants_to_connect(const Link *link)
{
    return link->socket < 0 && link->exchanges.open != NULL;
}

void link_pump(Link *link)
{
    if (wants_to_connect(link) && link_now_ms() >= link->next_attempt_ms) {
        try_to_connect(link);
    }
    link->is_full = false;
    link_write(link);
    read_all(link);
    if (link_now_ms() < timeout_deadline_ms(link)) {
        return;
    }
    if (link->socket < 0) {
        give_up(link, unreachable(link), false);
        return;
    }
    give_up(link,
            result_failure(FAIRSHARE_TIMEOUT, CODE_UNAVAILABLE,
                           "fairshared at %s did not answer within %g s; check its log",
                           link->socket_path, link->timeout_ms / 1000.0),
            false);
}

int64_t link_deadline_ms(const Link *link)
{
    int64_t deadline = timeout_deadline_ms(link);
    bool connects_first = wants_to_connect(link) && link->next_attempt_ms < deadline;
    return connects_first ? link->next_attempt_ms : deadline;
}

void link_free(Link *link)
{
    if (link->socket >= 0) {
        close(link->socket);
    }
    exchanges_free(&link->exchanges);
    free(link->input);
    free(link->socket_path);
}
