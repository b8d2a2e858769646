/* Link speeds and widths.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_speed.h"

static const struct {
    const char *name;
    double lane_rate;
} speeds[SPEED_COUNT] = {
    [SPEED_UNKNOWN] = {"unknown", 0}, [SPEED_SDR] = {"SDR", 2.5},    [SPEED_DDR] = {"DDR", 5},
    [SPEED_QDR] = {"QDR", 10},        [SPEED_FDR10] = {"FDR10", 10}, [SPEED_FDR] = {"FDR", 14},
    [SPEED_EDR] = {"EDR", 25},        [SPEED_HDR] = {"HDR", 50},     [SPEED_NDR] = {"NDR", 100},
    [SPEED_XDR] = {"XDR", 200},
};

const char *link_speed_name(link_speed speed)
{
    return speeds[speed].name;
}

link_speed link_speed_from_verbs(uint64_t code)
{
    for (link_speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
        if (code == UINT64_C(1) << (speed - SPEED_SDR))
            return speed;
    }
    return SPEED_UNKNOWN;
}

unsigned link_width_lanes(uint64_t code)
{
    static const uint8_t lanes[] = {[1] = 1, [2] = 4, [4] = 8, [8] = 12, [16] = 2};

    return code < sizeof lanes ? lanes[code] : 0;
}

double link_rate(link_speed speed, unsigned lanes)
{
    return speeds[speed].lane_rate * lanes;
}
