/* Which state changes the kernel allows a QP, and with which attributes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERBS_QP_RULES_H
#define RDMASHARK_VERBS_QP_RULES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool legal;
    uint32_t required, allowed; /* attribute masks; `allowed` includes `required` */
} qp_rule;

/* False for the types whose rules are the driver's own, such as mlx5's DC. */
bool qp_rules_cover(uint32_t type);
/* `type` must be covered, and the states below QPS_COUNT. */
qp_rule qp_rule_for(uint32_t type, uint32_t from, uint32_t to);

#endif
