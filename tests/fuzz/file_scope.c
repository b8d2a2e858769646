/* The targets of the linker's --wrap options; see file_scope.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "file_scope.h"

#include "base/compat.h"

#define MAX_ROUTINES 16

typedef void routine(void);

typedef struct {
    routine *list[MAX_ROUTINES];
    unsigned count;
} routines;

static routines at_open, after_first_pass, at_close;
static wmem_allocator_t *scope;

wmem_allocator_t *__real_wmem_file_scope(void);
void __real_p_add_proto_data(wmem_allocator_t *, packet_info *, int, uint32_t, void *);
void *__real_p_get_proto_data(wmem_allocator_t *, packet_info *, int, uint32_t);

wmem_allocator_t *__wrap_wmem_file_scope(void)
{
    if (!scope)
        scope = wmem_allocator_new(WMEM_ALLOCATOR_SIMPLE);
    return scope;
}

/* epan knows its own file scope by its address. */
static wmem_allocator_t *for_epan(wmem_allocator_t *allocator)
{
    return allocator == scope ? __real_wmem_file_scope() : allocator;
}

void __wrap_p_add_proto_data(wmem_allocator_t *allocator, packet_info *pinfo, int proto,
                             uint32_t key, void *data)
{
    __real_p_add_proto_data(for_epan(allocator), pinfo, proto, key, data);
}

void *__wrap_p_get_proto_data(wmem_allocator_t *allocator, packet_info *pinfo, int proto,
                              uint32_t key)
{
    return __real_p_get_proto_data(for_epan(allocator), pinfo, proto, key);
}

static void append(routines *to, routine *added)
{
    if (to->count == MAX_ROUTINES)
        abort();
    to->list[to->count++] = added;
}

static void run_all(const routines *all)
{
    for (unsigned i = 0; i < all->count; i++)
        all->list[i]();
}

void __wrap_register_init_routine(routine *added)
{
    append(&at_open, added);
}

void __wrap_register_cleanup_routine(routine *added)
{
    append(&at_close, added);
}

void __wrap_register_postseq_cleanup_routine(routine *added)
{
    append(&after_first_pass, added);
}

void file_scope_end_first_pass(void)
{
    run_all(&after_first_pass);
}

void file_scope_open(void)
{
    run_all(&at_open);
}

void file_scope_close(void)
{
    run_all(&at_close);
    wmem_free_all(__wrap_wmem_file_scope());
}
