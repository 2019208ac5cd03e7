// SPDX-License-Identifier: GPL-2.0-only
/// Drivers have no module parameters.
// Options: --include-headers

virtual report

@knob@
declarer d =~ "^\(module\|core\)_param";
position p;
@@
d@p(...);

@script:python depends on report@
p << knob.p;
@@
coccilib.report.print_report(p[0], "module parameter; choose automatically, or use devlink")
