/* What the files that find objects and that change them share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_OBJECTS_PRIVATE_H
#define RDMASHARK_OBJECTS_PRIVATE_H

#include "objects.h"

/* Whether the call's handle of this type is a new one. */
bool call_makes(const verbs_call *call, verbs_type type);
/* The latest object that had this handle in the step's context, even if it is gone; or NULL. */
verbs_object *objects_find(const verbs_step *step, verbs_type type, uint32_t handle);
verbs_object *objects_add(const verbs_step *step, verbs_type type, uint32_t handle);
/* Adds it to the objects of the step's frame, unless it is NULL or there already. */
void objects_list(const verbs_step *step, verbs_object *object);

#endif
