/* Says why the subnet administrator refused a join or a path. Its answer holds only a status, so
 * the reason comes from the P_Key tables, ports and groups that the capture shows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "manager_judges.h"

#include "model/fabric/partitions.h"

#include <wsutil/inet_addr.h>

#define V_GROUP_MTU VALUE_TEXT("group_mtu", "%s")
#define V_GROUP_Q_KEY VALUE("group_q_key", "0x%x")
#define V_GROUP_RATE VALUE_TEXT("group_rate", "%s")
#define V_LINK VALUE_TEXT("link", "%s")
#define V_MTU VALUE_TEXT("mtu", "%s")
#define V_Q_KEY VALUE("q_key", "0x%x")

#define JOIN_TO_RECEIVE 0x3U
/* The third and fourth bytes of an MGID for IPv4 and for IPv6. The P_Key follows. */
#define IPOIB_V4 0x401b
#define IPOIB_V6 0x601b

/* One refusal, with what the capture shows of the things that it names. */
typedef struct {
    wmem_allocator_t *scope;
    const sa_refusal *refusal;
    const sa_question *asked;
    const fabric_port *source, *destination; /* NULL when not known */
    const multicast_group *group;
    unsigned pkey;      /* 0 when none is implied */
    uint32_t proof;     /* the frame that shows the reason */
    const char *advice; /* NULL for the kind's own */
    bool is_routine;
} inquiry;

#define SAY(...) wmem_strdup_printf(about->scope, __VA_ARGS__)
#define PKEY_VALUE VALUE("p_key", "0x%04x")

static const char *gid_text(wmem_allocator_t *scope, const uint8_t *gid)
{
    char text[WS_INET6_ADDRSTRLEN];

    return wmem_strdup(scope, ws_inet_ntop6(gid, text, sizeof text));
}

/* The port's whole table was read, and lacks the partition. */
static const char *lacks_partition(inquiry *about, const fabric_port *port, const char *role)
{
    if (!about->pkey || !port_has_whole_pkeys(port) || port_membership(port, about->pkey))
        return NULL;
    about->proof = port->pkeys->frame;
    about->advice = "Add the port to that partition (partitions.conf), or use one that it is in "
                    "(tshark -z ibmad,partitions).";
    return SAY("The %s is not a member of the partition " PKEY_VALUE ".", role,
               about->pkey & PKEY_PARTITION);
}

static double rate_of(unsigned code)
{
    return g_ascii_strtod(val_to_str_const(code, ib_rate_names, "0"), NULL);
}

static bool selects(unsigned selector, double wanted, double actual)
{
    return selector == SELECT_GREATER   ? actual > wanted
           : selector == SELECT_LESS    ? actual < wanted
           : selector == SELECT_EXACTLY ? actual == wanted
                                        : true;
}

/* The request gave a value that the group does not have. */
static const char *differs_from_group(inquiry *about)
{
    const sa_question *asked = about->asked;
    const multicast_group *group = about->group;

    if (question_gives(asked, MEMBER_Q_KEY) && group->has_qkey && asked->qkey != group->qkey)
        return SAY("It asked for the Q_Key " V_Q_KEY ", and the group has " V_GROUP_Q_KEY ".",
                   asked->qkey, group->qkey);
    if (asked->pkey && (asked->pkey ^ group->pkey) & PKEY_PARTITION)
        return SAY("It asked for the P_Key " PKEY_VALUE
                   ", and the group has " VALUE("group_p_key", "0x%04x") ".",
                   asked->pkey, group->pkey);
    if (question_gives(asked, MEMBER_MTU_SELECTOR) && question_gives(asked, MEMBER_MTU) &&
        !selects(asked->mtu_selector, asked->mtu, group->mtu))
        return SAY("The group's MTU, " V_GROUP_MTU ", is not one that it asked for.",
                   val_to_str(about->scope, group->mtu, ib_mtu_names, "code %u"));
    if (question_gives(asked, MEMBER_RATE_SELECTOR) && question_gives(asked, MEMBER_RATE) &&
        rate_of(asked->rate) > 0 && rate_of(group->rate) > 0 &&
        !selects(asked->rate_selector, rate_of(asked->rate), rate_of(group->rate)))
        return SAY("The group's rate, " V_GROUP_RATE ", is not one that it asked for.",
                   val_to_str_const(group->rate, ib_rate_names, ""));
    return NULL;
}

