/* The checks of routes. Each looks at what the survey found.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ROUTE_CHECKS_H
#define RDMASHARK_ROUTE_CHECKS_H

#include "fabric_findings.h"
#include "model/fabric/route_survey.h"

/* Each raises at most one finding, and returns it or NULL. */
finding *check_route_fault(verdict *result, const route_fault *leader);
finding *check_credit_loop(verdict *result, const route_island *island);
finding *check_route_balance(verdict *result, const route_island *island);

#endif
