/* Why a key did not open the memory that a request named.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

#include "model/connections/regions.h"

typedef struct {
    const inquiry *in;
    const recorded_qp *qp;    /* from which it is told */
    const recorded_qp *owner; /* whose adapter checked the key */
    bool remote;              /* an rkey, not an lkey */
    uint32_t needed;          /* access flags */
    diagnosis *found;
} access_attempt;

static const char *key_name(const access_attempt *attempt)
{
    return attempt->remote ? "rkey" : "lkey";
}

static const char *owner_name(const access_attempt *attempt)
{
    return attempt->owner == attempt->qp ? "the program" : "the peer";
}

static uint32_t key_of(const access_attempt *attempt, const memory_region *region)
{
    return attempt->remote ? region->rkey : region->lkey;
}

static time_gap gap_from(const access_attempt *attempt, uint32_t frame)
{
    return gap_to_symptom(attempt->in, attempt->owner, frame, attempt->qp);
}

/* Adapters give a key out again. This is the last region to get it before the request failed. */
static const memory_region *region_with(const access_attempt *attempt, uint32_t key)
{
    const memory_region *region =
        regions_find(attempt->in->model->regions, attempt->owner->device, key, attempt->remote);

    for (unsigned n = 0; region && n < MAX_REUSES; n++) {
        const memory_region *earlier =
            attempt->remote ? region->earlier_rkey : region->earlier_lkey;
        time_gap gap = gap_from(attempt, region->created_in);

        if (!earlier || (gap.bounded ? gap.most : gap.shown) >= 0)
            break;
        region = earlier;
    }
    return region;
}

static bool blame(const access_attempt *attempt, const char *variant, const memory_region *region,
                  const char *reason)
{
    *attempt->found = (diagnosis){attempt->remote ? FINDING_REMOTE_ACCESS : FINDING_LOCAL_ACCESS,
                                  reason, .culprit = attempt->owner, .variant = variant,
                                  .also_in = region ? region->created_in : 0};
    return true;
}

static bool blame_deregistration(const access_attempt *attempt, const memory_region *region,
                                 const char *what)
{
    time_gap gap = gap_from(attempt, region->gone_in);

    if (!region->gone_in || (gap.bounded ? gap.most : gap.shown) < 0)
        return false;
    blame(attempt, "deregistered", region,
          say(attempt->in, "%s had deregistered %s%s", owner_name(attempt), what,
              say_where(attempt->in, "called", region->gone_caller)));
    attempt->found->likely = !gap_is_positive(gap);
    attempt->found->also_in = region->gone_in;
    attempt->found->caller = region->gone_caller;
    return true;
}

/* What is absent proves something only if every key of the PD is in the capture. */
static bool knows_all_keys(const access_attempt *attempt)
{
    const verbs_object *pd = attempt->owner->pd;

    return pd && recorded_whole(attempt->in, attempt->owner, pd->created_in) &&
           regions_are_all_known(attempt->in->model->regions, pd);
}

static bool blame_unknown_key(const access_attempt *attempt, uint32_t key, const char *named)
{
    const inquiry *in = attempt->in;
    const memory_region *swapped = region_with(attempt, GUINT32_SWAP_LE_BE(key));
    const pd_contents *contents = regions_of_pd(in->model->regions, attempt->owner->pd);
    const memory_region *latest = attempt->remote ? contents->latest_remote : contents->latest;

    if (swapped)
        return blame(attempt, "swapped", swapped,
                     say(in, "%s, and %s registered " V_REGISTERED ": the bytes are swapped", named,
                         owner_name(attempt), key_of(attempt, swapped)));
    if (!knows_all_keys(attempt))
        return false;

    const memory_region *own =
        attempt->remote ? regions_find(in->model->regions, attempt->qp->device, key, true) : NULL;
    return blame(attempt, "unknown", latest,
                 say(in, "%s, which %s%s", named,
                     own && own->process == attempt->qp->process
                         ? "is the key of its own region, not of the peer's"
                         : say(in, "%s never registered", owner_name(attempt)),
                     latest ? say(in, "; the latest %s of that PD is " V_REGISTERED,
                                  key_name(attempt), key_of(attempt, latest))
                            : ""));
}

