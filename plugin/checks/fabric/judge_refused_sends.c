/* Judges the MADs that a host would not send.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_judges.h"

/* Linux's number, whatever the machine that reads the capture. */
#define LINUX_EINVAL 22

/* The kernel checks a directed route before it sends the SMP, and hands one for the local port to
 * that port's agent. Either refusal is EINVAL: see handle_outgoing_dr_smp() in its core/mad.c. */
static void add_cause(finding *found, const refused_send *refusal)
{
    if (refusal->error != LINUX_EINVAL || !refusal->directed)
        return;
    if (refusal->to_own_port) {
        finding_append(found, " The SMP was for that port itself, whose agent did not accept it. "
                              "The likely cause is a wrong M_Key.");
        found->advice = "Give the fabric's M_Key: --m-key for a sweep, or -y for infiniband-diags. "
                        "It is m_key in opensm.conf.";
    } else {
        finding_append(found, " The kernel does that when a directed route does not leave by the "
                              "port that sends it.");
        found->advice =
            "Start the route with this port's number, or choose the other port with -P.";
    }
}

static void raise_refusal(const link_judge *judge, const capture_point *point,
                          const refused_send *refusal)
{
    const uint32_t *frames = wmem_array_get_raw(refusal->frames);
    finding *found =
        finding_raise(judge->result->findings, FINDING_SEND_REFUSED, frames[0],
                      "The local port refused to send a MAD, with " VALUE_TEXT("errno", "%s") ".",
                      refusal->error_name);

    for (unsigned i = 1; i < wmem_array_get_count(refusal->frames); i++)
        finding_recurs(found, frames[i]);
    finding_add_place(found, &(finding_place){.host = point->host,
                                              .device = point->device,
                                              .port = {point->port, point->port != 0}});
    add_cause(found, refusal);
    if (refusal->asker->answered)
        found->severity = SEVERITY_WARNING;
}

void judge_refused_sends(const link_judge *judge)
{
    for (unsigned id = 0; id < wmem_array_get_count(judge->fabric->capture_points); id++) {
        const capture_point *point = capture_point_by_id(judge->fabric, id);

        for (const refused_send *refusal = point->refusals; refusal; refusal = refusal->next)
            raise_refusal(judge, point, refusal);
    }
}
