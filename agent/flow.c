#include "agent/flow.h"

#include <errno.h>
#include <sys/socket.h>

static bool must_wait(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

bool flow_wants_to_read(const struct flow *flow)
{
    return !flow->ended && flow->start == flow->end;
}

bool flow_wants_to_write(const struct flow *flow)
{
    return !flow->ended && flow->start < flow->end;
}

void flow_advance(struct flow *flow, const struct lease *lease)
{
    if (flow_wants_to_read(flow)) {
        const ssize_t count = recv(flow->from, flow->bytes, sizeof flow->bytes, MSG_DONTWAIT);
        flow->ended = count <= 0 && !must_wait(count);
        flow->start = 0;
        flow->end = count > 0 ? (size_t)count : 0;
    }
    if (!flow_wants_to_write(flow) || !lease_holds(lease))
        return;
    const ssize_t count = send(flow->to, flow->bytes + flow->start, flow->end - flow->start,
                               MSG_DONTWAIT | MSG_NOSIGNAL);
    flow->ended = count < 0 && !must_wait(count);
    if (count > 0) {
        flow->start += (size_t)count;
        flow->total += count;
    }
}
