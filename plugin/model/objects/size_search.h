/* No query gives the largest inline size, so libfabric makes and destroys larger and larger QPs
 * until it is refused. Those refusals are routine.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_SIZE_SEARCH_H
#define RDMASHARK_SIZE_SEARCH_H

#include "objects.h"

/* Takes in a call that succeeded, once objects_apply() has. */
void size_search_follow(const verbs_step *step);
/* Whether a call that failed is a step in such a search. */
bool size_search_explains(const verbs_step *step);

#endif
