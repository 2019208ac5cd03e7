// SPDX-License-Identifier: GPL-2.0-only
/// Only the helper in drivers/common/udata.* reads a request or writes a reply.
// Options: --include-headers

virtual report

@copy@
identifier f =~ "^ib_\(copy_.*udata\|respond_.*udata\|is_udata_\|no_udata_io\)";
identifier buffer =~ "^\(in\|out\)buf$";
expression udata;
position p;
@@
(
f@p(...)
|
udata->buffer@p
|
udata.buffer@p
)

@script:python depends on report@
p << copy.p;
@@
coccilib.report.print_report(p[0], "raw udata access; use common/udata.h")