static bool check_range(const access_attempt *attempt, const memory_range *range)
{
    const inquiry *in = attempt->in;
    const memory_region *region = region_with(attempt, range->key);
    const char *key =
        say(in, "%s " VALUE("%s", "0x%x"), key_name(attempt), key_name(attempt), range->key);
    const char *named =
        say(in, "%s names %s",
            attempt->remote || attempt->owner == attempt->qp ? "it" : "the peer's receive", key);

    if (!region)
        return blame_unknown_key(attempt, range->key, named);

    const char *where = say_where(in, "registered", region->caller);
    uint64_t offset = range->address - region->iova;

    if (attempt->owner->pd && region->pd != attempt->owner->pd)
        return blame(attempt, "other PD", region,
                     say(in, "%s, whose region is in another PD than %s QP%s", named,
                         attempt->owner == attempt->qp ? "the" : "the peer's", where));
    if (range->address < region->iova || offset > region->length ||
        range->length > region->length - offset)
        return blame(attempt, "range", region,
                     say(in,
                         "%s for " V_LENGTH " bytes at " V_MEMORY_ADDRESS
                         ", and that region has " V_REGION_LENGTH
                         " bytes at " VALUE_TEXT("region_address", "0x%" PRIx64) "%s",
                         named, (uint64_t)range->length, range->address, region->length,
                         region->iova, where));
    if (attempt->needed & ~region->access)
        return blame(attempt, "flags", region,
                     say(in, "%s, whose region lacks " V_MISSING "%s", named,
                         say_access(in, attempt->needed & ~region->access), where));
    return blame_deregistration(attempt, region, say(in, "the region of %s", key));
}

/* Without the request's key, the cause is still plain when no region of the PD could have served.
 */
static bool check_whole_pd(const access_attempt *attempt, uint32_t any_of)
{
    const inquiry *in = attempt->in;
    const pd_contents *contents = regions_of_pd(in->model->regions, attempt->owner->pd);
    const char *pd = attempt->owner == attempt->qp ? "its PD" : "the PD of the peer's QP";

    if (!knows_all_keys(attempt))
        return false;
    if (!contents->regions)
        return blame(attempt, "other PD", NULL, say(in, "%s has no memory region", pd));
    if (any_of && !(contents->access & any_of))
        return blame(attempt, "flags", contents->latest,
                     say(in, "no region of %s allows " V_MISSING "%s", pd,
                         any_of == ACCESS_ANY_REMOTE ? "remote access" : say_access(in, any_of),
                         say_where(in, "the latest is registered", contents->latest->caller)));
    return contents->regions == 1 &&
           blame_deregistration(attempt, contents->latest, say(in, "the only region of %s", pd));
}

bool explain_remote_keys(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const work_request *request = &notes_on(in, qp)->trouble.request;
    access_attempt attempt = {in,   qp, peer_of(in, qp), true, access_needed(request->operation),
                              found};

    if (!attempt.owner)
        return false;
    if (request->has_remote && request->remote.key)
        return check_range(&attempt, &request->remote);
    return check_whole_pd(&attempt, attempt.needed ? attempt.needed : ACCESS_ANY_REMOTE) ||
           (request->has_remote && check_range(&attempt, &request->remote));
}

bool explain_local_keys(const inquiry *in, const recorded_qp *qp, const recorded_qp *owner,
                        diagnosis *found)
{
    const work_request *request = &notes_on(in, owner)->trouble.request;
    bool is_written = owner != qp || (request->operation && request->operation != OPERATION_SEND &&
                                      request->operation != OPERATION_WRITE);
    access_attempt attempt = {in, qp, owner, false, is_written ? ACCESS_LOCAL_WRITE : 0, found};

    for (unsigned i = 0; i < request->local_count; i++) {
        if (request->local[i].length && check_range(&attempt, &request->local[i]))
            return true;
    }
    if (request->local_count)
        return false;
    if (check_whole_pd(&attempt, attempt.needed))
        return true;
    /* It is not known whether the request was one that writes. */
    if (request->operation || !check_whole_pd(&attempt, ACCESS_LOCAL_WRITE))
        return false;
    found->likely = true;
    return true;
}