/* The port's link cannot carry what the group sends. */
static const char *falls_short_of_group(inquiry *about)
{
    const fabric_port *port = about->source;
    const multicast_group *group = about->group;
    link_status link = port && port->read.frame ? port_status(port) : (link_status){0};

    if (!link.up)
        return NULL;
    if (try_val_to_str(group->mtu, ib_mtu_names) &&
        try_val_to_str(port->reading.mtu, ib_mtu_names) && port->reading.mtu < group->mtu)
        return SAY("The port's MTU is " V_MTU ", and the group needs " V_GROUP_MTU ".",
                   try_val_to_str(port->reading.mtu, ib_mtu_names),
                   try_val_to_str(group->mtu, ib_mtu_names));

    double rate = link_rate(link.speed, link.lanes);
    if (rate > 0 && rate < rate_of(group->rate))
        return SAY("The port runs at " V_LINK ", and the group needs " V_GROUP_RATE ".",
                   link_text(about->scope, link.lanes, link.speed),
                   try_val_to_str(group->rate, ib_rate_names));
    return NULL;
}

static const char *unknown_join_reason(inquiry *about)
{
    bool has_keys = port_has_whole_pkeys(about->source);

    /* IPoIB tries to join every group that it sends to, whether or not anyone listens. */
    about->is_routine = !(about->asked->join_state & JOIN_TO_RECEIVE) && !about->group;
    if (about->refusal->status == SA_TOO_FEW_COMPONENTS && !about->group) {
        about->advice = "For IPoIB's broadcast group, give the partition the flag ipoib in "
                        "partitions.conf. Any other group must be created by its first member.";
        return "The group does not exist, and the request does not say enough to create it.";
    }
    if (about->refusal->status == SA_NO_RESOURCES)
        return "The subnet manager is out of resources, most likely of multicast LIDs.";
    if (has_keys && about->group)
        return "The port's P_Keys and the group give no reason.";
    about->advice =
        "Record the join again together with rdmashark --sweep and saquery -g. The subnet "
        "manager's log has its own reason.";
    return SAY("The port may %sdiffer from the group in MTU, rate or Q_Key. To tell "
               "which, the capture lacks %s%s%s.",
               has_keys ? "" : "lack the partition, or ", has_keys ? "" : "the port's P_Key table",
               has_keys || about->group ? "" : " and ", about->group ? "" : "the group's record");
}

static const char *join_reason(inquiry *about)
{
    const uint8_t *mgid = about->asked->destination;
    unsigned signature = mgid[2] << 8 | mgid[3];
    const char *reason = NULL;

    if (about->group)
        about->pkey = about->group->pkey;
    else if (!about->pkey && (signature == IPOIB_V4 || signature == IPOIB_V6))
        about->pkey = mgid[4] << 8 | mgid[5];
    reason = lacks_partition(about, about->source, "port");
    if (!reason && about->group) {
        about->proof = about->group->frame;
        reason = differs_from_group(about);
        reason = reason ? reason : falls_short_of_group(about);
    }
    return reason ? reason : unknown_join_reason(about);
}

