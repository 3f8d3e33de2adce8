// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues and queue pairs. */
#include "softib.h"

static void cq_notify(struct tasklet_struct *t)
{
	struct cq *cq = container_of(t, struct cq, notifier);

	if (cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

void complete_work(struct ib_cq *ib, const struct ib_wc *wc)
{
	struct cq *cq = to_cq(ib);

	if (WARN_ON_ONCE(cq->count == cq->size))
		return;
	cq->ring[(cq->head + cq->count++) % cq->size] = *wc;
	if (cq->armed) {
		cq->armed = false;
		tasklet_schedule(&cq->notifier);
	}
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct uverbs_attr_bundle *u)
#else
int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *u)
#endif
{
	struct cq *cq = to_cq(ib);

	cq->size = ib->cqe = attr->cqe;
	cq->ring = kvcalloc(cq->size, sizeof(*cq->ring), GFP_KERNEL);
	tasklet_setup(&cq->notifier, cq_notify);
	return cq->ring ? 0 : -ENOMEM;
}

int destroy_cq(struct ib_cq *ib, struct ib_udata *u)
{
	tasklet_kill(&to_cq(ib)->notifier);
	kvfree(to_cq(ib)->ring);
	return 0;
}

int poll_cq(struct ib_cq *ib, int most, struct ib_wc *wc)
{
	struct hca *h = to_hca(ib->device);
	struct cq *cq = to_cq(ib);
	unsigned long irq;
	int n;

	spin_lock_irqsave(&h->lock, irq);
	for (n = 0; n < most && cq->count; n++, cq->count--) {
		wc[n] = cq->ring[cq->head];
		cq->head = (cq->head + 1) % cq->size;
	}
	spin_unlock_irqrestore(&h->lock, irq);
	return n;
}

int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	struct hca *h = to_hca(ib->device);
	unsigned long irq;
	int missed;

	spin_lock_irqsave(&h->lock, irq);
	to_cq(ib)->armed = true;
	missed = (flags & IB_CQ_REPORT_MISSED_EVENTS) && to_cq(ib)->count;
	spin_unlock_irqrestore(&h->lock, irq);
	return missed;
}

void finish_receive(struct qp *qp, struct ib_wc *wc)
{
	wc->wr_id = qp->ring[qp->head].id;
	wc->qp = &qp->ib;
	wc->opcode = IB_WC_RECV;
	wc->port_num = 1;
	qp->head = (qp->head + 1) % qp->size;
	qp->count--;
	complete_work(qp->ib.recv_cq, wc);
}

void flush_receives(struct qp *qp)
{
	while (qp->count)
		finish_receive(qp, &(struct ib_wc){ .status = IB_WC_WR_FLUSH_ERR });
}

int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *attr, struct ib_udata *u)
{
	struct hca *h = to_hca(ib->device);
	struct qp *qp = to_qp(ib);
	unsigned long irq;

	if (attr->srq || attr->create_flags || attr->cap.max_recv_sge > MAX_SGE)
		return -EOPNOTSUPP;
	qp->size = max(attr->cap.max_recv_wr, 1u);
	qp->ring = kvcalloc(qp->size, sizeof(*qp->ring), GFP_KERNEL);
	if (!qp->ring)
		return -ENOMEM;
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	spin_lock_irqsave(&h->lock, irq);
	ib->qp_num = attr->qp_type == IB_QPT_SMI ? 0 : attr->qp_type == IB_QPT_GSI ? 1 : h->next_qpn++;
	list_add(&qp->node, &h->qps);
	spin_unlock_irqrestore(&h->lock, irq);
	return 0;
}

int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *u)
{
	struct hca *h = to_hca(ib->device);
	struct qp *qp = to_qp(ib);
	unsigned long irq;

	spin_lock_irqsave(&h->lock, irq);
	if (mask & IB_QP_PKEY_INDEX)
		qp->pkey_index = attr->pkey_index % PKEYS;
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;
	if (mask & IB_QP_AV)
		qp->dlid = rdma_ah_get_dlid(&attr->ah_attr);
	if (mask & IB_QP_DEST_QPN)
		qp->dqp = attr->dest_qp_num;
	if (mask & IB_QP_STATE)
		qp->state = attr->qp_state;
	if (qp->state == IB_QPS_ERR)
		flush_receives(qp);
	if (qp->state == IB_QPS_RESET)
		qp->count = 0;
	spin_unlock_irqrestore(&h->lock, irq);
	return 0;
}

int query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init)
{
	memset(attr, 0, sizeof(*attr));
	memset(init, 0, sizeof(*init));
	attr->qp_state = attr->cur_qp_state = to_qp(ib)->state;
	return 0;
}

int destroy_qp(struct ib_qp *ib, struct ib_udata *u)
{
	struct hca *h = to_hca(ib->device);
	struct cq *cqs[] = { to_cq(ib->send_cq), to_cq(ib->recv_cq) };
	unsigned long irq;
	u32 c, i, kept;

	spin_lock_irqsave(&h->lock, irq);
	list_del(&to_qp(ib)->node);
	for (c = 0; c < 2; c++) { /* no completion may outlive its QP */
		struct cq *cq = cqs[c];

		for (i = kept = 0; i < cq->count; i++)
			if (cq->ring[(cq->head + i) % cq->size].qp != ib)
				cq->ring[(cq->head + kept++) % cq->size] = cq->ring[(cq->head + i) % cq->size];
		cq->count = kept;
	}
	spin_unlock_irqrestore(&h->lock, irq);
	kvfree(to_qp(ib)->ring);
	return 0;
}

int find_group(struct qp *qp, const void *gid)
{
	int i;

	for (i = 0; i < qp->groups; i++)
		if (!memcmp(&qp->group[i], gid, 16))
			return i;
	return -1;
}

int attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid)
{
	struct hca *h = to_hca(ib->device);
	struct qp *qp = to_qp(ib);
	unsigned long irq;
	int err = 0;

	spin_lock_irqsave(&h->lock, irq);
	if (qp->groups == ARRAY_SIZE(qp->group))
		err = -ENOMEM;
	else if (find_group(qp, gid) < 0)
		qp->group[qp->groups++] = *gid;
	spin_unlock_irqrestore(&h->lock, irq);
	return err;
}

int detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid)
{
	struct hca *h = to_hca(ib->device);
	struct qp *qp = to_qp(ib);
	unsigned long irq;
	int i;

	spin_lock_irqsave(&h->lock, irq);
	i = find_group(qp, gid);
	if (i >= 0)
		qp->group[i] = qp->group[--qp->groups];
	spin_unlock_irqrestore(&h->lock, irq);
	return i < 0 ? -EINVAL : 0;
}
