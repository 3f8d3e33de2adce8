// SPDX-License-Identifier: GPL-2.0-or-later
/* The data path. With no DMA device, an SGE's address is a kernel virtual address. */
#include "softib.h"

static bool copy_sges(const struct ib_sge *sge, int count, u32 offset, void *data, u32 len, bool into_sges)
{
	for (; count && len; sge++, count--) {
		void *at = (void *)(uintptr_t)sge->addr + offset;
		u32 n;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		n = min(len, sge->length - offset);
		memcpy(into_sges ? at : data, into_sges ? data : at, n);
		data += n, len -= n, offset = 0;
	}
	return !len;
}

static void *queue_frame(struct hca *h, const struct frame *f)
{
	u32 len = be16_to_cpu(f->len);
	struct sk_buff *skb = netdev_alloc_skb(h->cable, ETH_HLEN + sizeof(*f) + len);

	if (!skb)
		return NULL;
	skb_reserve(skb, ETH_HLEN);
	skb_put_data(skb, f, sizeof(*f));
	__skb_queue_tail(&h->outbox, skb);
	schedule_work(&h->sender);
	return skb_put(skb, len);
}

static void send_message(struct hca *h, struct qp *qp, const struct ib_send_wr *wr)
{
	struct frame f = { .kind = FRAME_RC, .slid = h->port.lid, .sqp = cpu_to_be32(qp->ib.qp_num),
			   .pkey = h->pkeys[qp->pkey_index], .dlid = cpu_to_be16(qp->dlid),
			   .dqp = cpu_to_be32(qp->dqp) };
	u32 total = 0, offset = 0;
	int i;

	if (qp->ib.qp_type != IB_QPT_RC) {
		const struct ib_ud_wr *ud = ud_wr(wr);
		__be64 sgid[] = { h->port.gid_prefix, port_guid(h) };

		f.kind = FRAME_UD;
		f.flags = to_ah(ud->ah)->grh ? FLAG_GRH : 0;
		f.dlid = cpu_to_be16(to_ah(ud->ah)->dlid);
		f.dqp = cpu_to_be32(ud->remote_qpn);
		f.qkey = cpu_to_be32(ud->remote_qkey & BIT(31) ? qp->qkey : ud->remote_qkey);
		if (qp->ib.qp_type == IB_QPT_GSI)
			f.pkey = h->pkeys[ud->pkey_index % PKEYS];
		memcpy(f.sgid, sgid, 16);
		memcpy(f.dgid, &to_ah(ud->ah)->dgid, 16);
	}
	for (i = 0; i < wr->num_sge; i++)
		total += wr->sg_list[i].length;
	do {
		u32 len = min_t(u32, total - offset, MAX_PAYLOAD);
		void *payload;

		f.len = cpu_to_be16(len);
		f.offset = cpu_to_be32(offset);
		f.flags |= offset + len == total ? FLAG_LAST : 0;
		payload = queue_frame(h, &f);
		if (!payload)
			return;
		copy_sges(wr->sg_list, wr->num_sge, offset, payload, len, false);
		offset += len;
		h->sent++;
	} while (offset < total);
}

int post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct hca *h = to_hca(ib->device);
	struct qp *qp = to_qp(ib);
	unsigned long irq;

	spin_lock_irqsave(&h->lock, irq);
	for (; wr; wr = wr->next) {
		struct ib_wc wc = { .wr_id = wr->wr_id, .qp = ib, .opcode = IB_WC_SEND };

		if (qp->state == IB_QPS_ERR)
			wc.status = IB_WC_WR_FLUSH_ERR;
		else if (wr->opcode != IB_WR_SEND)
			wc.status = IB_WC_LOC_QP_OP_ERR;
		else if (!ib->qp_num || port_state(h) == IB_PORT_ACTIVE)
			send_message(h, qp, wr);
		if (wc.status || qp->signal_all || (wr->send_flags & IB_SEND_SIGNALED))
			complete_work(ib->send_cq, &wc);
	}
	spin_unlock_irqrestore(&h->lock, irq);
	return 0;
}

int post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct hca *h = to_hca(ib->device);
	struct qp *qp = to_qp(ib);
	unsigned long irq;

	spin_lock_irqsave(&h->lock, irq);
	for (; wr && qp->count < qp->size && wr->num_sge <= MAX_SGE; wr = wr->next) {
		struct receive *r = &qp->ring[(qp->head + qp->count++) % qp->size];

		r->id = wr->wr_id;
		r->count = wr->num_sge;
		memcpy(r->sge, wr->sg_list, wr->num_sge * sizeof(*r->sge));
	}
	if (qp->state == IB_QPS_ERR)
		flush_receives(qp);
	spin_unlock_irqrestore(&h->lock, irq);
	if (wr)
		*bad = wr;
	return wr ? -ENOMEM : 0;
}

