// SPDX-License-Identifier: GPL-2.0-or-later
/* The subnet and performance management agents. */
#include "softib.h"

static void set_port_info(struct hca *h, const struct ib_port_info *new)
{
	struct ib_port_info *p = &h->port, old = *p;
	u8 state = new->linkspeed_portstate & 15;

	p->gid_prefix = new->gid_prefix;
	p->lid = new->lid;
	p->sm_lid = new->sm_lid;
	p->mkeyprot_resv_lmc = new->mkeyprot_resv_lmc;
	p->neighbormtu_mastersmsl = new->neighbormtu_mastersmsl;
	p->vlstallcnt_hoqlife = new->vlstallcnt_hoqlife;
	p->operationalvl_pei_peo_fpi_fpo = new->operationalvl_pei_peo_fpi_fpo;
	p->clientrereg_resv_subnetto = new->clientrereg_resv_subnetto & 0x7f;
	p->localphyerrors_overrunerrors = new->localphyerrors_overrunerrors;
	if (p->gid_prefix != old.gid_prefix)
		announce(h, IB_EVENT_GID_CHANGE);
	if (p->lid != old.lid)
		announce(h, IB_EVENT_LID_CHANGE);
	if (p->sm_lid != old.sm_lid)
		announce(h, IB_EVENT_SM_CHANGE);
	if (new->clientrereg_resv_subnetto & 0x80)
		announce(h, IB_EVENT_CLIENT_REREGISTER);
	if (state && port_state(h) != IB_PORT_DOWN)
		set_port_state(h, state == IB_PORT_DOWN ? IB_PORT_INIT : state);
}

static bool answer_smp(struct hca *h, struct ib_smp *smp, bool set)
{
	u32 block = be32_to_cpu(smp->attr_mod) & 0xffff;

	if (set && smp->attr_id == IB_SMP_ATTR_PORT_INFO)
		set_port_info(h, (void *)smp->data);
	if (set && smp->attr_id == IB_SMP_ATTR_PKEY_TABLE && !block) {
		memcpy(h->pkeys, smp->data, sizeof(h->pkeys));
		announce(h, IB_EVENT_PKEY_CHANGE);
	}
	if (smp->attr_id == IB_SMP_ATTR_SL_TO_VL_TABLE || smp->attr_id == IB_SMP_ATTR_VL_ARB_TABLE)
		return true;
	memset(smp->data, 0, sizeof(smp->data));
	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		memcpy(smp->data, h->ib.node_desc, sizeof(smp->data));
		return true;
	case IB_SMP_ATTR_NODE_INFO:
		*(struct ib_node_info *)smp->data = (struct ib_node_info){
			.base_version = 1, .class_version = 1, .node_type = RDMA_NODE_IB_CA, .num_ports = 1,
			.sys_guid = h->ib.node_guid, .node_guid = h->ib.node_guid, .port_guid = port_guid(h),
			.partition_cap = cpu_to_be16(PKEYS), .local_port_num = 1 };
		return true;
	case IB_SMP_ATTR_GUID_INFO:
		*(__be64 *)smp->data = block ? 0 : port_guid(h);
		return true;
	case IB_SMP_ATTR_PORT_INFO:
		memcpy(smp->data, &h->port, sizeof(h->port));
		return true;
	case IB_SMP_ATTR_PKEY_TABLE:
		memcpy(smp->data, h->pkeys, block ? 0 : sizeof(h->pkeys));
		return true;
	}
	return false;
}

static bool answer_counters(struct hca *h, struct ib_pma_mad *mad)
{
	struct ib_pma_portcounters *c = (void *)mad->data;

	memset(mad->data, 0, sizeof(mad->data));
	if (mad->mad_hdr.attr_id != IB_PMA_PORT_COUNTERS)
		return mad->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO;
	c->port_select = 1;
	c->symbol_error_counter = cpu_to_be16(h->symbol_errors);
	c->port_xmit_packets = cpu_to_be32(h->sent);
	c->port_rcv_packets = cpu_to_be32(h->received);
	return true;
}

int process_mad(struct ib_device *ib, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *size, u16 *pkey_index)
{
	u8 class = in->mad_hdr.mgmt_class, method = in->mad_hdr.method;
	bool directed = class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	bool smp = directed || class == IB_MGMT_CLASS_SUBN_LID_ROUTED, known;
	struct hca *h = to_hca(ib);
	unsigned long irq;

	if ((!smp && class != IB_MGMT_CLASS_PERF_MGMT) || (smp && in->mad_hdr.attr_id == IB_SMP_ATTR_SM_INFO) ||
	    (method != IB_MGMT_METHOD_GET && method != IB_MGMT_METHOD_SET))
		return IB_MAD_RESULT_SUCCESS; /* for a user-space agent */
	*out = *in;
	spin_lock_irqsave(&h->lock, irq);
	known = smp ? answer_smp(h, (void *)out, method == IB_MGMT_METHOD_SET) : answer_counters(h, (void *)out);
	spin_unlock_irqrestore(&h->lock, irq);
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	out->mad_hdr.status = (directed ? IB_SMP_DIRECTION : 0) |
			      cpu_to_be16(known ? 0 : IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
