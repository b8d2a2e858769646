"""A small model of an RC connection that recovers by going back, over a network that damages it.

It shares no code or rule with the plugin: the two ends keep their own state, and each packet
carries the truth about itself.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import heapq
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count

from labs.wire.packets import (
    GOOD,
    MICROSECOND,
    MILLISECOND,
    SEQUENCE_ERROR,
    Connection,
    Packet,
)

GAP, FLIGHT, DETOUR, TIMEOUT = MICROSECOND, 5 * MICROSECOND, 30 * MICROSECOND, 16 * MILLISECOND


@dataclass(frozen=True)
class Damage:
    loss: float = 0
    answer_loss: float = 0
    reordering: float = 0
    sniffer_loss: float = 0
    sniffer_copies: float = 0


@dataclass(frozen=True)
class Seen:
    packet: Packet
    truth: frozenset[str] = frozenset()


@dataclass
class Run:
    """After play(), `taps` has what a sniffer beside each end saw, and `counts` what happened."""

    connection: Connection
    damage: Damage
    seeded: random.Random
    first_psn: int
    length: int = 150
    window: int = 16
    taps: dict[str, list[Seen]] = field(default_factory=lambda: {"requester": [], "responder": []})
    counts: Counter = field(default_factory=Counter)

    def play(self) -> "Run":
        self.now = self.next = self.highest = self.acked = self.expected = self.timer = 0
        self.busy = self.has_naked = self.going_back = False
        self.events: list[tuple[int, int, Callable[[], None]]] = []
        self.order, self.ids = count(), count(self.seeded.randrange(1 << 16))
        self.send()
        while self.events:
            self.now, _, action = heapq.heappop(self.events)
            action()
        assert self.acked == self.length
        return self

    def later(self, delay: int, action: Callable[[], None]) -> None:
        heapq.heappush(self.events, (self.now + delay, next(self.order), action))

    def happens(self, chance: float) -> bool:
        return self.seeded.random() < chance

    def sniff(self, tap: str, seen: Seen) -> None:
        seen = replace(seen, packet=replace(seen.packet, time=self.now))
        if not self.happens(self.damage.sniffer_loss):
            self.taps[tap].append(seen)
            if self.happens(self.damage.sniffer_copies):
                self.taps[tap].append(replace(seen, truth=frozenset({"duplicate"})))

    def ip_id(self) -> int:
        return next(self.ids) % (1 << 16)

    def send(self) -> None:
        self.busy = self.next < min(self.length, self.acked + self.window)
        if not self.busy:
            return
        number, truth = self.next, set()
        if number < self.highest:
            truth = {"retransmission", "retry"} if self.going_back else {"retransmission"}
        self.counts.update(truth)
        self.going_back = False
        self.next += 1
        self.highest = max(self.highest, self.next)
        packet = self.connection.request(self.first_psn + number, ip_id=self.ip_id())
        seen = Seen(packet, frozenset(truth))
        self.sniff("requester", seen)
        if self.happens(self.damage.loss):
            self.counts["lost"] += 1
        else:
            detour = DETOUR if self.happens(self.damage.reordering) else 0
            self.later(FLIGHT + detour, lambda: self.receive(number, seen))
        if number == self.acked:
            self.start_timer()
        self.later(GAP, self.send)

    def start_timer(self) -> None:
        self.timer = started = self.timer + 1

        def expire() -> None:
            if self.timer == started and self.acked < self.highest:
                self.go_back()

        self.later(TIMEOUT, expire)

    def go_back(self) -> None:
        self.next, self.going_back = self.acked, True
        if not self.busy:
            self.send()

    def receive(self, number: int, seen: Seen) -> None:
        self.sniff("responder", seen)
        if number == self.expected:
            self.expected += 1
            self.has_naked = False
        elif number < self.expected:
            self.counts["duplicate_request"] += 1
        elif not self.has_naked:
            self.has_naked = True
            self.counts["nak"] += 1
            self.answer(self.expected, SEQUENCE_ERROR)
        if number < self.expected:
            self.answer(self.expected - 1, GOOD)

    def answer(self, number: int, syndrome: int) -> None:
        packet = self.connection.ack(self.first_psn + number, syndrome, ip_id=self.ip_id())
        seen = Seen(packet, frozenset({"nak"} if syndrome == SEQUENCE_ERROR else ()))
        self.sniff("responder", seen)
        if self.happens(self.damage.answer_loss):
            self.counts["lost"] += 1
        else:
            self.later(FLIGHT, lambda: self.hear(number, syndrome, seen))

    def hear(self, number: int, syndrome: int, seen: Seen) -> None:
        self.sniff("requester", seen)
        acked = number + (syndrome == GOOD)
        if acked > self.acked:
            self.acked, self.next = acked, max(self.next, acked)
            self.start_timer()
        if syndrome == SEQUENCE_ERROR:
            self.go_back()
        elif not self.busy:
            self.send()
