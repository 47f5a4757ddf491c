#include "daemon/net/reply.h"

#include <stdlib.h>

#include "lib/common/memory.h"
#include "proto/codec/frame.h"

size_t frame_append(struct evbuffer *buffer, const ProtobufCMessage *message)
{
    size_t size = frame_size(message);
    struct evbuffer_iovec space;
    if (evbuffer_reserve_space(buffer, (ev_ssize_t)size, &space, 1) != 1) {
        memory_exhausted();
    }
    frame_pack(message, space.iov_base);
    space.iov_len = size;
    evbuffer_commit_space(buffer, &space, 1);
    return size;
}

size_t reply_append(const Connections *connections, struct evbuffer *buffer, uint64_t request_id,
                    const Reply *reply)
{
    Fairshare__V1__Error error = FAIRSHARE__V1__ERROR__INIT;
    Fairshare__V1__Response response = FAIRSHARE__V1__RESPONSE__INIT;
    response.id = request_id;
    if (connections != NULL) {
        ReplyNotices notices = connections_notices(connections);
        response.not_leading = (Fairshare__V1__NotLeading *)notices.not_leading;
        response.warning = (char *)notices.warning;
    }
    if (reply->error != NULL) {
        error.code = (Fairshare__V1__Code)reply->error->code;
        error.message = (char *)reply->error->message;
        response.error = &error;
    } else {
        response.body = reply->body;
        response.more = reply->more;
    }
    return frame_append(buffer, &response.base);
}

void reply_send(const Connections *connections, ReplyAddress address, const Reply *reply)
{
    address.counts->by_code[reply_code(reply)] += !reply->more;
    struct evbuffer *output = connection_output(connections, address.connection_id);
    if (output != NULL) {
        reply_append(connections, output, address.request_id, reply);
    }
}
