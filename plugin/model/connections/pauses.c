/* A pause lasts until its time is up or the next frame for that priority replaces it. A time of 0
 * ends it at once.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "pauses.h"

#include <string.h>

#define BITS_IN_QUANTUM 512

pause_model *pause_model_new(wmem_allocator_t *scope, unsigned link_gbps)
{
    pause_model *model = wmem_new(scope, pause_model);

    *model = (pause_model){scope, MAX(link_gbps, 1), keymap_new(scope),
                           .senders = wmem_array_new(scope, sizeof(pauser *))};
    return model;
}

int64_t pause_length(const pause_model *model, uint16_t quanta)
{
    return (int64_t)quanta * BITS_IN_QUANTUM / model->link_gbps;
}

int64_t paused_time(const paused_priority *priority, int64_t now)
{
    return priority->total + CLAMP(now, priority->since, priority->until) - priority->since;
}

void pauses_note(pause_model *model, flow_model *flows, const pause_summary *pause)
{
    map_key key = {{0, pause->tap}};
    const wire_tap *tap = flows_enter_tap(flows, pause->tap, pause->time);

    memcpy(key.words, pause->sender, MAC_SIZE);

    pauser *sender = keymap_get(model->by_sender, &key);
    if (!sender && wmem_array_get_count(model->senders) >= flows->max_streams) {
        count_event(&flows->over_limit, pause->frame);
        return;
    }
    if (!sender) {
        sender = wmem_new0(model->scope, pauser);
        memcpy(sender->mac, pause->sender, MAC_SIZE);
        sender->tap = tap;
        keymap_put(model->by_sender, &key, sender);
        wmem_array_append(model->senders, (const void *)&sender, 1);
    }
    model->frames++;
    for (unsigned i = 0; i < PAUSE_PRIORITIES; i++) {
        paused_priority *priority = &sender->priorities[pause->whole_link ? WHOLE_LINK : i];

        if (!(pause->priorities >> i & 1))
            continue;
        priority->total = paused_time(priority, pause->time);
        priority->since = MAX(pause->time, priority->since);
        priority->until = priority->since + pause_length(model, pause->quanta[i]);
        if (pause->quanta[i])
            count_event(&priority->pauses, pause->frame);
    }
}
