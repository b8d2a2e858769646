/* Follows memory regions from reg_mr to dereg_mr.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "regions.h"

struct region_model {
    wmem_allocator_t *scope;
    keymap *by_key;    /* device, key, whether it is an rkey: the latest */
    keymap *by_object; /* the life of a verbs_object */
    keymap *devx_keys; /* context: it has keys that were made with DEVX */
    keymap *pds;       /* the life of a verbs_object: pd_contents */
};

region_model *region_model_new(wmem_allocator_t *scope)
{
    region_model *model = wmem_new(scope, region_model);

    *model = (region_model){scope, keymap_new(scope), keymap_new(scope), keymap_new(scope),
                            keymap_new(scope)};
    return model;
}

const memory_region *regions_find(const region_model *model, const verbs_device *device,
                                  uint32_t key, bool remote)
{
    return keymap_get(model->by_key, KEY(device->number, key, remote));
}

const pd_contents *regions_of_pd(const region_model *model, const verbs_object *pd)
{
    static const pd_contents nothing;
    const pd_contents *contents = pd ? keymap_get(model->pds, KEY(pd->life)) : NULL;

    return contents ? contents : &nothing;
}

bool regions_are_all_known(const region_model *model, const verbs_object *pd)
{
    return !regions_of_pd(model, pd)->other_keys &&
           !keymap_get(model->devx_keys, KEY(pd->context->number));
}

static pd_contents *contents_of(region_model *model, const verbs_object *pd)
{
    pd_contents *contents = keymap_get(model->pds, KEY(pd->life));

    if (!contents) {
        contents = wmem_new0(model->scope, pd_contents);
        keymap_put(model->pds, KEY(pd->life), contents);
    }
    return contents;
}

/* `before` is what rereg_mr changes, and NULL for a new region. */
static void add_region(region_model *model, const verbs_step *step, const verbs_object *object,
                       const memory_region *before)
{
    const verbs_call *call = step->call;
    const verbs_device *device = step->frame->context->device;
    uint64_t changes = before ? call->mr.rereg_flags.number : UINT64_MAX;
    memory_region region = before ? *before : (memory_region){0};

    if (changes & REREG_PD)
        region.pd = verbs_object_of(step->frame, VERBS_PD);
    if (!region.pd)
        return;
    if (changes & REREG_TRANSLATION) {
        region.iova = call->mr.iova.number;
        region.length = call->mr.iova.seen ? call->mr.length.number : UINT64_MAX;
    }
    if (changes & REREG_ACCESS)
        region.access = (uint32_t)call->mr.access_flags.number;
    region.process = step->frame->process;
    region.lkey = (uint32_t)call->mr.lkey.number;
    region.rkey = (uint32_t)call->mr.rkey.number;
    region.created_in = step->now;
    region.gone_in = 0;
    region.caller = call->caller ? wmem_strdup(model->scope, call->caller) : NULL;
    region.earlier_lkey = regions_find(model, device, region.lkey, false);
    region.earlier_rkey = regions_find(model, device, region.rkey, true);

    memory_region *kept = wmem_memdup(model->scope, &region, sizeof region);
    pd_contents *contents = contents_of(model, region.pd);

    keymap_put(model->by_object, KEY(object->life), kept);
    if (call->mr.lkey.seen)
        keymap_put(model->by_key, KEY(device->number, region.lkey, false), kept);
    /* Soft-RoCE gives the rkey 0 to every region that has no remote access. */
    if (region.rkey)
        keymap_put(model->by_key, KEY(device->number, region.rkey, true), kept);
    contents->regions++;
    contents->access |= region.access;
    contents->other_keys |= !call->mr.lkey.seen;
    contents->latest = kept;
    if (region.access & ACCESS_ANY_REMOTE)
        contents->latest_remote = kept;
}

void regions_learn(region_model *model, const verbs_step *step)
{
    const verbs_frame *frame = step->frame;
    const verbs_object *object = verbs_object_of(frame, VERBS_MR);
    const verbs_object *pd = verbs_object_of(frame, VERBS_PD);

    if (pd && frame->made && frame->made->type == VERBS_MW)
        contents_of(model, pd)->other_keys = true;
    if (!object)
        return;
    if (object->by_devx) {
        keymap_put(model->devx_keys, KEY(object->context->number), model);
        return;
    }
    if (object == frame->made) {
        add_region(model, step, object, NULL);
        return;
    }

    memory_region *region = keymap_get(model->by_object, KEY(object->life));
    if (!region || (object != frame->destroyed && step->call->verb != VERB_REREG_MR))
        return;
    region->gone_in = step->now;
    if (step->call->caller)
        region->gone_caller = wmem_strdup(model->scope, step->call->caller);
    if (object != frame->destroyed)
        add_region(model, step, object, region);
}
