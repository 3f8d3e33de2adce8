// SPDX-License-Identifier: GPL-2.0-or-later
/* The device, its port and the module. */
#include "softib.h"

static LIST_HEAD(adapters);

static char *firmware = "1.0.0";
module_param(firmware, charp, 0644);
MODULE_PARM_DESC(firmware, "Firmware version to report");

static int query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *u)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = ib->node_guid, .kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
		.max_qp = 1024, .max_qp_wr = 8192, .max_send_sge = MAX_SGE, .max_recv_sge = MAX_SGE,
		.max_cq = 1024, .max_cqe = 1 << 18, .max_pd = 1024, .max_ah = 65536, .max_pkeys = PKEYS,
		.max_mcast_grp = 64, .max_mcast_qp_attach = 64, .local_ca_ack_delay = 15 };
	return 0;
}

static int query_port(struct ib_device *ib, u32 port, struct ib_port_attr *attr)
{
	struct ib_port_info *p = &to_hca(ib)->port;

	*attr = (struct ib_port_attr){
		.state = p->linkspeed_portstate & 15, .phys_state = p->portphysstate_linkdown >> 4,
		.lid = be16_to_cpu(p->lid), .sm_lid = be16_to_cpu(p->sm_lid), .lmc = p->mkeyprot_resv_lmc & 7,
		.max_mtu = IB_MTU_4096, .active_mtu = p->neighbormtu_mastersmsl >> 4, .max_vl_num = 1,
		.port_cap_flags = be32_to_cpu(p->cap_mask), .gid_tbl_len = 1, .pkey_tbl_len = PKEYS,
		.active_width = p->link_width_active, .active_speed = IB_SPEED_QDR, .max_msg_sz = 1 << 30,
		.subnet_timeout = p->clientrereg_resv_subnetto & 31 };
	return 0;
}

static int get_port_immutable(struct ib_device *ib, u32 port, struct ib_port_immutable *fixed)
{
	*fixed = (struct ib_port_immutable){ .pkey_tbl_len = PKEYS, .gid_tbl_len = 1,
		.core_cap_flags = RDMA_CORE_PORT_IBA_IB, .max_mad_size = IB_MGMT_MAD_SIZE };
	return 0;
}

static int query_gid(struct ib_device *ib, u32 port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = to_hca(ib)->port.gid_prefix;
	gid->global.interface_id = port_guid(to_hca(ib));
	return 0;
}

static int query_pkey(struct ib_device *ib, u32 port, u16 index, u16 *pkey)
{
	*pkey = be16_to_cpu(to_hca(ib)->pkeys[index % PKEYS]);
	return 0;
}

static int modify_port(struct ib_device *ib, u32 port, int mask, struct ib_port_modify *change)
{
	to_hca(ib)->port.cap_mask |= cpu_to_be32(change->set_port_cap_mask);
	to_hca(ib)->port.cap_mask &= ~cpu_to_be32(change->clr_port_cap_mask);
	return 0;
}

static int modify_device(struct ib_device *ib, int mask, struct ib_device_modify *change)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ib->node_desc, change->node_desc, IB_DEVICE_NODE_DESC_MAX);
	return 0;
}

static int create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *u)
{
	to_ah(ib)->dlid = rdma_ah_get_dlid(init->ah_attr);
	to_ah(ib)->grh = rdma_ah_get_ah_flags(init->ah_attr) & IB_AH_GRH;
	to_ah(ib)->dgid = rdma_ah_read_grh(init->ah_attr)->dgid;
	return 0;
}

/* The MAD layer matches a LID-routed response to its request through this. */
static int query_ah(struct ib_ah *ib, struct rdma_ah_attr *attr)
{
	*attr = (struct rdma_ah_attr){ .type = ib->type, .port_num = 1 };
	rdma_ah_set_dlid(attr, to_ah(ib)->dlid);
	if (to_ah(ib)->grh)
		rdma_ah_set_grh(attr, &to_ah(ib)->dgid, 0, 0, 0, 0);
	return 0;
}

static void get_dev_fw_str(struct ib_device *ib, char *text) { strscpy(text, firmware, IB_FW_VERSION_NAME_MAX); }
static int destroy_ah(struct ib_ah *ib, u32 flags) { return 0; }
static int keep_pd(struct ib_pd *ib, struct ib_udata *u) { return 0; }
static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access) { return ERR_PTR(-EOPNOTSUPP); }
static int dereg_mr(struct ib_mr *mr, struct ib_udata *u) { return -EOPNOTSUPP; }
static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 len, u64 iova, int access, struct ib_udata *u)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static const struct ib_device_ops ops = {
	.owner = THIS_MODULE, .driver_id = RDMA_DRIVER_UNKNOWN,
	.query_device = query_device, .modify_device = modify_device, .get_dev_fw_str = get_dev_fw_str,
	.query_port = query_port, .modify_port = modify_port, .get_port_immutable = get_port_immutable,
	.query_gid = query_gid, .query_pkey = query_pkey, .process_mad = process_mad,
	.alloc_pd = keep_pd, .dealloc_pd = keep_pd,
	.create_ah = create_ah, .query_ah = query_ah, .destroy_ah = destroy_ah,
	.get_dma_mr = get_dma_mr, .reg_user_mr = reg_user_mr, .dereg_mr = dereg_mr,
	.create_cq = create_cq, .destroy_cq = destroy_cq, .poll_cq = poll_cq, .req_notify_cq = req_notify_cq,
	.create_qp = create_qp, .modify_qp = modify_qp, .query_qp = query_qp, .destroy_qp = destroy_qp,
	.post_send = post_send, .post_recv = post_recv, .attach_mcast = attach_mcast, .detach_mcast = detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_pd, pd, ib), INIT_RDMA_OBJ_SIZE(ib_ah, ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cq, ib), INIT_RDMA_OBJ_SIZE(ib_qp, qp, ib),
};

