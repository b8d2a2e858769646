/* Shows a CM MAD's part in its handshake, as fields and in Info.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CM_TREE_H
#define RDMASHARK_CM_TREE_H

#include "dissect/mad/mad_decoder.h"
#include "model/connections/handshakes.h"

void cm_tree_register(void);
/* `note` may be NULL. */
void cm_tree_add(const mad_decoder *decoder, const frame_log *frames, const cm_note *note);

#endif