/* Same partition, and at least one side a full member. */
static bool pkeys_match(__be16 x, __be16 y)
{
	u16 a = be16_to_cpu(x), b = be16_to_cpu(y);

	return (a & 0x7fff) && !((a ^ b) & 0x7fff) && ((a | b) & 0x8000);
}

static void deliver(struct hca *h, struct qp *qp, struct frame *f)
{
	struct receive *r = &qp->ring[qp->head];
	u32 offset = be32_to_cpu(f->offset), len = be16_to_cpu(f->len);
	struct ib_wc wc = { .slid = be16_to_cpu(f->slid), .src_qp = be32_to_cpu(f->sqp),
			    .pkey_index = qp->pkey_index };

	if (!qp->count || (qp->state != IB_QPS_RTR && qp->state != IB_QPS_RTS))
		return;
	if (qp->ib.qp_type == IB_QPT_GSI)
		for (wc.pkey_index = 0; wc.pkey_index < PKEYS - 1; wc.pkey_index++)
			if (pkeys_match(h->pkeys[wc.pkey_index], f->pkey))
				break;
	if (qp->ib.qp_num && !pkeys_match(h->pkeys[wc.pkey_index], f->pkey))
		return;
	if (qp->ib.qp_type == IB_QPT_UD && be32_to_cpu(f->qkey) != qp->qkey)
		return;
	if (f->kind == FRAME_UD) {
		struct ib_grh grh = { .version_tclass_flow = cpu_to_be32(6 << 28), .next_hdr = 0x1b };

		memcpy(&grh.sgid, f->sgid, 16);
		memcpy(&grh.dgid, f->dgid, 16);
		copy_sges(r->sge, r->count, 0, &grh, sizeof(grh), true);
		wc.wc_flags = f->flags & FLAG_GRH ? IB_WC_GRH : 0;
		offset += sizeof(grh);
	}
	if (!copy_sges(r->sge, r->count, offset, f + 1, len, true) || !(f->flags & FLAG_LAST))
		return;
	wc.byte_len = offset + len;
	finish_receive(qp, &wc);
}

static void link_report(struct hca *h, const struct frame *f)
{
	u32 epoch = be32_to_cpu(f->offset);

	h->symbol_errors = be32_to_cpu(f->qkey);
	if (epoch == h->epoch)
		return;
	h->epoch = epoch;
	h->port.link_width_active = f->flags ?: 2;
	set_port_state(h, f->flags ? IB_PORT_INIT : IB_PORT_DOWN);
}

static void receive_frame(struct hca *h, struct sk_buff *skb)
{
	struct frame *f = (void *)skb->data;
	unsigned long irq;
	struct qp *qp;

	if (skb->len < sizeof(*f) || skb->len < sizeof(*f) + be16_to_cpu(f->len))
		return;
	spin_lock_irqsave(&h->lock, irq);
	if (f->kind == FRAME_LINK) {
		link_report(h, f);
	} else {
		bool multicast = be32_to_cpu(f->dqp) == IB_MULTICAST_QPN;

		h->received++;
		list_for_each_entry(qp, &h->qps, node)
			if (multicast ? find_group(qp, f->dgid) >= 0 : qp->ib.qp_num == be32_to_cpu(f->dqp))
				deliver(h, qp, f);
	}
	spin_unlock_irqrestore(&h->lock, irq);
}

int from_cable(struct sk_buff *skb, struct net_device *dev, struct packet_type *tap, struct net_device *orig)
{
	skb = skb_share_check(skb, GFP_ATOMIC);
	if (skb && !skb_linearize(skb))
		receive_frame(container_of(tap, struct hca, tap), skb);
	consume_skb(skb);
	return 0;
}

void drain_outbox(struct work_struct *work)
{
	struct hca *h = container_of(work, struct hca, sender);

	for (;;) {
		struct sk_buff *skb;
		struct frame *f;

		spin_lock_irq(&h->lock);
		skb = __skb_dequeue(&h->outbox);
		spin_unlock_irq(&h->lock);
		if (!skb)
			return;
		f = (void *)skb->data;
		if (f->kind != FRAME_HELLO && f->dlid && f->dlid == h->port.lid) {
			receive_frame(h, skb);
			consume_skb(skb);
			continue;
		}
		skb_reset_network_header(skb);
		skb->protocol = htons(ETH_P_SOFTIB);
		dev_hard_header(skb, h->cable, ETH_P_SOFTIB, h->cable->broadcast, NULL, skb->len);
		dev_queue_xmit(skb);
	}
}

void heartbeat(struct work_struct *work)
{
	struct hca *h = container_of(work, struct hca, heartbeat.work);

	spin_lock_irq(&h->lock);
	queue_frame(h, &(struct frame){ .kind = FRAME_HELLO, .offset = cpu_to_be32(h->nonce), .qkey = h->port.cap_mask });
	spin_unlock_irq(&h->lock);
	schedule_delayed_work(&h->heartbeat, HZ);
}
