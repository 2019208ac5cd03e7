// SPDX-License-Identifier: GPL-2.0-only
/* Where each counter comes from, and its name. The names are hfi1's, misspellings and all. */
#include "counters.h"
#include "hw_wfr.h"

#define ROW(text, from, at, ...) \
	{ .name = text, .source = HFI2_FROM_##from, .where = at, __VA_ARGS__ }

#define WFR			.wfr_only = true
#define PORT			.of_port = true
#define BY_VL			.span = HFI2_SPAN_VLS
#define BY_ENGINE		.span = HFI2_SPAN_ENGINES

#define WIDE(name, reg, ...)	ROW(name, REG64, WFR_##reg, WFR, __VA_ARGS__)
/* The suffix stays, although the total has 64 bits. */
#define NARROW(name, reg, ...)	ROW(name ",32", REG32, WFR_##reg, WFR, __VA_ARGS__)
#define RECV32(name, which)	NARROW(name, RECV_COUNTER32(WFR_RECV_CNT_##which))
#define SEND32(name, which)	NARROW(name, SEND_COUNTER32(WFR_SEND_CNT_##which), PORT)
#define LCB(name, reg)		ROW(name, LCB, WFR_LCB_##reg, WFR)
#define DEVICE(name, what, ...)	ROW(name, DEVICE, HFI2_DEV_##what, __VA_ARGS__)
#define EVENT(name, what, ...)	ROW(name, PORT, HFI2_PORT_##what, PORT, __VA_ARGS__)
#define RDMAVT(name, member)	ROW(name, RDMAVT, offsetof(struct rvt_ibport, member), PORT)
#define CPUS(name, member)	ROW(name, CPUS, offsetof(struct rvt_ibport, member), PORT)
#define ERRORS(kind, ...) \
	ROW(NULL, ERROR_BITS, HFI2_ERRORS_##kind, .span = HFI2_SPAN_BITS, __VA_ARGS__)

const struct hfi2_counter_row hfi2_counter_rows[] = {
	[HFI2_CNT_OVERRUNS] = RECV32("RcvOverflow", BUFFER_FULL),
	[HFI2_CNT_UNCORRECTABLE] = WIDE("DcUnctblErr", CNT_UNCORRECTABLE),
	[HFI2_CNT_RECV_ERRORS] = WIDE("DcRecvErr", CNT_RECV_ERRORS),
	[HFI2_CNT_CONFIG_ERRORS] = WIDE("DcFmCfgErr", CNT_CONFIG_ERRORS),
	[HFI2_CNT_REMOTE_ERRORS] = WIDE("DcRmtPhyErr", CNT_REMOTE_ERRORS),
	[HFI2_CNT_REPLAYS] = LCB("DcRxReplay", RX_REPLAYS),
	[HFI2_CNT_OWN_RECOVERIES] = LCB("DcLinkSeqCrc", SEQ_CRC_ERRORS),
	[HFI2_CNT_PEER_RECOVERIES] = LCB("DcReinitPeer", PEER_REINITS),
	[HFI2_CNT_SENT_DATA] = WIDE("DcXmitFlits", CNT_SENT_DATA),
	[HFI2_CNT_RECV_DATA] = WIDE("DcRcvFlits", CNT_RECV_DATA),
	[HFI2_CNT_SENT_PACKETS] = WIDE("DcXmitPkts", CNT_SENT_PACKETS),
	[HFI2_CNT_RECV_PACKETS] = WIDE("DcRcvPkts", CNT_RECV_PACKETS),
	[HFI2_CNT_SENT_MULTICAST] = WIDE("DcMcXmitPkts", CNT_SENT_MULTICAST),
	[HFI2_CNT_RECV_MULTICAST] = WIDE("DcMcRcvPkts", CNT_RECV_MULTICAST),
	[HFI2_CNT_FECN] = WIDE("DcRcvFcn", CNT_RECV_FECN),
	[HFI2_CNT_BECN] = WIDE("DcRcvBcn", CNT_RECV_BECN),
	[HFI2_CNT_VL_RECV_DATA] = WIDE("DcRxFlitVl#", CNT_VL_RECV_DATA(0), BY_VL),
	[HFI2_CNT_VL_RECV_PACKETS] = WIDE("DcRxPktVl#", CNT_VL_RECV_PACKETS(0), BY_VL),
	[HFI2_CNT_VL_FECN] = WIDE("DcRcvFcnVl#", CNT_VL_RECV_FECN(0), BY_VL),
	[HFI2_CNT_VL_BECN] = WIDE("DcRcvBcnVl#", CNT_VL_RECV_BECN(0), BY_VL),
	[HFI2_CNT_WAITS] = WIDE("TxWait", SEND_WAITS, PORT),
	[HFI2_CNT_VL_SENT_DATA] = WIDE("TxFlitVL#", SEND_VL_DWORDS(0), PORT, BY_VL),
	[HFI2_CNT_VL_SENT_PACKETS] = WIDE("TxPktVL#", SEND_VL_PACKETS(0), PORT, BY_VL),
	[HFI2_CNT_VL_WAITS] = WIDE("TxWaitVL#", SEND_VL_WAITS(0), PORT, BY_VL),
	[HFI2_CNT_LINK_DOWNS] = EVENT("SwLinkDown,32", LINK_DOWNED),
	[HFI2_CNT_DISCARDS] = EVENT("XmitDscd,32", XMIT_DISCARD),
	[HFI2_CNT_VL_DISCARDS] = EVENT("XmitDscdVl#,32", VL_DISCARD, BY_VL),
	[HFI2_CNT_PKEY_OUT] = EVENT("XmitCstrErr", XMIT_CONSTRAINT),
	[HFI2_CNT_PKEY_IN] = EVENT("RcvCstrErr", RCV_CONSTRAINT),

	/* The core. */
	[HFI2_CNT_NAMED] = NARROW("CcePciTrSt", CORE_COUNTER(WFR_CORE_CNT_TARGET_STALLS)),
	NARROW("CcePioWrSt", CORE_COUNTER(WFR_CORE_CNT_PIO_STALLS)),
	NARROW("CcePciCrSt", CORE_COUNTER(WFR_CORE_CNT_CREDIT_STALLS)),
	NARROW("CceErrInt", INT_COUNTER(WFR_INT_CNT_ERROR)),
	NARROW("CceSdmaInt", INT_COUNTER(WFR_INT_CNT_SDMA)),
	NARROW("CceMiscInt", INT_COUNTER(WFR_INT_CNT_OTHER)),
	NARROW("CceRcvAvInt", INT_COUNTER(WFR_INT_CNT_RECV_AVAIL)),
	NARROW("CceRcvUrgInt", INT_COUNTER(WFR_INT_CNT_RECV_URGENT)),
	NARROW("CceSndCrInt", INT_COUNTER(WFR_INT_CNT_SEND_CREDIT)),

	/* The link. */
	WIDE("DcDroppedPkt", CNT_DROPPED),
	WIDE("DcXmitCorr", CNT_SENT_CORRECTED),
	WIDE("DcRcvCorrCnt", CNT_RECV_CORRECTED),
	WIDE("DcRxFCntl", CNT_RECV_FLOW_CONTROL),
	WIDE("DcXmitFCntl", CNT_SENT_FLOW_CONTROL),
	WIDE("DcRcvBbl", CNT_RECV_BUBBLE),
	WIDE("DcRcvBblVl#", CNT_VL_RECV_BUBBLE(0), BY_VL),
	WIDE("DcMarkFcn", CNT_MARK_FECN),
	WIDE("DcMarkFcnVl#", CNT_VL_MARK_FECN(0), BY_VL),
	LCB("DcTotCrc", CRC_ERRORS),
	LCB("DcCrcLn0", LANE_CRC_ERRORS(0)),
	LCB("DcCrcLn1", LANE_CRC_ERRORS(1)),
	LCB("DcCrcLn2", LANE_CRC_ERRORS(2)),
	LCB("DcCrcLn3", LANE_CRC_ERRORS(3)),
	LCB("DcMultLn", MULTI_CRC_ERRORS),
	LCB("DcTxReplay", TX_REPLAYS),
	LCB("DcEsc0", ESCAPES(0)),
	LCB("DcEsc1", ESCAPES(1)),
	LCB("DcEsc0Plus2", ESCAPES(2)),
	LCB("DcSbe", CORRECTED),
	LCB("DcMiscFlg", OTHER_ERRORS),
	LCB("DcGoodLTP", GOOD_TRANSFERS),
	LCB("DcAccLTP", ACCEPTED_TRANSFERS),
	LCB("DcPrfRxFlit", RECV_FLITS),
	LCB("DcPrfTxFlit", SENT_FLITS),
	LCB("DcPrfClk", CLOCKS),
	LCB("DcFltCrdts", FLIT_CREDITS),
	LCB("DcPauseComp", PAUSES),
	LCB("DcStsTxSbe", TX_CORRECTED),
	LCB("DcStsTxMbe", TX_UNCORRECTABLE),
	EVENT("SwLinkUp,32", LINK_UP),
	EVENT("UnknownFrame", UNKNOWN_FRAME),

	/* Receiving. */
	WIDE("RxPkt", RECV_PACKETS, PORT),
	WIDE("RxWords", RECV_DWORDS, PORT),
	RECV32("RxLenErr", LENGTH),
	RECV32("RxShrErr", SHORT),
	RECV32("RxICrcErr", ICRC),
	RECV32("RxEbpCnt", BAD_END),
	RECV32("RxTIDFullEr", EAGER_FULL),
	RECV32("RxTIDInvalid", BAD_ENTRY),
	RECV32("RxTidFLGMs", FLOW_GENERATION),
	RECV32("RxCtxEgrS", EAGER_STALLS),
	RECV32("RxTidFLSMs", FLOW_SEQUENCE),
	ROW("RcvHdrOvr", PORT_OVERFLOWS, 0, PORT),
	ROW("RcvHdrOvr#", QUEUE_OVERFLOWS, 0, PORT, .span = HFI2_SPAN_QUEUES),
	ROW("DRIVER_EgrHdrFull", ALL_OVERFLOWS, 0),
	DEVICE("DRIVER_EgrBufFull", NO_BUFFER, WFR),
	DEVICE("DRIVER_RcvLen_Errs", BAD_LENGTH, WFR),
	EVENT("RcvErr", RCV_ERROR),
	ROW("DRIVER_Rcv_Errs", PORTS, HFI2_PORT_RCV_ERROR),
	DEVICE("RcvLimit", FULL_BATCH),
	DEVICE("SeqDrop0", LOST_ENTRY),

	/* Sending. */
	WIDE("TxPkt", SEND_PACKETS, PORT),
	WIDE("TxWords", SEND_DWORDS, PORT),
	SEND32("TxUnVLErr", BAD_VL),
	SEND32("TxInvalLen", LENGTH),
	SEND32("TxMMLenErr", SIZE),
	SEND32("TxUnderrun", UNDERRUN),
	SEND32("TxFlowStall", STALL),
	SEND32("TxDropped", DROPPED),
	SEND32("TxHdrErr", HEADER),
	NARROW("SDEDscFdCn#", SDMA_FETCHED, BY_ENGINE),
	DEVICE("DRIVER_Tx_Errs", REFUSAL),
	DEVICE("PioWait", PIO_FULL),
	DEVICE("DRIVER_NoPIOBufs", PIO_FULL),
	DEVICE("PioDrain", PIO_DRAIN),
	EVENT("DmaWait", SDMA_FULL),
	DEVICE("vTxWait", SDMA_HEADERS),
	DEVICE("SendSched", LONG_BURST),

	/* The transports. */
	RDMAVT("LoopPkts", n_loop_pkts),
	RDMAVT("PktDrop", n_pkt_drops),
	RDMAVT("RcTimeOut", n_rc_timeouts),
	RDMAVT("RcResend", n_rc_resends),
	RDMAVT("RcCrWait", n_rc_crwaits),
	RDMAVT("RdmaSeq", n_rdma_seq),
	RDMAVT("SeqNak", n_seq_naks),
	RDMAVT("RnrNak", n_rnr_naks),
	RDMAVT("OtherNak", n_other_naks),
	RDMAVT("RcSeqNak", n_rc_seqnak),
	RDMAVT("RcDupRew", n_rc_dupreq),
	CPUS("RcAcks", rc_acks),
	CPUS("RcQacks", rc_qacks),
	CPUS("RcDelayComp", rc_delayed_comp),

	/* Interrupts and errors. */
	ROW("Intr", INTERRUPTS, 0),
	ROW("DRIVER_KernIntr", INTERRUPTS, 0),
	ROW("SDMAInt#,32", ENGINE_INTERRUPTS, 0, BY_ENGINE),
	DEVICE("SDMAErrCt#,32", ENGINE_ERROR, BY_ENGINE),
	DEVICE("DRIVER_ErrorIntr", ERROR_IRQ),
	DEVICE("DRIVER_HW_Errs", FAULT),
	ROW("CceErrStatusAggregatedCnt", ERROR_SUM, HFI2_ERRORS_CORE, WFR),
	ERRORS(CORE, WFR),
	ERRORS(RECV, WFR),
	ERRORS(MISC, WFR),
	ERRORS(PIO, WFR),
	ERRORS(SDMA, WFR),
	ERRORS(EGRESS, WFR),
	ERRORS(SEND, WFR),
	ERRORS(CONTEXT),
	ERRORS(ENGINE),
};

const unsigned int hfi2_num_counter_rows = ARRAY_SIZE(hfi2_counter_rows);

/* The bits of each error register. A line starts with the number of its first. */
static const char * const core_bits[] = {
	[0] = "CceCsrParityErr", "CceCsrReadBadAddrErr", "CceCsrWriteBadAddrErr",
	[3] = "CceTrgtAsyncFifoParityErr", "CceTrgtAccessErr", "CceRspdDataParityErr",
	[6] = "CceCli0AsyncFifoParityErr", "CceCsrCfgBusParityErr", "CceCli2AsyncFifoParityErr",
	[9] = "CceCli1AsyncFifoPioCrdtParityErr", "CceCli1AsyncFifoSdmaHdParityErr",
	[11] = "CceCli1AsyncFifoRxdmaParityError", "CceCli1AsyncFifoDbgParityError",
	[13] = "PcicRetryMemCorErr", "PcicRetrySotMemCorErr", "PcicPostHdQCorErr",
	[16] = "PcicPostDatQCorErr", "PcicCplHdQCorErr", "PcicCplDatQCorErr",
	[19] = "PcicNPostHQParityErr", "PcicNPostDatQParityErr", "PcicRetryMemUncErr",
	[22] = "PcicRetrySotMemUncErr", "PcicPostHdQUncErr", "PcicPostDatQUncErr",
	[25] = "PcicCplHdQUncErr", "PcicCplDatQUncErr", "PcicTransmitFrontParityErr",
	[28] = "PcicTransmitBackParityErr", "PcicReceiveParityErr", "CceTrgtCplTimeoutErr",
	[31] = "Cce LATriggered", "CceSegReadBadAddrErr", "CceSegWriteBadAddrErr",
	[34] = "CceRcplAsyncFifoParityErr", "CceRxdmaConvFifoParityErr", "CceMsixTableCorErr",
	[37] = "CceMsixTableUncErr", "CceIntMapCorErr", "CceIntMapUncErr", "CceMsixCsrParityErr",
};

static const char * const recv_bits[] = {
	[0] = "RxDmaCsrCorErr", "RxDcIntfParityErr", "RxRcvHdrUncErr", "RxRcvHdrCorErr",
	[4] = "RxRcvDataUncErr", "RxRcvDataCorErr", "RxRcvQpMapTableUncErr",
	[7] = "RxRcvQpMapTableCorErr", "RxRcvCsrParityErr", "RxDcSopEopParityErr",
	[10] = "RxDmaFlagUncErr", "RxDmaFlagCorErr", "RxRcvFsmEncodingErr", "RxRbufFreeListUncErr",
	[14] = "RxRbufFreeListCorErr", "RxRbufLookupDesRegUncErr", "RxRbufLookupDesRegUncCorErr",
	[17] = "RxRbufLookupDesUncErr", "RxRbufLookupDesCorErr", "RxRbufBlockListReadUncErr",
	[20] = "RxRbufBlockListReadCorErr", "RxRbufCsrQHeadBufNumParityErr",
	[22] = "RxRbufCsrQEntCntParityErr", "RxRbufCsrQNextBufParityErr",
	[24] = "RxRbufCsrQVldBitParityErr", "RxRbufCsrQHdPtrParityErr", "RxRbufCsrQTlPtrParityErr",
	[27] = "RxRbufCsrQNumOfPktParityErr", "RxRbufCsrQEOPDWParityErr", "RxRbufCtxIdParityErr",
	[30] = "RxRBufBadLookupErr", "RxRbufFullErr", "RxRbufEmptyErr", "RxRbufFlRdAddrParityErr",
	[34] = "RxRbufFlWrAddrParityErr", "RxRbufFlInitdoneParityErr",
	[36] = "RxRbufFlInitWrAddrParityErr", "RxRbufNextFreeBufUncErr", "RxRbufNextFreeBufCorErr",
	[39] = "RxLookupDesPart1UncErr", "RxLookupDesPart1UncCorErr", "RxLookupDesPart2ParityErr",
	[42] = "RxLookupRcvArrayUncErr", "RxLookupRcvArrayCorErr", "RxLookupCsrParityErr",
	[45] = "RxHqIntrCsrParityErr", "RxHqIntrFsmErr", "RxRbufDescPart1UncErr",
	[48] = "RxRbufDescPart1CorErr", "RxRbufDescPart2UncErr", "RxRbufDescPart2CorErr",
	[51] = "RxDmaHdrFifoRdUncErr", "RxDmaHdrFifoRdCorErr", "RxDmaDataFifoRdUncErr",
	[54] = "RxDmaDataFifoRdCorErr", "RxRbufDataUncErr", "RxRbufDataCorErr", "RxDmaCsrParityErr",
	[58] = "RxDmaEqFsmEncodingErr", "RxDmaDqFsmEncodingErr", "RxDmaCsrUncErr",
	[61] = "RxCsrReadBadAddrErr", "RxCsrWriteBadAddrErr", "RxCsrParityErr",
};

static const char * const misc_bits[] = {
	[0] = "MISC_CSR_PARITY_ERR", "MISC_CSR_READ_BAD_ADDR_ERR", "MISC_CSR_WRITE_BAD_ADDR_ERR",
	[3] = "MISC_SBUS_WRITE_FAILED_ERR", "MISC_KEY_MISMATCH_ERR", "MISC_FW_AUTH_FAILED_ERR",
	[6] = "MISC_EFUSE_CSR_PARITY_ERR", "MISC_EFUSE_READ_BAD_ADDR_ERR", "MISC_EFUSE_WRITE_ERR",
	[9] = "MISC_EFUSE_DONE_PARITY_ERR", "MISC_INVALID_EEP_CMD_ERR", "MISC_MBIST_FAIL_ERR",
	[12] = "MISC_PLL_LOCK_FAIL_ERR",
};

static const char * const pio_bits[] = {
	[0] = "PioWriteBadCtxtErr", "PioWriteAddrParityErr", "PioCsrParityErr", "PioSbMemFifo0Err",
	[4] = "PioSbMemFifo1Err", "PioPccFifoParityErr", "PioPecFifoParityErr",
	[7] = "PioSbrdctlCrrelParityErr", "PioSbrdctrlCrrelFifoParityErr",
	[9] = "PioPktEvictFifoParityErr", "PioSmPktResetParityErr", "PioVlLenMemBank0UncErr",
	[12] = "PioVlLenMemBank1UncErr", "PioVlLenMemBank0CorErr", "PioVlLenMemBank1CorErr",
	[15] = "PioCreditRetFifoParityErr", "PioPpmcPblFifoErr", "PioInitSmInErr",
	[18] = "PioPktEvictSmOrArbSmErr", "PioHostAddrMemUncErr", "PioHostAddrMemCorErr",
	[21] = "PioWriteDataParityErr", "PioStateMachineErr", "PioWriteQwValidParityErr",
	[24] = "PioBlockQwCountParityErr", "PioVlfVlLenParityErr", "PioVlfSopParityErr",
	[27] = "PioVlFifoParityErr", "PioPpmcBqcMemParityErr", "PioPpmcSopLenErr",
	[30] = "Pio Reserved 30", "Pio Reserved 31", "PioCurrentFreeCntParityErr",
	[33] = "PioLastReturnedCntParityErr", "PioPccSopHeadParityErr", "PioPecSopHeadParityErr",
};

static const char * const sdma_bits[] = {
	[0] = "SDmaRpyTagErr", "SDmaCsrParityErr", "SDmaPcieReqTrackingUncErr",
	[3] = "SDmaPcieReqTrackingCorErr",
};

static const char * const egress_bits[] = {
	[0] = "TxPktIntegrityMemCorErr", "TxPktIntegrityMemUncErr", "Tx Egress Reserved 2",
	[3] = "EgressFifoUnderrunOrParityErr", "TxLinkdownErr", "TxIncorrectLinkStateErr",
	[6] = "Tx Egress Reserved 6", "TxPioLaunchIntfParityErr", "TxSdmaLaunchIntfParityErr",
	[9] = "Tx Egress Reserved 9", "Tx Egress Reserved 10", "TxSbrdCtlStateMachineParityErr",
	[12] = "TxIllegalVLErr", "TxLaunchCsrParityErr", "TxSbrdCtlCsrParityErr",
	[15] = "TxConfigParityErr", "TxSdma0DisallowedPacketErr", "TxSdma1DisallowedPacketErr",
	[18] = "TxSdma2DisallowedPacketErr", "TxSdma3DisallowedPacketErr",
	[20] = "TxSdma4DisallowedPacketErr", "TxSdma5DisallowedPacketErr",
	[22] = "TxSdma6DisallowedPacketErr", "TxSdma7DisallowedPacketErr",
	[24] = "TxSdma8DisallowedPacketErr", "TxSdma9DisallowedPacketErr",
	[26] = "TxSdma10DisallowedPacketErr", "TxSdma11DisallowedPacketErr",
	[28] = "TxSdma12DisallowedPacketErr", "TxSdma13DisallowedPacketErr",
	[30] = "TxSdma14DisallowedPacketErr", "TxSdma15DisallowedPacketErr",
	[32] = "TxLaunchFifo0UncOrParityErr", "TxLaunchFifo1UncOrParityErr",
	[34] = "TxLaunchFifo2UncOrParityErr", "TxLaunchFifo3UncOrParityErr",
	[36] = "TxLaunchFifo4UncOrParityErr", "TxLaunchFifo5UncOrParityErr",
	[38] = "TxLaunchFifo6UncOrParityErr", "TxLaunchFifo7UncOrParityErr",
	[40] = "TxLaunchFifo8UncOrParityErr", "TxCreditReturnParityErr", "TxSbHdrUncErr",
	[43] = "TxReadSdmaMemoryUncErr", "TxReadPioMemoryUncErr", "TxEgressFifoUncErr",
	[46] = "TxHcrcInsertionErr", "TxCreditReturnVLErr", "TxLaunchFifo0CorErr",
	[49] = "TxLaunchFifo1CorErr", "TxLaunchFifo2CorErr", "TxLaunchFifo3CorErr",
	[52] = "TxLaunchFifo4CorErr", "TxLaunchFifo5CorErr", "TxLaunchFifo6CorErr",
	[55] = "TxLaunchFifo7CorErr", "TxLaunchFifo8CorErr", "TxCreditOverrunErr", "TxSbHdrCorErr",
	[59] = "TxReadSdmaMemoryCorErr", "TxReadPioMemoryCorErr", "TxEgressFifoCorErr",
	[62] = "TxReadSdmaMemoryCsrUncErr", "TxReadPioMemoryCsrUncErr",
};

static const char * const send_bits[] = {
	[0] = "SendCsrParityErr", "SendCsrReadBadAddrErr", "SendCsrWriteBadAddrErr",
};

static const char * const context_bits[] = {
	[0] = "PioInconsistentSopErr", "PioDisallowedPacketErr", "PioWriteCrossesBoundaryErr",
	[3] = "PioWriteOverflowErr", "PioWriteOutOfBoundsErr",
};

static const char * const engine_bits[] = {
	[0] = "SDmaWrongDwErr", "SDmaGenMismatchErr", "SDmaTooLongErr", "SDmaTailOutOfBoundsErr",
	[4] = "SDmaFirstDescErr", "SDmaMemReadErr", "SDmaHaltErr", "SDmaLengthMismatchErr",
	[8] = "SDmaPacketDescOverflowErr", "SDma Reserved 9", "SDmaHeaderSelectErr",
	[11] = "SDmaHeaderAddressErr", "SDmaHeaderLengthErr", "SDmaTimeoutErr",
	[14] = "SDmaDescTableUncErr", "SDmaAssemblyUncErr", "SDmaPacketTrackingUncErr",
	[17] = "SDmaHeaderStorageUncErr", "SDmaHeaderRequestFifoUncErr", "SDmaDescTableCorErr",
	[20] = "SDmaAssemblyCorErr", "SDmaPacketTrackingCorErr", "SDmaHeaderStorageCorErr",
	[23] = "SDmaHeaderRequestFifoCorErr",
};

const struct hfi2_error_names hfi2_error_names[HFI2_ERROR_KINDS] = {
	[HFI2_ERRORS_CORE] = { core_bits, ARRAY_SIZE(core_bits) },
	[HFI2_ERRORS_RECV] = { recv_bits, ARRAY_SIZE(recv_bits) },
	[HFI2_ERRORS_MISC] = { misc_bits, ARRAY_SIZE(misc_bits) },
	[HFI2_ERRORS_PIO] = { pio_bits, ARRAY_SIZE(pio_bits) },
	[HFI2_ERRORS_SDMA] = { sdma_bits, ARRAY_SIZE(sdma_bits) },
	[HFI2_ERRORS_EGRESS] = { egress_bits, ARRAY_SIZE(egress_bits) },
	[HFI2_ERRORS_SEND] = { send_bits, ARRAY_SIZE(send_bits) },
	[HFI2_ERRORS_CONTEXT] = { context_bits, ARRAY_SIZE(context_bits) },
	[HFI2_ERRORS_ENGINE] = { engine_bits, ARRAY_SIZE(engine_bits) },
};
