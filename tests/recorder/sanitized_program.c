/* A program with AddressSanitizer that chooses that library's settings itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <sanitizer/asan_interface.h>

const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

int main(void)
{
    return 7;
}