static int add_adapter(struct net_device *cable)
{
	struct hca *h = ib_alloc_device(hca, ib);
	int err;

	if (!h)
		return -ENOMEM;
	h->cable = cable;
	h->next_qpn = 0x48;
	h->nonce = get_random_u32();
	h->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	h->port = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80ull << 48), .cap_mask = cpu_to_be32(IB_PORT_CLIENT_REG_SUP),
		.local_port_num = 1, .link_width_enabled = 3, .link_width_supported = 3, .link_width_active = 2,
		.linkspeed_portstate = 0x70 | IB_PORT_DOWN, .portphysstate_linkdown = 0x22,
		.linkspeedactive_enabled = 0x47, .neighbormtu_mastersmsl = IB_MTU_4096 << 4,
		.vlcap_inittype = 0x10, .inittypereply_mtucap = IB_MTU_4096,
		.operationalvl_pei_peo_fpi_fpo = 0x10, .guid_cap = 1, .resv_resptimevalue = 16 };
	spin_lock_init(&h->lock);
	INIT_LIST_HEAD(&h->qps);
	__skb_queue_head_init(&h->outbox);
	INIT_WORK(&h->sender, drain_outbox);
	INIT_DELAYED_WORK(&h->heartbeat, heartbeat);
	h->ib.node_type = RDMA_NODE_IB_CA;
	h->ib.node_guid = cpu_to_be64(ether_addr_to_u64(cable->dev_addr) << 16);
	h->ib.phys_port_cnt = h->ib.num_comp_vectors = 1;
	h->ib.dev.parent = cable->dev.parent;
	while (h->ib.dev.parent && !dev_is_pci(h->ib.dev.parent)) /* sysfs then shows a PCI card, as on real hosts */
		h->ib.dev.parent = h->ib.dev.parent->parent;
	strscpy(h->ib.node_desc, "softib", sizeof(h->ib.node_desc));
	ib_set_device_ops(&h->ib, &ops);
	err = ib_register_device(&h->ib, "softib%d", NULL);
	if (err) {
		ib_dealloc_device(&h->ib);
		return err;
	}
	h->tap = (struct packet_type){ .type = htons(ETH_P_SOFTIB), .dev = cable, .func = from_cable };
	dev_add_pack(&h->tap);
	list_add(&h->node, &adapters);
	schedule_delayed_work(&h->heartbeat, 0);
	return 0;
}

/*
 * A cable whose MAC starts with 02:1b:01 makes a datagram-only adapter. As with enhanced IPoIB,
 * its interfaces lack the connected-mode bit in their address, so the kernel refuses that mode.
 */
static int withhold_connected_mode(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);

	if (event == NETDEV_REGISTER && dev->type == ARPHRD_INFINIBAND && !memcmp(dev->dev_addr + 12, "\x02\x1b\x01", 3))
		dev_addr_mod(dev, 0, "\0", 1);
	return NOTIFY_DONE;
}

static struct notifier_block interface_watcher = { .notifier_call = withhold_connected_mode };

static void softib_exit(void)
{
	struct hca *h, *next;

	list_for_each_entry_safe(h, next, &adapters, node) {
		cancel_delayed_work_sync(&h->heartbeat);
		dev_remove_pack(&h->tap);
		ib_unregister_device(&h->ib);
		flush_work(&h->sender);
		dev_put(h->cable);
		ib_dealloc_device(&h->ib);
	}
	unregister_netdevice_notifier(&interface_watcher);
}

static int __init softib_init(void)
{
	struct net_device *dev, *cables[8];
	int count = 0, i, added = 0;

	register_netdevice_notifier(&interface_watcher);
	rtnl_lock();
	for_each_netdev(&init_net, dev)
		if (count < ARRAY_SIZE(cables) && dev->type == ARPHRD_ETHER && !memcmp(dev->dev_addr, "\x02\x1b", 2) &&
		    !dev_set_mtu(dev, 9000) && !dev_open(dev, NULL)) {
			dev_hold(dev);
			cables[count++] = dev;
		}
	rtnl_unlock();
	for (i = 0; i < count; i++) /* outside rtnl: ib_ipoib registers a netdev from here */
		if (add_adapter(cables[i]))
			dev_put(cables[i]);
		else
			added++;
	if (!added)
		unregister_netdevice_notifier(&interface_watcher);
	return added ? 0 : -ENODEV;
}

module_init(softib_init);
module_exit(softib_exit);
MODULE_DESCRIPTION("Software InfiniBand adapter for tests");
MODULE_LICENSE("GPL");
