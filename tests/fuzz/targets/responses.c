/* libfairshare's reading of responses. The client calls every method once, with ids from 1, and the
 * input is all that the other end says. */
#include <fairshare.h>
#include <fairshare/v1/frame.pb-c.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/fuzz/support/frames.h"
#include "tests/fuzz/support/invention.h"
#include "tests/fuzz/support/require.h"
#include "tests/fuzz/support/target.h"

#define SERVICE (&fairshare__v1__service__descriptor)

/* What the client should make of the input, for one request. */
typedef struct {
    const Fairshare__V1__Response *latest; /* NULL if it gets no answer, or the link fails */
    bool is_over;
    bool is_received;
} Expected;

/* The first frame that answers no open request fails them all. */
static void expect(Expected *expected, const Frames *frames)
{
    for (size_t i = 0; i < frames->envelopes.count; i++) {
        const Fairshare__V1__Response *response = frames->envelopes.items[i];
        if (response->id == 0 || response->id > SERVICE->n_methods ||
            expected[response->id - 1].is_over) {
            return;
        }
        expected[response->id - 1] = (Expected){.latest = response, .is_over = !response->more};
    }
}

static void check_reply(Arena *arena, const Fairshare *client, FairshareStatus status,
                        const FairshareReply *reply, Expected *expected)
{
    const ProtobufCMessageDescriptor *type = SERVICE->methods[reply->id - 1].output;
    const Fairshare__V1__Response *sent = expected->latest;
    REQUIRE(!expected->is_received);
    expected->is_received = !reply->more;
    REQUIRE((status == FAIRSHARE_OK) == (reply->response != NULL));
    if (status == FAIRSHARE_OK) {
        REQUIRE(sent != NULL && sent->error == NULL && reply->response->descriptor == type);
        REQUIRE(protobuf_c_message_check(reply->response));
    } else if (status != FAIRSHARE_REFUSED) {
        require_message(fairshare_error_message(client));
    }
    if (expected->is_over && sent->error != NULL) {
        REQUIRE(status == FAIRSHARE_REFUSED && fairshare_error_code(client) == sent->error->code);
        REQUIRE(strcmp(fairshare_error_message(client), sent->error->message) == 0);
    } else if (expected->is_over) {
        bool is_readable = arena_unpack(arena, type, sent->body) != NULL;
        REQUIRE(status == (is_readable ? FAIRSHARE_OK : FAIRSHARE_FAILED));
    }
}

static void receive_all(Arena *arena, Fairshare *client, const Input *input)
{
    Frames frames =
        frames_read(arena, &fairshare__v1__response__descriptor, input->bytes, input->size);
    Expected *expected = arena_new(arena, SERVICE->n_methods, sizeof(*expected));
    expect(expected, &frames);
    ARRAY_FREE(frames.envelopes);

    /* So that what the input leaves unanswered fails at once. */
    fairshare_set_timeout(client, 0);
    FairshareReply reply;
    FairshareStatus status = FAIRSHARE_OK;
    while ((status = fairshare_receive(client, 0, &reply)) != FAIRSHARE_AGAIN) {
        REQUIRE(reply.id >= 1 && reply.id <= SERVICE->n_methods);
        check_reply(arena, client, status, &reply, &expected[reply.id - 1]);
        fairshare_free(reply.response);
    }
    for (size_t i = 0; i < SERVICE->n_methods; i++) {
        REQUIRE(expected[i].is_received || (expected[i].latest != NULL && !expected[i].is_over));
    }
}

static void test(const Input *input)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", input->folder);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0);
    REQUIRE(listen(listener, 1) == 0);

    Arena arena = {0};
    Fairshare *client = fairshare_open(address.sun_path);
    fairshare_set_option(client, FAIRSHARE_TOKEN, "");
    for (size_t i = 0; i < SERVICE->n_methods; i++) {
        const ProtobufCMessage *request = arena_message(&arena, SERVICE->methods[i].input);
        uint64_t id = 0;
        REQUIRE(fairshare_send(client, request, &id) == FAIRSHARE_OK && id == i + 1);
    }
    int server = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    REQUIRE(write(server, input->bytes, input->size) == (ssize_t)input->size);
    receive_all(&arena, client, input);

    fairshare_close(client);
    arena_free(&arena);
    close(server);
    close(listener);
    unlink(address.sun_path);
}

static size_t mutate(uint8_t *bytes, size_t size, size_t size_max, Random *random)
{
    Arena arena = {0};
    Frames frames = frames_read(&arena, &fairshare__v1__response__descriptor, bytes, size);
    size_t method = random_index(random, SERVICE->n_methods);
    Fairshare__V1__Response *response = ARENA_MESSAGE(&arena, response);
    response->id = method + 1;
    response->more = random_one_in(random, 4);
    response->body =
        arena_pack(&arena, invent_message(&arena, SERVICE->methods[method].output, random));
    if (random_one_in(random, 4)) {
        response->error = invent_message(&arena, &fairshare__v1__error__descriptor, random);
    }
    size_t position = random_index(random, frames.envelopes.count + 1);
    ARRAY_INSERT(frames.envelopes, position, response);
    size = frames_write(&frames, bytes, size_max);
    ARRAY_FREE(frames.envelopes);
    arena_free(&arena);
    return size;
}

const Target responses_target = {
    .name = "responses", .test = test, .mutate = mutate, .short_runs = 200};
