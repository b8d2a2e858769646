#!/bin/sh
# Runs in the guest: records each scenario of two-ends, with what it printed, into /run/share.
# SPDX-License-Identifier: GPL-2.0-or-later
set -eu
lab=/run/project/tests/labs
# shellcheck source=../labs/guest/timing.sh
. "$lab/guest/timing.sh"

record() { # NAME ARGUMENTS...: of rdmadump
    name=$1
    shift
    rdmadump -q -w "$name.pcap" "$@" >"$name.txt" || true
}

for scenario in $(two-ends --list); do
    set -- record "$scenario" --data-path -- two-ends "$scenario"
    case $scenario in
    send | write | reconnect | command | unused_*) without_retries "$@" ;;
    *) "$@" ;;
    esac
done
for scenario in wrong_qpn no_qp_access no_reads other_pd_rkey deregistered_rkey beyond_remote; do
    record "plain_$scenario" -- two-ends "$scenario"
done

# Nothing joins the two dummy interfaces.
ip link add dummy1 address 02:00:00:00:00:02 up type dummy
rdma link add rxe1 type rxe netdev dummy1
record link_local -- two-ends send rxe0 0 rxe1 0

# shellcheck source=../labs/wire/up.sh
. "$lab/wire/up.sh"

# NAME HOST DEVICE ARGUMENTS...: a host is a name and process IDs of its own.
pingpong() {
    file=$1-$2.pcap host=$2 device=$3
    shift 3
    # shellcheck disable=SC2016 # expanded by the inner shell
    unshare --uts --pid --fork --mount-proc sh -c 'hostname "$0" && exec "$@"' "$host" \
        rdmadump -q -w "$file" -- ibv_rc_pingpong -d "$device" -g 1 -n 3 "$@" >/dev/null || true
}
two_hosts() { # NAME PORT MTU: the client's; the server has 1024
    pingpong "$1" node1 rxeB -p "$2" -m 1024 &
    until ss -Hltn | grep -q ":$2 "; do sleep 0.1; done
    pingpong "$1" node2 rxeA -p "$2" -m "$3" 127.0.0.1
    wait $!
}
without_retries two_hosts same_mtu 18601 1024
without_retries two_hosts other_mtu 18602 512

# With the packets, which stand in for --data-path.
with_packets() { # SCENARIO
    packets=$TMPDIR/wire_$1-a0.pcap
    rm -f "$packets" "$TMPDIR/$1"
    tcpdump -Z root -i a0 --immediate-mode -U -w "$packets" udp 2>"$TMPDIR/$1" &
    await_text listening "$TMPDIR/$1" $!
    record "wire_$1" -- two-ends "$1" rxeA 1 rxeB 1
    mark_wire 'the end'
    await_text 'the end' "$packets" $!
    kill $!
    wait $!
    cp "$packets" .
}
without_retries with_packets swapped_rkey
with_packets wrong_qpn
with_packets no_receive

record wire_cut -- two-ends command rxeA 1 rxeB 1 'tc -n switch qdisc add dev sb root netem loss 100%'
tc -n switch qdisc del dev sb root
record networks -- two-ends send rxe0 1 rxeB 1
record port_down -- two-ends command rxeA 1 rxeB 1 'ip link set b0 down'
