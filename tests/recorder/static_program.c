/* A program that no library can be preloaded into.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
int main(void)
{
    return 7;
}
