/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * softib: a one-port InfiniBand adapter in software, for test machines only.
 *
 * Every Ethernet NIC whose MAC starts with 02:1b becomes an adapter; the NIC is
 * its cable to the switch. It offers what the kernel's own clients need (QP0,
 * QP1, UD, RC send), so stock ib_umad, ib_ipoib and opensm run on it. There are
 * no user-space verbs and no RDMA read or write, and RC does not retransmit.
 */
#ifndef SOFTIB_H
#define SOFTIB_H

#include <linux/etherdevice.h>
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/rtnetlink.h>
#include <linux/version.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define ETH_P_SOFTIB 0x88b5
#define PKEYS 32
#define MAX_SGE 20
#define MAX_PAYLOAD 4096

enum { FRAME_HELLO, FRAME_LINK, FRAME_UD, FRAME_RC };
enum { FLAG_GRH = 1, FLAG_LAST = 2 };

/*
 * HELLO carries a per-load nonce in offset and the port's capabilities in qkey.
 * LINK carries its epoch in offset, the width in flags and the cable's symbol errors in qkey.
 */
struct frame {
	u8 kind, flags;
	__be16 dlid, slid, pkey, len;
	__be32 dqp, sqp, qkey, offset;
	u8 sgid[16], dgid[16];
} __packed;

struct hca {
	struct ib_device ib;
	struct list_head node;
	struct net_device *cable;
	struct packet_type tap;
	struct sk_buff_head outbox;
	struct work_struct sender;
	struct delayed_work heartbeat;
	spinlock_t lock; /* everything below, and all queues */
	struct list_head qps;
	u32 next_qpn, nonce, epoch, sent, received, symbol_errors;
	struct ib_port_info port;
	__be16 pkeys[PKEYS];
};

struct cq {
	struct ib_cq ib;
	struct tasklet_struct notifier;
	struct ib_wc *ring;
	u32 head, count, size;
	bool armed;
};

struct receive {
	u64 id;
	int count;
	struct ib_sge sge[MAX_SGE];
};

struct qp {
	struct ib_qp ib;
	struct list_head node;
	enum ib_qp_state state;
	bool signal_all;
	u16 pkey_index, dlid;
	u32 qkey, dqp, head, count, size;
	struct receive *ring;
	int groups;
	union ib_gid group[64];
};

struct ah { struct ib_ah ib; u16 dlid; bool grh; union ib_gid dgid; };
struct pd { struct ib_pd ib; };

#define to_hca(p) container_of(p, struct hca, ib)
#define to_cq(p) container_of(p, struct cq, ib)
#define to_qp(p) container_of(p, struct qp, ib)
#define to_ah(p) container_of(p, struct ah, ib)

static inline u8 port_state(struct hca *h) { return h->port.linkspeed_portstate & 15; }
static inline __be64 port_guid(struct hca *h) { return cpu_to_be64(be64_to_cpu(h->ib.node_guid) + 1); }

static inline void announce(struct hca *h, enum ib_event_type type)
{
	struct ib_event event = { .device = &h->ib, .element.port_num = 1, .event = type };

	ib_dispatch_event(&event);
}

static inline void set_port_state(struct hca *h, u8 state)
{
	u8 old = port_state(h);

	h->port.linkspeed_portstate = 0x70 | state;
	h->port.portphysstate_linkdown = (state == IB_PORT_DOWN ? 0x20 : 0x50) | 2;
	if ((old == IB_PORT_ACTIVE) != (state == IB_PORT_ACTIVE))
		announce(h, state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

/* queues.c */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct uverbs_attr_bundle *u);
#else
int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *u);
#endif
void complete_work(struct ib_cq *ib, const struct ib_wc *wc);
int destroy_cq(struct ib_cq *ib, struct ib_udata *u);
int poll_cq(struct ib_cq *ib, int most, struct ib_wc *wc);
int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags);
void finish_receive(struct qp *qp, struct ib_wc *wc);
void flush_receives(struct qp *qp);
int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *attr, struct ib_udata *u);
int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *u);
int query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init);
int destroy_qp(struct ib_qp *ib, struct ib_udata *u);
int find_group(struct qp *qp, const void *gid);
int attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);
int detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);

/* cable.c */
int post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
int from_cable(struct sk_buff *skb, struct net_device *dev, struct packet_type *tap, struct net_device *orig);
void drain_outbox(struct work_struct *work);
void heartbeat(struct work_struct *work);

/* agents.c */
int process_mad(struct ib_device *ib, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *size, u16 *pkey_index);

#endif
