/* Memory regions by their keys, to tell why an access to one was refused.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_REGIONS_H
#define RDMASHARK_REGIONS_H

#include "model/objects/objects.h"

#define ACCESS_ANY_REMOTE (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC)

/* A region that rereg_mr changes is a new one of these. */
typedef struct memory_region {
    const verbs_object *pd;
    const verbs_process *process;
    uint64_t iova, length; /* all of memory, when the call does not say */
    uint32_t access, lkey, rkey;
    uint32_t created_in, gone_in;
    const char *caller, *gone_caller;
    /* The regions that had these keys on its adapter before. */
    const struct memory_region *earlier_lkey, *earlier_rkey;
} memory_region;

/* What one PD has held. */
typedef struct {
    uint32_t regions;
    uint32_t access; /* each flag that some region allowed */
    bool other_keys; /* it has keys that are not known: a window's, or redacted ones */
    const memory_region *latest, *latest_remote;
} pd_contents;

typedef struct region_model region_model;

region_model *region_model_new(wmem_allocator_t *scope);
/* Takes in a call that succeeded. */
void regions_learn(region_model *model, const verbs_step *step);

/* The latest region of the adapter that has this key, or NULL. */
const memory_region *regions_find(const region_model *model, const verbs_device *device,
                                  uint32_t key, bool remote);
/* Never NULL. */
const pd_contents *regions_of_pd(const region_model *model, const verbs_object *pd);
/* False when the PD may have keys that no region here has: a window's, or one made with DEVX. */
bool regions_are_all_known(const region_model *model, const verbs_object *pd);

#endif
