"""A healthy pyverbs program: it sends one message to itself over an RC QP.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from pyverbs.addr import AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

RC, LOCAL_WRITE, GID_INDEX = 2, 1, 1

with Context(name="rxe0") as context, PD(context) as pd, CQ(context, 16) as cq:
    region = MR(pd, 4096, LOCAL_WRITE)
    qp = QP(pd, QPInitAttr(qp_type=RC, scq=cq, rcq=cq, cap=QPCap()))
    route = GlobalRoute(dgid=context.query_gid(1, GID_INDEX), sgid_index=GID_INDEX)
    attributes = QPAttr()
    attributes.ah_attr = AHAttr(gr=route, is_global=1, port_num=1)
    attributes.dest_qp_num = qp.qp_num
    qp.to_rts(attributes)
    qp.post_recv(RecvWR(num_sge=1, sg=[SGE(region.buf, 64, region.lkey)]))
    qp.post_send(SendWR(num_sge=1, sg=[SGE(region.buf + 64, 64, region.lkey)]))
    completions = []
    while len(completions) < 2:
        completions += cq.poll()[1]
    assert [completion.status for completion in completions] == [0, 0]
    qp.close()
    region.close()
