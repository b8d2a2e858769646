/* Why retries ran out, when the cause lies in a QP's attributes, its port or its addresses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

#include "model/objects/verbs_text.h"

#define PKEY_FULL_MEMBER 0x8000
#define IPV4_PREFIX_BITS 96
/* A port that flaps has many events. Only the latest are looked at. */
#define MAX_PORT_EVENTS 64

/* The frame that shows the port of `owner` going down before the QP's request failed, and not
 * coming back before the QP was connected; or 0. */
static uint32_t went_down_in(const inquiry *in, const recorded_qp *qp, const recorded_qp *owner,
                             bool *likely)
{
    const port_state *port = qp_port_of(in->model, owner).state;
    unsigned count = port ? wmem_array_get_count(port->events) : 0;

    for (unsigned back = 1; back <= MIN(count, MAX_PORT_EVENTS); back++) {
        const port_event *event = wmem_array_index(port->events, count - back);
        time_gap gap = gap_to_symptom(in, owner, event->in, qp);

        if (event->type == EVENT_PORT_ACTIVE && event->in < owner->rtr_in)
            return 0;
        if (event->type == EVENT_PORT_ERR && !gap_is_negative(gap)) {
            *likely = !gap_is_positive(gap);
            return event->in;
        }
    }
    if (count || !port || !port->latest || !port->latest->facts.caps.state.seen ||
        port->latest->facts.caps.state.number >= PORT_ACTIVE)
        return 0;
    *likely = port->first->facts.caps.state.number >= PORT_ACTIVE;
    return port->latest->in;
}

const char *port_variant(const inquiry *in, const verbs_device *device, uint32_t port)
{
    return say(in, "%u %u", device->number, port);
}

static bool check_port(const inquiry *in, const recorded_qp *qp, const recorded_qp *owner,
                       diagnosis *found)
{
    bool likely = false;
    uint32_t down_in = owner ? went_down_in(in, qp, owner, &likely) : 0;

    if (!down_in)
        return false;

    const port_state *port = qp_port_of(in->model, owner).state;
    *found = (diagnosis){FINDING_PORT_DOWN,
                         say(in, "%s port went down: port " V_PORT " of " V_DEVICE " on " V_HOST,
                             owner == qp ? "its" : "the peer's", port->number, owner->device->name,
                             owner->process->host->name),
                         .likely = likely,
                         .advice = "Check the cable, the switch's port and the interface, and read "
                                   "the kernel's log on that host.",
                         .variant = port_variant(in, owner->device, port->number),
                         .in = down_in};
    return true;
}

static const pkey_facts *pkey_of(const inquiry *in, const recorded_qp *qp, uint32_t *frame)
{
    const port_state *port = qp && qp->pkey_index.in ? qp_port_of(in->model, qp).state : NULL;

    if (!port || !port->latest)
        return NULL;
    *frame = port->latest->in;
    return port_pkey(&port->latest->facts, qp->pkey_index.value);
}

/* Two QPs talk when their P_Keys name one partition, and at least one is a full member of it. */
static bool check_pkeys(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const recorded_qp *peer = peer_of(in, qp);
    uint32_t own_in = 0, peer_in = 0;
    const pkey_facts *own = pkey_of(in, qp, &own_in), *other = pkey_of(in, peer, &peer_in);

    if (!own || !other)
        return false;

    bool same = ((own->pkey ^ other->pkey) & ~PKEY_FULL_MEMBER) == 0;
    if (same && (own->pkey | other->pkey) & PKEY_FULL_MEMBER)
        return false;

    const port_facts *table = &qp_port_of(in->model, peer).state->latest->facts;
    const char *more = same                 ? ", and both are limited members"
                       : table->pkeys_whole ? ", and the peer's port is not in that partition"
                                            : "";
    for (unsigned i = 0; !same && i < table->pkey_count; i++) {
        if (((table->pkeys[i].pkey ^ own->pkey) & ~PKEY_FULL_MEMBER) == 0)
            more = say(in, ", though the peer's port has that partition at index " V_PEER_INDEX,
                       table->pkeys[i].index);
    }
    *found = (diagnosis){
        FINDING_PKEY_MISMATCH,
        say(in, "its P_Key is " V_PKEY " and the peer's is " V_PEER_PKEY "%s", own->pkey,
            other->pkey, more),
        .variant = say(in, "%x %x", MIN(own->pkey, other->pkey), MAX(own->pkey, other->pkey)),
        .in = peer_in, .also_in = own_in};
    return true;
}

static const char *gid_type_name(const inquiry *in, const recorded_qp *qp)
{
    return verbs_name_in(in->scratch, qp->gid_type.value, verbs_gid_type_names);
}

