/* The protocols `ibmad` and `umad`, as the other protocols see them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_IBMAD_H
#define RDMASHARK_IBMAD_H

#include "dissect/mad/mad_decoder.h"

void ibmad_register(void);
void umad_register(void);

/* Dissects the MAD in `span`, all of which must have been captured, and takes it into the file's
 * analysis. */
void mad_dissect(const field_span *span, packet_info *pinfo, proto_tree *tree,
                 const mad_origin *origin);

#endif
