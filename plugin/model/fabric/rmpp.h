/* Joins the segments of an RMPP message.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_RMPP_H
#define RDMASHARK_RMPP_H

#include "dissect/mad/rmpp_summary.h"
#include "mad_update.h"

/* On the first pass, after fabric_note(). */
void rmpp_note(const mad_update *update, const rmpp_segment *segment);
/* NULL when the frame brought no segment. */
const rmpp_arrival *rmpp_arrival_of(const fabric_model *fabric, uint32_t frame);

#endif