/* RoCE v1 and v2 are different protocols, even between the same two addresses. */
static bool check_gid_types(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const recorded_qp *peer = peer_of(in, qp);

    if (!peer || !qp->gid_type.in || !peer->gid_type.in ||
        (qp->gid_type.value == GID_TYPE_ROCE_V2) == (peer->gid_type.value == GID_TYPE_ROCE_V2))
        return false;

    const recorded_qp *older = qp->gid_type.value == GID_TYPE_ROCE_V2 ? peer : qp;
    *found = (diagnosis){FINDING_GID_MISMATCH,
                         say(in,
                             "its GID index " V_SGID_INDEX " is " V_GID_TYPE
                             " and the peer's index " V_PEER_SGID_INDEX " is " V_PEER_GID_TYPE,
                             qp->sgid_index.value, gid_type_name(in, qp), peer->sgid_index.value,
                             gid_type_name(in, peer)),
                         .culprit = older,
                         .caller = older->rtr_caller,
                         .variant = "types",
                         .in = older->rtr_in,
                         .also_in = peer_of(in, older)->rtr_in};
    return true;
}

bool explain_unreachable(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    static mismatch_check *const fatal[] = {check_types, check_dest_qpn, check_destination,
                                            check_psn};
    const recorded_qp *peer = peer_of(in, qp);

    /* The peer's mistakes count too, since they send its acknowledgements astray. */
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        if (fatal[i](in, qp, qp, found) || (peer && fatal[i](in, qp, peer, found)))
            return true;
    }
    return check_gid_types(in, qp, found) || check_pkeys(in, qp, found) ||
           check_port(in, qp, qp, found) || check_port(in, qp, peer, found);
}

static bool is_link_local(const end_address *where)
{
    return (where->gid[0] == 0xfe && (where->gid[1] & 0xc0) == 0x80) ||
           (address_is_ipv4(where) && where->gid[12] == 169 && where->gid[13] == 254);
}

/* The first index of the QP's port with a GID that routers forward, or VERBS_GID_INDEXES. */
static unsigned routable_index(const inquiry *in, const recorded_qp *qp, const qp_port *port)
{
    const map_key *key = KEY(qp->device->number, qp->port.value);
    unsigned kept = GPOINTER_TO_UINT(keymap_get(in->routable_gids, key)), index = 0;

    if (kept)
        return kept - 1;
    for (; index < VERBS_GID_INDEXES; index++) {
        port_address entry = qp_port_gid(in->model, port, index);
        if (entry.in && entry.type.value == GID_TYPE_ROCE_V2 && !is_link_local(&entry.address))
            break;
    }
    keymap_put(in->routable_gids, key, GUINT_TO_POINTER(index + 1));
    return index;
}

static bool on_one_network(const recorded_qp *qp)
{
    unsigned bits = qp->prefix_length.value + (address_is_ipv4(&qp->own) ? IPV4_PREFIX_BITS : 0);

    /* An address that is a network by itself is meant to be routed. */
    for (unsigned bit = 0; bits < 8 * END_GID_LENGTH && bit < bits; bit++) {
        if ((qp->own.gid[bit / 8] ^ qp->destination.gid[bit / 8]) & 0x80 >> bit % 8)
            return false;
    }
    return true;
}

/* These addresses work on some networks and not on others, so they are never a certain cause. */
bool explain_addresses(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    qp_port port = qp_port_of(in->model, qp);

    if (!qp->gid_type.in || qp->gid_type.value == GID_TYPE_IB || qp->by_rdma_cm ||
        address_equal(&qp->own, &qp->destination))
        return false;
    *found = (diagnosis){FINDING_GID_MISMATCH, .likely = true, .culprit = qp,
                         .caller = qp->rtr_caller, .in = qp->rtr_in};

    /* No router forwards RoCE v1 or a link-local address, and the port has a GID that one would. */
    bool v1 = qp->gid_type.value == GID_TYPE_ROCE_V1;
    unsigned better =
        v1 || is_link_local(&qp->own) ? routable_index(in, qp, &port) : VERBS_GID_INDEXES;
    if (better < VERBS_GID_INDEXES) {
        port_address routable = qp_port_gid(in->model, &port, better);

        found->variant = v1 ? "RoCE v1" : "link-local";
        found->reason = say(in,
                            "its GID index " V_SGID_INDEX
                            " (%s) is %s, which no router forwards, while index " V_ROUTABLE_INDEX
                            " (%s) is routable%s",
                            qp->sgid_index.value, say_address(in, "address", &qp->own),
                            found->variant, better, say_address(in, "routable", &routable.address),
                            say_where(in, "set", qp->rtr_caller));
        found->advice = "Use the routable GID's index on every host: NCCL_IB_GID_INDEX, "
                        "UCX_IB_GID_INDEX, or -x for perftest.";
        return true;
    }

    /* The peer's address is outside the network of the QP's own. */
    if (!qp->prefix_length.in || on_one_network(qp))
        return false;
    found->variant = "networks";
    found->reason = say(in,
                        "its address %s/" V_PREFIX_LENGTH
                        " and the peer's %s are on different networks, which a router must join",
                        say_address(in, "address", &qp->own), qp->prefix_length.value,
                        say_address(in, "destination", &qp->destination));
    found->advice = "Try ping -I with the two addresses. If nothing routes between them, choose "
                    "adapters and GID indexes on one network.";
    return true;
}
