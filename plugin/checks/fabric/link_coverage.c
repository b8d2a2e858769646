/* Counts the links that could be judged, and words the reasons that others could not.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_coverage.h"

#include "base/text.h"

void link_coverage_add(link_coverage *covered, const fabric_checks *checks, const fabric_port *port,
                       const fabric_port *peer, link_status status, bool read)
{
    bool both_read = read && peer && peer->read.frame;

    covered->links++;
    covered->compared += both_read;
    covered->one_ended += peer && !both_read;
    covered->open_ended +=
        !peer && status.up && !finding_on_link(checks, port, FINDING_UNRESPONSIVE);
    covered->assumed += status.assumed;
    covered->read_again += port->readings > 1 || (peer && peer->readings > 1);
    covered->waiting += (status.state == PORT_INIT || status.state == PORT_ARMED) &&
                        !finding_on_link(checks, port, FINDING_STUCK);
}

void link_coverage_gaps(const link_coverage *covered, wmem_allocator_t *scope, wmem_array_t *gaps)
{
    const struct {
        unsigned count;
        const char *one, *many, *rest;
    } reasons[] = {
        {covered->open_ended, "link", "links", "with an unknown far end: not compared"},
        {covered->one_ended, "link", "links", "not read at both ends: not compared"},
        {covered->assumed, "link", "links",
         "whose speed is assumed: the switch's port 0 was not read"},
        {covered->waiting, "link", "links",
         "last seen in Init or Armed, perhaps still being brought up"},
        {covered->links - covered->read_again, "link", "links",
         "read only once: a change would not show"},
        {covered->unidentified, "node", "nodes",
         "known only by route or LID: the capture lacks their NodeInfo"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        if (!reasons[i].count)
            continue;

        const char *gap = wmem_strdup_printf(
            scope, "%s %s.", text_count(scope, reasons[i].count, reasons[i].one, reasons[i].many),
            reasons[i].rest);
        wmem_array_append(gaps, (const void *)&gap, 1);
    }
}
