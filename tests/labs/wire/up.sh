# shellcheck shell=sh
# Source this in the guest. It joins two soft-RoCE devices by a wire that can be damaged:
#
#     rxeA, $A on a0 ── sa [a bridge in the namespace "switch"] sb ── b0, $B, rxeB
#
# A qdisc on sb damages what goes from A to B, and one on sa what comes back.
# SPDX-License-Identifier: GPL-2.0-or-later
A=198.51.100.1 B=198.51.100.2
modprobe --all veth bridge sch_netem
echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
ip netns add switch

# rxe works only in the first namespace, so both addresses are local. These rules send a packet for
# either over the wire, and consult the local table only for one that has crossed it.
ip -batch - <<END
link add a0 address 02:00:00:00:00:0a type veth peer name sa netns switch
link add b0 address 02:00:00:00:00:0b type veth peer name sb netns switch
address add $A/32 dev a0
address add $B/32 dev b0
link set a0 up
link set b0 up
rule add pref 10 iif a0 lookup local
rule add pref 11 iif b0 lookup local
rule add pref 20 to $B lookup 101
rule add pref 21 to $A lookup 102
rule add pref 30 lookup local
rule del pref 0
route add $B dev a0 src $A table 101
route add $A dev b0 src $B table 102
neigh add $B lladdr 02:00:00:00:00:0b dev a0
neigh add $A lladdr 02:00:00:00:00:0a dev b0
END
ip -n switch -batch - <<END
link add br0 up type bridge
link set sa master br0 up
link set sb master br0 up
END
echo 1 | tee /proc/sys/net/ipv4/conf/a0/accept_local >/proc/sys/net/ipv4/conf/b0/accept_local
rdma link add rxeA type rxe netdev a0
rdma link add rxeB type rxe netdev b0
# The kernel would otherwise cache its counters for some milliseconds.
echo 0 | tee /sys/class/infiniband/rxeA/ports/1/hw_counters/lifespan \
    >/sys/class/infiniband/rxeB/ports/1/hw_counters/lifespan

# Sends a datagram to port 9. Once a sniffer has written it, it has written all that came before.
mark_wire() { # TEXT
    bash -c 'echo "$0" >"/dev/udp/$1/9"' "$1" "$B"
}
