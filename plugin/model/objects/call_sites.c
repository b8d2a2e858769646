/* Groups the calls that succeeded by call site and size.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_sites.h"

/* Implicit on-demand paging registers the whole address space, and a DEVX key only describes memory
 * that something else has registered. */
static uint64_t registered_bytes(const verbs_step *step)
{
    const verbs_object *made = step->frame->made;

    return made && made->length != UINT64_MAX && !step->call->devx.opcode.seen ? made->length : 0;
}

static call_site *site_of(const verbs_step *step)
{
    object_model *objects = step->objects;
    const verbs_call *call = step->call;
    const verbs_frame *frame = step->frame;
    verbs_type type = frame->made ? frame->made->type : VERBS_NONE;
    uint64_t bytes = registered_bytes(step);
    uint64_t entries =
        type ? call->cq.cqe.number + call->qp.max_send_wr.number + call->srq.max_wr.number : 0;
    /* The model keeps each text once, so its address stands for it. */
    const map_key *place = KEY((uintptr_t)frame->verb, (uintptr_t)frame->caller, type);
    void *first = keymap_get(objects->site_places, place);
    const map_key *key = KEY((uintptr_t)first, frame->process->number, bytes + entries);
    call_site *site = first ? keymap_get(objects->site_of, key) : NULL;

    if (site)
        return site;
    site = wmem_new(objects->scope, call_site);
    *site = (call_site){frame->process,
                        frame->verb,
                        frame->caller,
                        type,
                        bytes,
                        entries,
                        wmem_array_get_count(objects->sites),
                        .first_in = step->now};
    if (!first)
        keymap_put(objects->site_places, place, first = site);
    keymap_put(objects->site_of, KEY((uintptr_t)first, frame->process->number, bytes + entries),
               site);
    wmem_array_append(objects->sites, (const void *)&site, 1);
    return site;
}

static registered_buffer *buffer_of(const verbs_step *step, const call_site *site)
{
    object_model *objects = step->objects;
    uint64_t start = step->call->mr.start.number;
    /* Registering a buffer once with each adapter is no repetition. */
    uint64_t owner = (uint64_t)site->process->number << 32 | step->frame->context->device->number;
    const map_key *key = KEY(owner, start, site->bytes);
    registered_buffer *buffer = keymap_get(objects->buffer_of, key);

    if (!buffer) {
        buffer = wmem_new(objects->scope, registered_buffer);
        *buffer = (registered_buffer){site, start, wmem_array_get_count(objects->buffers),
                                      .first_in = step->now};
        keymap_put(objects->buffer_of, key, buffer);
        wmem_array_append(objects->buffers, (const void *)&buffer, 1);
    }
    return buffer;
}

static void count_registration(const verbs_step *step, const call_site *site)
{
    const map_key *key = KEY(site->process->number);
    registered_memory *memory = keymap_get(step->objects->memory_of, key);

    if (!memory) {
        memory = wmem_new0(step->objects->scope, registered_memory);
        keymap_put(step->objects->memory_of, key, memory);
    }
    memory->regions++;
    memory->bytes += site->bytes;
    if (!memory->largest ||
        site->live * site->bytes > memory->largest->live * memory->largest->bytes)
        memory->largest = site;
    if (!step->call->mr.start.seen)
        return;

    registered_buffer *buffer = buffer_of(step, site);
    buffer->times++;
    buffer->nanoseconds += step->call->duration;
    buffer->last_in = step->now;
    step->frame->buffer = buffer;
}

void sites_count_call(const verbs_step *step)
{
    verbs_frame *frame = step->frame;

    /* The time that a thread waits for an event is not spent on anything. */
    if (verbs_waits_for_event(step->call) && !frame->made)
        return;

    call_site *site = site_of(step);
    frame->site = site;
    frame->duration = verbs_waits_for_event(step->call) ? 0 : step->call->duration;
    site->calls++;
    site->nanoseconds += frame->duration;
    site->last_in = step->now;
    if (frame->made) {
        frame->made->site = site;
        site->live++;
    }
    if (site->bytes)
        count_registration(step, site);
}

void sites_release(const object_model *objects, verbs_object *object)
{
    call_site *site = object->site;

    if (!site)
        return;
    site->live--;
    if (site->bytes) {
        registered_memory *memory = keymap_get(objects->memory_of, KEY(site->process->number));
        memory->regions--;
        memory->bytes -= site->bytes;
    }
}

registered_memory sites_memory_of(const object_model *objects, const verbs_process *process)
{
    const registered_memory *memory = keymap_get(objects->memory_of, KEY(process->number));

    return memory ? *memory : (registered_memory){0};
}
