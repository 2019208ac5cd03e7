// SPDX-License-Identifier: GPL-2.0-only
/* Decides who may ask what of a port's agents, and takes each MAD to the right one. */
#include "cport.h"
#include "mgmt.h"

#define PASS_ON		IB_MAD_RESULT_SUCCESS
#define ANSWERED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define CONSUMED	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)
#define DROPPED		IB_MAD_RESULT_FAILURE

/* Levels of M_Key protection. */
#define HIDE_KEY	1
#define REFUSE_GET	2

/* A request, which turns into its answer in the core's buffer for that. */
struct request {
	struct hfi2_port *port;
	const struct ib_wc *wc;		/* NULL from the core's sysfs files */
	union {
		struct ib_mad_hdr *head;
		struct ib_mad *ib;
		struct opa_mad *opa;
		struct ib_smp *ib_smp;
		struct opa_smp *smp;
	};
	size_t length;
	bool is_opa;
	bool trusted;
};

static bool is_smp(const struct ib_mad_hdr *head)
{
	return head->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       head->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static bool is_local(const struct request *request)
{
	const struct opa_smp *smp = request->smp;

	if (smp->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return request->wc->slid == request->port->lid;
	return !smp->hop_cnt && smp->route.dr.dr_slid == OPA_LID_PERMISSIVE &&
	       smp->route.dr.dr_dlid == OPA_LID_PERMISSIVE;
}

/* The receive path has checked the keys of SMPs that came over the link. */
static bool pkey_fits(const struct request *request)
{
	struct hfi2_port *port = request->port;
	const struct ib_wc *wc = request->wc;
	u16 pkey = wc->pkey_index < port->num_pkeys ? READ_ONCE(port->pkeys[wc->pkey_index]) : 0;
	bool is_mgmt = (pkey | HFI2_PKEY_MEMBER) == HFI2_PKEY_FULL_MGMT;

	if (is_smp(request->head)) {
		if (is_mgmt || !is_local(request))
			return true;
		hfi2_port_bad_mad_pkey(port, pkey, wc->slid);
		return false;
	}
	/* A manager's host does not show its counters to those that are managed. */
	if (pkey == HFI2_PKEY_LIMITED_MGMT)
		return hfi2_port_find_pkey(port, HFI2_PKEY_FULL_MGMT) ==
		       hfi2_port_find_pkey(port, HFI2_PKEY_LIMITED_MGMT);
	return is_mgmt || is_local(request);
}

/* The key is at the same place in both formats of SMP. */
static bool has_mkey(const struct request *request)
{
	__be64 mkey = request->port->rvp.mkey;

	return request->trusted || !mkey || mkey == request->smp->mkey;
}

/* A manager that is gone for the lease period after a violation loses its protection. */
static bool mkey_admits(const struct request *request)
{
	struct rvt_ibport *rvp = &request->port->rvp;

	if (rvp->mkey_lease_timeout && time_is_before_eq_jiffies(rvp->mkey_lease_timeout)) {
		rvp->mkey_lease_timeout = 0;
		rvp->mkeyprot = 0;
	}
	if (has_mkey(request)) {
		rvp->mkey_lease_timeout = 0;
		return true;
	}
	if (request->head->method == IB_MGMT_METHOD_GET && rvp->mkeyprot < REFUSE_GET)
		return true;

	if (rvp->mkey_violations < U16_MAX)
		rvp->mkey_violations++;
	if (rvp->mkey_lease_period && !rvp->mkey_lease_timeout)
		rvp->mkey_lease_timeout = (jiffies + rvp->mkey_lease_period * HZ) | 1;
	hfi2_trap_bad_mkey(request->port, request->smp);
	return false;
}

static int answer(struct request *request, u16 status)
{
	struct ib_mad_hdr *head = request->head;

	head->method = IB_MGMT_METHOD_GET_RESP;
	head->status = cpu_to_be16(status);
	if (head->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		head->status |= IB_SMP_DIRECTION;
	request->length = round_up(request->length, 8);
	return ANSWERED;
}

static int ask_sma(struct request *request)
{
	struct hfi2_port *port = request->port;
	u32 caps = port->rvp.port_cap_flags;
	bool hide_mkey;

	if (!mkey_admits(request))
		return DROPPED;
	if (!request->is_opa)
		return answer(request, hfi2_sma_ib(port, request->ib_smp));

	if (request->head->attr_id == OPA_ATTRIB_ID_SM_INFO) {
		if (caps & IB_PORT_SM_DISABLED)
			return CONSUMED;
		if (caps & IB_PORT_SM)
			return PASS_ON;
	}
	hide_mkey = port->rvp.mkeyprot == HIDE_KEY && !has_mkey(request);
	return answer(request, hfi2_sma(port, request->smp, hide_mkey, &request->length));
}

static int ask_own_agents(struct request *request)
{
	const struct ib_mad_hdr *head = request->head;
	struct hfi2_port *port = request->port;
	int result;

	/* Each format has one version of these classes, with the format's own number. */
	if (head->class_version != head->base_version)
		return answer(request, IB_MGMT_MAD_STATUS_BAD_VERSION);
	if (head->method != IB_MGMT_METHOD_GET && head->method != IB_MGMT_METHOD_SET)
		return answer(request, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD);

	mutex_lock(&port->lock);
	if (is_smp(head))
		result = ask_sma(request);
	else if (request->is_opa)
		result = answer(request, hfi2_pma(port, request->opa, &request->length));
	else
		result = answer(request, hfi2_pma_ib(port, request->ib));
	mutex_unlock(&port->lock);
	return result;
}

static int ask_firmware(struct request *request)
{
	size_t room = request->is_opa ? sizeof(struct opa_mad) : sizeof(struct ib_mad);
	int length;

	if (request->wc && request->wc->vendor_err == HFI2_FROM_FIRMWARE)
		return PASS_ON;
	length = hfi2_cport_ask(request->port, request->head, request->length, room);
	if (length <= 0)
		return length ? DROPPED : PASS_ON;
	request->length = length;
	return ANSWERED;
}

static int repress(struct request *request)
{
	bool admitted;

	mutex_lock(&request->port->lock);
	admitted = mkey_admits(request);
	mutex_unlock(&request->port->lock);
	if (!admitted)
		return DROPPED;
	if (request->head->attr_id == IB_SMP_ATTR_NOTICE)
		hfi2_trap_repress(request->port, request->head->tid);
	return PASS_ON;
}

static int route(struct request *request)
{
	const struct ib_mad_hdr *head = request->head;

	if (head->method == IB_MGMT_METHOD_TRAP_REPRESS && is_smp(head))
		return repress(request);
	/* These are for the managers on this host. */
	if (ib_response_mad(head) || head->method == IB_MGMT_METHOD_TRAP ||
	    head->method == IB_MGMT_METHOD_REPORT)
		return PASS_ON;
	if (request->is_opa && request->wc && !pkey_fits(request))
		return DROPPED;

	switch (request->port->dev->chip) {
	case HFI2_WFR:
		return ask_own_agents(request);
	case HFI2_JKR:
		return ask_firmware(request);
	}
	return DROPPED;
}

int hfi2_process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *wc,
		     const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		     size_t *out_size, u16 *out_pkey_index)
{
	struct request request = {
		.port = hfi2_port_at(ibdev, port_num),
		.wc = wc,
		.ib = out,
		.is_opa = in->mad_hdr.base_version == OPA_MGMT_BASE_VERSION,
		.trusted = flags & IB_MAD_IGNORE_MKEY,
	};
	size_t room = request.is_opa ? sizeof(struct opa_mad) : sizeof(struct ib_mad);
	int result = PASS_ON;

	if ((!request.is_opa && in->mad_hdr.base_version != IB_MGMT_BASE_VERSION) ||
	    *out_size < room)
		return DROPPED;

	/* An OPA MAD may be short, and the rest of its buffer then holds an earlier one. */
	request.length = room;
	if (request.is_opa && wc) {
		if (wc->byte_len < sizeof(*grh) + sizeof(in->mad_hdr))
			return DROPPED;
		request.length = min(room, wc->byte_len - sizeof(*grh));
	}
	if (is_smp(&in->mad_hdr) || in->mad_hdr.mgmt_class == IB_MGMT_CLASS_PERF_MGMT) {
		memcpy_and_pad(out, room, in, request.length, 0);
		result = route(&request);
	}

	/* The core writes this index into the completion, also of a MAD that it passes on. */
	if (request.is_opa) {
		*out_pkey_index = max(hfi2_port_find_pkey(request.port, HFI2_PKEY_LIMITED_MGMT), 0);
		*out_size = request.length;
	} else if (wc) {
		*out_pkey_index = wc->pkey_index;
	}
	return result;
}
