/* Pairs a QP with the one that it names, by address and number, when that does not name it back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "pairing_steps.h"

/* Subnets that are not linked may use one LID or address for several ports. */
#define MAX_OWNERS 8

typedef struct {
    const verbs_device *devices[MAX_OWNERS];
    unsigned count;
} address_owners;

static void add_owner(const matcher *m, const end_address *where, const verbs_device *device)
{
    uint32_t number = address_is_known(where) ? address_number(m->model->connections, where) : 0;
    address_owners *owners = keymap_get(m->owners, KEY(number));

    if (!number)
        return;
    if (!owners)
        keymap_put(m->owners, KEY(number), owners = wmem_new0(m->scratch, address_owners));
    for (unsigned i = 0; i < owners->count; i++) {
        if (owners->devices[i] == device)
            return;
    }
    if (owners->count < MAX_OWNERS)
        owners->devices[owners->count++] = device;
}

/* A QP that never got a destination has no address of its own, but its port has. */
void find_address_owners(const matcher *m)
{
    keymap *ports_done = keymap_new(m->scratch);

    for (unsigned i = 0; i < qps_count(m->model); i++) {
        const recorded_qp *qp = qps_at(m->model, i);
        const map_key *key = KEY(qp->device->number, qp->port.value);

        add_owner(m, &qp->own, qp->device);
        if (keymap_get(ports_done, key))
            continue;
        keymap_put(ports_done, key, ports_done);

        qp_port port = qp_port_of(m->model, qp);
        add_owner(m, &(end_address){.lid = (uint16_t)port.lid.value}, qp->device);
        for (unsigned index = 0; index < VERBS_GID_INDEXES; index++) {
            port_address entry = qp_port_gid(m->model, &port, index);
            add_owner(m, &entry.address, qp->device);
        }
    }
}

/* Whether `target` existed while `qp` did. Where nothing bounds the clocks, `if_unknown` decides
 * between trusting them and giving the benefit of the doubt. */
static bool overlaps(const matcher *m, const recorded_qp *qp, const recorded_qp *target,
                     bool if_unknown)
{
    uint32_t qp_ended = qp_ending_of(m->model, qp).in;
    uint32_t target_ended = qp_ending_of(m->model, target).in;
    time_gap gaps[] = {
        clocks_gap(m->pairing->clocks, qp_moment(qp, qp->first_in),
                   qp_moment(target, target_ended)),
        clocks_gap(m->pairing->clocks, qp_moment(target, target->first_in),
                   qp_moment(qp, qp_ended)),
    };
    bool ended[] = {target_ended != 0, qp_ended != 0};

    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++) {
        if (ended[i] && (gaps[i].bounded ? gaps[i].most < 0 : !if_unknown && gaps[i].shown < 0))
            return false;
    }
    return true;
}

/* Whether `target`, which `qp` names, has anything of `qp` in its own attributes. */
static bool answers(const recorded_qp *target, const recorded_qp *qp)
{
    return target->rtr_in && (LOW_24_BITS(target->dest_qpn.value) == qp->qpn ||
                              qpn_is_swapped(target->dest_qpn.value, qp->qpn) ||
                              address_equal(&target->destination, &qp->own));
}

/* The one QP that has the address and number that `qp` sends to, or NULL. */
static const recorded_qp *named_by(const matcher *m, const recorded_qp *qp, naming wanted)
{
    const address_owners *owners =
        keymap_get(m->owners, KEY(address_number(m->model->connections, &qp->destination)));
    const recorded_qp *found = NULL;

    for (unsigned i = 0; owners && i < owners->count; i++) {
        const recorded_qp *target =
            qps_find(m->model, owners->devices[i], LOW_24_BITS(qp->dest_qpn.value));

        for (unsigned n = 0; target && n < MAX_REUSES; target = target->earlier, n++) {
            if (target == qp || is_single(m, target) == (wanted == NAMED_AND_TAKEN) ||
                (wanted == NAMED_AND_ANSWERING && !answers(target, qp)) ||
                !overlaps(m, qp, target, wanted == NAMED_AND_ANSWERING || !target->rtr_in))
                continue;
            if (found && found->device != target->device)
                return NULL;
            found = found ? found : target;
        }
    }
    return found;
}

void pair_named(const matcher *m, naming wanted)
{
    for (unsigned i = 0; i < m->singles->len; i++) {
        const recorded_qp *qp = m->singles->pdata[i];
        const recorded_qp *target = is_single(m, qp) ? named_by(m, qp, wanted) : NULL;

        if (target && wanted == NAMED_AND_TAKEN)
            m->pairing->taken[qp->index] = target;
        else if (target)
            pair_up(m, qp, target);
    }
}