static const char *path_reason(inquiry *about)
{
    const fabric_port *source = about->source, *destination = about->destination;
    const char *reason = lacks_partition(about, source, "source");

    if (reason || (reason = lacks_partition(about, destination, "destination")))
        return reason;
    if (destination && destination->node->type != NODE_SWITCH && destination->read.frame &&
        destination->reading.state != PORT_ACTIVE) {
        about->proof = destination->read.frame;
        return "The destination's port is not Active.";
    }
    if (destination && port_has_whole_pkeys(source) && port_has_whole_pkeys(destination)) {
        about->proof = destination->pkeys->frame;
        if (about->pkey && !members_can_talk(port_membership(source, about->pkey),
                                             port_membership(destination, about->pkey)))
            return SAY("Both ports are limited members of the partition " PKEY_VALUE
                       ", and so cannot talk to each other.",
                       about->pkey & PKEY_PARTITION);
        if (!ports_share_partition(source, destination))
            return "The two ports share no partition in which one is a full member.";
        return "The ports share a partition, which leaves a missing route, or an MTU, rate or "
               "service level that no path has.";
    }
    if (about->refusal->status == SA_INVALID_GID)
        return "The subnet manager knows no port by one of the two GIDs.";
    about->advice = "Record the query again together with rdmashark --sweep.";
    return SAY("The destination may be down or in another partition. To tell which, the capture "
               "lacks %s.",
               destination ? "the ports' P_Key tables" : "any sight of that port");
}

static inquiry inquiry_into(wmem_allocator_t *scope, const fabric_model *fabric,
                            const fabric_subnet *subnet, const sa_refusal *refusal)
{
    const sa_question *asked = &refusal->question;
    inquiry about = {scope, refusal, asked, port_with_gid(fabric, asked->source),
                     .pkey = asked->pkey};

    if (!about.source && asked->source_lid)
        about.source = lid_owner(fabric, subnet, asked->source_lid);
    if (asked->is_join)
        about.group = group_with_gid(fabric, subnet, asked->destination);
    else if (question_gives(asked, PATH_DGID))
        about.destination = port_with_gid(fabric, asked->destination);
    else
        about.destination = lid_owner(fabric, subnet, asked->destination_lid);
    return about;
}

static finding *raise_refusal(finding_list *list, inquiry *about)
{
    const sa_question *asked = about->asked;
    const sa_refusal *refusal = about->refusal;
    const char *reason = asked->is_join ? join_reason(about) : path_reason(about);
    const char *gid = gid_text(about->scope, asked->destination);
    const char *what = asked->is_join ? SAY("join the group " VALUE_TEXT("mgid", "%s"), gid)
                       : question_gives(asked, PATH_DGID)
                           ? SAY("find a path to " VALUE_TEXT("dgid", "%s"), gid)
                           : SAY("find a path to LID " VALUE("dlid", "%u"), asked->destination_lid);
    finding *found = finding_raise(
        list, asked->is_join ? FINDING_JOIN_REFUSED : FINDING_PATH_REFUSED, refusal->refused_in,
        "The request to %s was refused: " VALUE_AS("status", "%u", "%s") ". %s", what,
        refusal->status,
        val_to_str(about->scope, refusal->status, ib_sa_status_names, "unknown code %u"),
        refusal->granted_in ? "A later try succeeded." : reason);

    found->count = refusal->count;
    finding_add_frame(found, refusal->asked_in);
    finding_add_frame(found, refusal->granted_in ? refusal->granted_in : about->proof);
    if (refusal->granted_in || about->is_routine)
        found->severity = SEVERITY_NOTE;
    if (about->advice)
        found->advice = about->advice;
    return found;
}

/* Ports that were refused the same thing for the same reason are one finding. */
void judge_refusals(const fabric_model *fabric, const subnet_managers *managers,
                    const fabric_subnet *swept, verdict *result)
{
    const fabric_subnet *subnet = managers->subnet->root || !swept ? managers->subnet : swept;
    finding_list *each = finding_list_new(result->scope);

    for (unsigned i = 0; i < wmem_array_get_count(managers->refusals); i++) {
        const sa_refusal *refusal = *(sa_refusal **)wmem_array_index(managers->refusals, i);
        inquiry about = inquiry_into(result->scope, fabric, subnet, refusal);
        finding *found = raise_refusal(each, &about);

        if (about.source)
            finding_add_end(found, end_at_port(about.source));
        else
            finding_add_client(found, fabric, managers->subnet, refusal->client);
        finding_add_end(found, end_at_port(about.destination));
        finding_tally(result->findings, found, found->text);
    }
}
