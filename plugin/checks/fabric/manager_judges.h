/* The parts of judge_managers().
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MANAGER_JUDGES_H
#define RDMASHARK_MANAGER_JUDGES_H

#include "fabric_findings.h"
#include "model/fabric/managers.h"

#include "base/text.h"

/* missing_manager.c: returns whether there is a subnet in which none is working. */
bool judge_missing_managers(const analysis *known, verdict *result);

/* refusal_reasons.c. `swept`, which may be NULL, lends its LIDs to a host that only asked. */
void judge_refusals(const fabric_model *fabric, const subnet_managers *managers,
                    const fabric_subnet *swept, verdict *result);

/* partition_checks.c, key_checks.c */
void judge_partitions(const fabric_model *fabric, verdict *result);
void judge_keys(const fabric_model *fabric, verdict *result);

/* Adds the port that has the LID, or failing that the LID alone. */
void finding_add_lid(finding *found, const fabric_model *fabric, const fabric_subnet *subnet,
                     unsigned lid);
void finding_add_client(finding *found, const fabric_model *fabric, const fabric_subnet *subnet,
                        const sa_client *client);

#endif
