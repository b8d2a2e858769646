/* Puts a function of ours in one of the verbs library's tables, in front of the provider's.
 *
 * A wrapper must find the provider's function at no cost, since programs poll in a tight loop. So
 * each operation has several copies of its wrapper, and each copy stands for one function: a
 * process has only a few providers, however many contexts and queues it has.
 *
 *     DEFINE_WRAPPER(int, poll_cq, (struct lib_cq *cq), cq) { return CALL(poll_cq)(cq); }
 *     ...
 *     wrap(&poll_cq_wrappers, &context->ops[OP_POLL_CQ]);
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WRAPPERS_H
#define RDMADUMP_WRAPPERS_H

#include <stdbool.h>

#include "verbs_library.h"

#define WRAPPER_COPIES 8

struct wrappers {
    operation next[WRAPPER_COPIES];
    operation copies[WRAPPER_COPIES];
};

#define WRAPPER static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* Within a wrapper: the provider's function. */
#define CALL(name) ((name##_function *)next)

/* clang-format off */
#define EACH_COPY(X, ...)                                                                          \
    X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__)                        \
    X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): these take types and lists of parameters */
#define COPY_NAME(number, name) (operation)name##_##number,
#define COPY_BODY(number, type, name, parameters, ...)                                             \
    static type name##_##number parameters                                                         \
    {                                                                                              \
        return name(name##_wrappers.next[number], __VA_ARGS__);                                    \
    }
#define WITH_NEXT(...) (operation next, __VA_ARGS__)

/* Starts the definition of a wrapper, whose body follows. */
#define DEFINE_WRAPPER(type, name, parameters, ...)                                                \
    typedef type name##_function parameters;                                                       \
    static struct wrappers name##_wrappers;                                                        \
    WRAPPER type name WITH_NEXT parameters;                                                        \
    EACH_COPY(COPY_BODY, type, name, parameters, __VA_ARGS__)                                      \
    static struct wrappers name##_wrappers = {.copies = {EACH_COPY(COPY_NAME, name)}};             \
    WRAPPER type name WITH_NEXT parameters
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* True if the entry is now ours, or is empty. False if every copy is taken. */
bool wrap(struct wrappers *wrappers, operation *entry);

#endif
