/* From PortInfo's fields to a link's speed and width.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "speed_rules.h"

#define CAP_SWITCH_PKEY_TRAP (1U << 12)
#define CAP_EXTENDED_SPEEDS (1U << 14)
#define CAP_MASK2 (1U << 15)
#define CAP_CONNECTION_MANAGER (1U << 16)
#define CAP_MULTICAST_FDB_TOP (1U << 30)
#define CAP2_HDR (1U << 5)
#define CAP2_NDR (1U << 10)
#define CAP2_EXTENDED_SPEEDS2 (1U << 11)
#define CAP2_XDR (1U << 12)

#define EXT_HDR 4U
#define EXT_NDR 8U
#define EXT_NONE_ENABLED 30U
#define MLNX_FDR10 1U

static const capabilities every_capability = {UINT32_MAX, UINT16_MAX};

static link_codes codes_from(const field_value *width, const field_value *speed,
                             const field_value *ext, const field_value *ext2)
{
    return (link_codes){(uint8_t)width->number, (uint8_t)speed->number, (uint8_t)ext->number,
                        (uint8_t)ext2->number, 0};
}

port_reading port_reading_from(const port_values *values)
{
    return (port_reading){
        .own = {(uint32_t)values->capability_mask.number,
                (uint16_t)values->capability_mask2.number},
        .active = codes_from(&values->width_active, &values->speed_active, &values->ext_active,
                             &values->ext2_active),
        .enabled = codes_from(&values->width_enabled, &values->speed_enabled, &values->ext_enabled,
                              &values->ext2_enabled),
        .supported = codes_from(&values->width_supported, &values->speed_supported,
                                &values->ext_supported, &values->ext2_supported),
        .lid = (uint16_t)values->lid.number,
        .lmc = (uint8_t)values->lmc.number,
        .state = (uint8_t)values->state.number,
        .phys_state = (uint8_t)values->phys_state.number,
        .mtu = (uint8_t)values->mtu.number,
        .operational_vls = (uint8_t)values->operational_vls.number,
    };
}

static bool has_mask2(const capabilities *masks, unsigned bits)
{
    return masks->mask & CAP_MASK2 && (masks->mask2 & bits) == bits;
}

/* Drops the extended speeds that the masks deny. */
static link_codes advertised(link_codes codes, const capabilities *masks)
{
    if (!(masks->mask & CAP_EXTENDED_SPEEDS))
        codes.ext = 0;
    if (!has_mask2(masks, CAP2_HDR))
        codes.ext &= ~EXT_HDR;
    if (!has_mask2(masks, CAP2_NDR))
        codes.ext &= ~EXT_NDR;
    if (!has_mask2(masks, CAP2_EXTENDED_SPEEDS2 | CAP2_XDR))
        codes.ext2 = 0;
    return codes;
}

static link_speed active_speed(link_codes codes, const capabilities *masks)
{
    static const link_speed base[16] = {[1] = SPEED_SDR, [2] = SPEED_DDR, [4] = SPEED_QDR};
    static const link_speed extended[16] = {
        [1] = SPEED_FDR, [2] = SPEED_EDR, [EXT_HDR] = SPEED_HDR, [EXT_NDR] = SPEED_NDR};
    link_codes allowed = advertised(codes, masks);

    if (allowed.ext2)
        return allowed.ext2 == 1 ? SPEED_XDR : SPEED_UNKNOWN;
    /* Dropping a denied bit must not turn an unknown code into a known one. */
    if (masks->mask & CAP_EXTENDED_SPEEDS && codes.ext && !extended[codes.ext])
        return SPEED_UNKNOWN;
    if (allowed.ext)
        return extended[allowed.ext];
    if (base[codes.speed] == SPEED_QDR && codes.mlnx & MLNX_FDR10)
        return SPEED_FDR10;
    return base[codes.speed];
}

link_status link_status_of(const port_reading *reading, const capabilities *masks)
{
    link_status status = {
        .lid = reading->lid, .state = reading->state, .phys_state = reading->phys_state};

    if (reading->state <= PORT_DOWN)
        return status;
    status.up = true;
    status.lanes = (uint8_t)link_width_lanes(reading->active.width);
    status.reported = active_speed(reading->active, &every_capability);
    status.speed = masks ? active_speed(reading->active, masks) : status.reported;
    status.assumed = !masks && (reading->active.ext || reading->active.ext2);
    /* Where a field is reserved, a value that names no speed makes no claim. */
    if (status.reported == SPEED_UNKNOWN)
        status.reported = status.speed;
    return status;
}

const capabilities *own_capabilities(const port_reading *reading)
{
    return reading->own.mask ? &reading->own : NULL;
}

bool looks_like_switch_port0(const port_reading *reading)
{
    if (reading->own.mask & CAP_CONNECTION_MANAGER || reading->active.ext || reading->active.ext2)
        return false;
    return reading->own.mask & (CAP_SWITCH_PKEY_TRAP | CAP_MULTICAST_FDB_TOP) ||
           reading->active.speed <= 1;
}

static unsigned speed_set(link_codes codes, const capabilities *masks)
{
    codes = advertised(codes, masks ? masks : &every_capability);
    return (codes.speed & 7U) << SPEED_SDR | (codes.mlnx & MLNX_FDR10) << SPEED_FDR10 |
           (codes.ext & 15U) << SPEED_FDR | (codes.ext2 & 1U) << SPEED_XDR;
}

unsigned speeds_supported(const port_reading *reading, const capabilities *masks)
{
    return speed_set(reading->supported, masks);
}

unsigned speeds_enabled(const port_reading *reading, const capabilities *masks)
{
    link_codes codes = reading->enabled;

    if (codes.ext == EXT_NONE_ENABLED)
        codes.ext = 0;
    /* All ones stands for "whatever is supported". */
    return speed_set(codes, masks) & speeds_supported(reading, masks);
}

link_speed fastest_speed(unsigned speeds)
{
    return speeds ? (link_speed)g_bit_nth_msf(speeds, SPEED_COUNT) : SPEED_UNKNOWN;
}

unsigned most_lanes(unsigned width_codes)
{
    unsigned most = 0;

    for (unsigned code = 1; code <= width_codes; code <<= 1)
        most = MAX(most, link_width_lanes(width_codes & code));
    return most;
}

char *link_text(wmem_allocator_t *scope, unsigned lanes, link_speed speed)
{
    const char *name = speed == SPEED_UNKNOWN ? "unknown speed" : link_speed_name(speed);

    if (!lanes)
        return wmem_strdup_printf(scope, "unknown width, %s", name);
    return wmem_strdup_printf(scope, "%ux %s", lanes, name);
}
