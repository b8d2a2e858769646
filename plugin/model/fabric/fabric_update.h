/* The way in to the state: transactions, the fabric and its findings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_FABRIC_H
#define RDMASHARK_FABRIC_FABRIC_H

#include "checks/fabric/fabric_findings.h"
#include "mad_frames.h"

/* Forgets everything, for a new file or a new first pass. */
void fabric_reset(const char *name_map_path);
void fabric_close(void);

/* Takes in a MAD with a whole header, once, on the first pass. */
void fabric_note(const mad_summary *mad, frame_state *frame);
/* Takes in a record of the SA answer that was noted last. */
void fabric_note_record(const mad_summary *mad, const attribute_values *record);

#endif
