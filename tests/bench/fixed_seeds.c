/* Preloaded while instructions are counted. Wireshark seeds its hash tables from g_random_int(),
 * and the luck of that draw moves the cost of each frame by hundreds of instructions between runs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stdint.h>

uint32_t g_random_int(void)
{
    static uint64_t state = 1;

    /* Knuth's linear congruential generator from MMIX. */
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 32);
}
