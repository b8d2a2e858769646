/* Packets on the wire: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_WIRE_H
#define RDMASHARK_WIRE_H

#include "dissect/mad/mad_decoder.h"

void wire_register(void);
void wire_handoff(void);
/* Makes the models of packets, which build on that of connections. */
void wire_open_file(void);
/* Takes a decoded CM MAD, from the wire or from a record, through the model and into the tree. */
void wire_analyse_cm(const mad_decoder *decoder, proto_tree *root);

#endif
