/* Records the queues and addresses that a provider refuses to make without asking the kernel, and
 * keeps the sizes that the program asked for, which a provider may overwrite.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>

#include "next.h"
#include "watch.h"

/* The wrapped call that this thread is in. A copy, since a thread may be cancelled or jump out. */
static THREAD_LOCAL struct attempt {
    struct record_asked asked; /* its verb is 0 outside such a call */
    const void *address;       /* of create_ah */
    int error_before;
    bool kernel_failed;
} current;

const struct record_asked *refusals_note_system_call(uint32_t creates, int error)
{
    /* With these two libibverbs only learns that it must use the older form of a call. */
    current.kernel_failed |= error && error != EPROTONOSUPPORT && error != ENOTTY;
    return creates && creates == current.asked.verb ? &current.asked : NULL;
}

/* Returns the call that this one is nested in: a provider may make one queue to serve another. */
static struct attempt begin(struct record_asked asked)
{
    struct attempt outer = current;

    current = (struct attempt){.asked = asked, .error_before = errno};
    return outer;
}

/* Some providers refuse without setting errno, which then still tells of an earlier call. One that
 * has not changed is believed only if it is one that providers do refuse with. */
static bool is_stale(int error, int before)
{
    return error == before && error != EINVAL && error != ENOMEM && error != EOPNOTSUPP;
}

static void *end(struct attempt outer, const struct lib_context *context, void *made)
{
    struct attempt ended = current;
    int error = errno;
    struct entry entry;

    current = outer;
    current.kernel_failed |= ended.kernel_failed;
    if (made || ended.kernel_failed || outer.asked.verb)
        return made;
    if (watch_open_entry(&entry, RECORD_REFUSED_CALL, context,
                         entry_room(sizeof ended.asked) + entry_room(LIB_AH_ATTR_SIZE))) {
        entry_add(&entry, RECORD_ASKED, &ended.asked, sizeof ended.asked);
        if (ended.address)
            entry_copy(&entry, RECORD_ADDRESS, 0, (uintptr_t)ended.address, LIB_AH_ATTR_SIZE,
                       SIZE_MAX);
        watch_close_entry(&entry, -1, is_stale(error, ended.error_before) ? 0 : error, true);
    }
    errno = error;
    return NULL;
}

/* The provider may refuse the call before it follows a pointer that is wrong. */
static uint32_t handle_at(const void *object, size_t offset)
{
    uint32_t handle;
    struct peek peek;
    int error = errno;

    peek_start(&peek);
    if (!object || !peek_guess(&peek, &handle, (uintptr_t)object + offset, sizeof handle))
        handle = RECORD_NO_NUMBER;
    errno = error;
    return handle;
}

static struct record_asked asked_of_qp(const struct lib_pd *pd, const struct lib_qp_init_attr *attr)
{
    return (struct record_asked){
        .verb = RECORD_CREATE_QP,
        .pd_handle = handle_at(pd, offsetof(struct lib_pd, handle)),
        .qp_type = attr->qp_type,
        .max_send_wr = attr->max_send_wr,
        .max_recv_wr = attr->max_recv_wr,
        .max_send_sge = attr->max_send_sge,
        .max_recv_sge = attr->max_recv_sge,
        .max_inline_data = attr->max_inline_data,
        .srq_handle = handle_at(attr->srq, offsetof(struct lib_srq, handle)),
    };
}

static struct record_asked asked_of_srq(const struct lib_pd *pd,
                                        const struct lib_srq_init_attr *attr)
{
    return (struct record_asked){.verb = RECORD_CREATE_SRQ,
                                 .pd_handle = handle_at(pd, offsetof(struct lib_pd, handle)),
                                 .max_recv_wr = attr->max_wr,
                                 .max_recv_sge = attr->max_sge,
                                 .srq_handle = RECORD_NO_NUMBER};
}

static struct record_asked asked_of_cq(uint32_t cqe, uint32_t comp_vector)
{
    return (struct record_asked){.verb = RECORD_CREATE_CQ,
                                 .pd_handle = RECORD_NO_NUMBER,
                                 .srq_handle = RECORD_NO_NUMBER,
                                 .cqe = cqe,
                                 .comp_vector = comp_vector};
}

/* clang-format off */
DEFINE_WRAPPER(void *, create_qp, (struct lib_pd *pd, struct lib_qp_init_attr *attr), pd, attr)
{
    struct attempt outer = begin(asked_of_qp(pd, attr));

    return end(outer, pd->context, CALL(create_qp)(pd, attr));
}

DEFINE_WRAPPER(void *, create_qp_ex,
    (struct lib_context *context, struct lib_qp_init_attr *attr), context, attr)
{
    struct attempt outer = begin(asked_of_qp(attr->comp_mask & LIB_QP_HAS_PD ? attr->pd : NULL, attr));

    return end(outer, context, CALL(create_qp_ex)(context, attr));
}

DEFINE_WRAPPER(void *, create_srq, (struct lib_pd *pd, struct lib_srq_init_attr *attr), pd, attr)
{
    struct attempt outer = begin(asked_of_srq(pd, attr));

    return end(outer, pd->context, CALL(create_srq)(pd, attr));
}

DEFINE_WRAPPER(void *, create_srq_ex,
    (struct lib_context *context, struct lib_srq_init_attr *attr), context, attr)
{
    struct attempt outer = begin(asked_of_srq(attr->comp_mask & LIB_SRQ_HAS_PD ? attr->pd : NULL, attr));

    return end(outer, context, CALL(create_srq_ex)(context, attr));
}

DEFINE_WRAPPER(void *, create_cq,
    (struct lib_context *context, int cqe, void *channel, int vector), context, cqe, channel, vector)
{
    struct attempt outer = begin(asked_of_cq((uint32_t)cqe, (uint32_t)vector));

    return end(outer, context, CALL(create_cq)(context, cqe, channel, vector));
}

DEFINE_WRAPPER(void *, create_cq_ex,
    (struct lib_context *context, struct lib_cq_init_attr *attr), context, attr)
{
    struct attempt outer = begin(asked_of_cq(attr->cqe, attr->comp_vector));

    return end(outer, context, CALL(create_cq_ex)(context, attr));
}

DEFINE_WRAPPER(void *, create_ah, (struct lib_pd *pd, void *address), pd, address)
{
    struct attempt outer = begin((struct record_asked){
        RECORD_CREATE_AH, pd->handle, .srq_handle = RECORD_NO_NUMBER});

    current.address = address;
    return end(outer, pd->context, CALL(create_ah)(pd, address));
}
/* clang-format on */

void refusals_watch_context(struct lib_extended_context *extended)
{
    wrap_private(&create_qp_wrappers, extended, OP_CREATE_QP);
    wrap_private(&create_srq_wrappers, extended, OP_CREATE_SRQ);
    wrap_private(&create_cq_wrappers, extended, OP_CREATE_CQ);
    wrap_private(&create_ah_wrappers, extended, OP_CREATE_AH);
    wrap(&create_qp_ex_wrappers, &extended->create_qp_ex);
    wrap(&create_srq_ex_wrappers, &extended->create_srq_ex);
    wrap(&create_cq_ex_wrappers, &extended->create_cq_ex);
}
