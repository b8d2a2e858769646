/* The way in to the fabric's model.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_UPDATE_H
#define RDMASHARK_FABRIC_UPDATE_H

#include "mad_update.h"

/* `names` is from name_map_load(). */
fabric_model *fabric_new(wmem_allocator_t *scope, keymap *names);
/* Frees what is not in its scope. */
void fabric_free(fabric_model *fabric);

/* Takes in a MAD with a whole header, once, on the first pass, and fills in `update`. */
void fabric_note(fabric_model *fabric, const mad_summary *mad, mad_update *update);
/* Takes in one record of the SA answer that `update` is about, and replaces its changes. */
void fabric_note_record(mad_update *update, const attribute_values *record);

#endif
