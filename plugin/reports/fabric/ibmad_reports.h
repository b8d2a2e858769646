/* The fabric's reports, and the part of the fabric that one run of a report covers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_IBMAD_REPORTS_H
#define RDMASHARK_IBMAD_REPORTS_H

#include "checks/fabric/fabric_findings.h"
#include "model/fabric/mad_frames.h"
#include "reports/report.h"

#define IBMAD_TAP "ibmad"

/* What each MAD with a whole header queues on the tap. */
typedef struct {
    const mad_frame *frame;
    mad_role role;
    attribute_kind kind;
    uint8_t mgmt_class;
    uint16_t status;
} ibmad_tapped;

void ibmad_reports_register(void);

extern const report_definition ibmad_links_report, ibmad_nodes_report, ibmad_health_report;
extern const report_definition ibmad_srt_report, ibmad_json_report, ibmad_dot_report;
extern const report_definition ibmad_managers_report, ibmad_partitions_report;
extern const report_definition ibmad_changes_report;

/* What the frames that passed the filter showed. */
typedef struct ibmad_selection ibmad_selection;

void *ibmad_selection_new(wmem_allocator_t *scope, bool filtered);
void ibmad_selection_add(void *state, const packet_info *pinfo, const void *tapped);
/* Whether the filter left some MAD out. */
bool ibmad_selection_is_partial(const ibmad_selection *selection);
/* Whether the frame passed the filter. */
bool ibmad_selection_has(const ibmad_selection *selection, uint32_t frame);

typedef struct {
    const fabric_port *port;
    const fabric_port *peer; /* NULL when not known, or down */
    unsigned number;
    bool read;    /* `status` is set */
    bool cut_off; /* it is out of reach, so its last reading is not shown */
    link_status status;
    const finding *worst; /* about its link; may be NULL */
} shown_port;

typedef struct {
    const fabric_node *node;
    shown_port *ports;
    unsigned port_count;
} shown_node;

typedef struct {
    const capture_point *point;
    unsigned mads;
} shown_capture_point;

/* A selection, in the order in which reports list things. */
typedef struct {
    wmem_allocator_t *scope;
    unsigned mads;
    bool left_out;     /* the filter left out every MAD that there is */
    shown_node *nodes; /* switches first, then by name */
    unsigned node_count;
    const shown_port **links; /* one end of each link that is up or went down */
    unsigned link_count;
    const finding **findings; /* worst first */
    unsigned finding_count;
    unsigned
        excused; /* findings that are left out, since the whole capture shows them to be no fault */
    shown_capture_point *capture_points;
    unsigned capture_point_count;
} fabric_listing;

fabric_listing ibmad_listing(const ibmad_selection *selection, wmem_allocator_t *scope);
/* Sets the listing's findings. */
void ibmad_list_findings(fabric_listing *listing, const ibmad_selection *selection);
/* One of a finding's places as an end, which has no node if the fabric lacks it. */
finding_end end_at_place(const finding *found, unsigned index);
/* What to say when the listing has no MADs; NULL when it has some. */
const char *ibmad_nothing_seen(const fabric_listing *listing);
/* A sentence that says what the recorder lost, or NULL. */
const char *ibmad_losses(wmem_allocator_t *scope);
/* Starts a report with what it lacks. Returns false if there is nothing more to report. */
bool ibmad_begin_page(report_page *page, const fabric_listing *listing);
/* Whether a request's answer may be among the records that were lost. */
bool ibmad_answer_may_be_lost(const capture_point *point, uint32_t request);
const char *ibmad_verdict(const fabric_listing *listing);
/* What the capture did not cover, as sentences. The list ends with NULL. */
const char **ibmad_gaps(const fabric_listing *listing);

const char *ibmad_node_type(const fabric_node *node);
/* The host's name, or "wire". */
const char *ibmad_capture_point_name(const capture_point *point);

#endif
