// SPDX-License-Identifier: GPL-2.0-only
/// A switch on a generation has no default, so that -Werror=switch finds every
/// place that a new generation has to be handled in. A generation is a value
/// whose name is, or ends in, gen, generation, chip or transport.
// Options: --include-headers

virtual report

@fallback@
expression base;
identifier name =~ "^\(.*_\)?\(gen\|generation\|chip\|transport\)$";
position p;
@@
switch@p (\(name\|base->name\|base.name\|name(...)\)) {
default: ...
}

@script:python depends on report@
p << fallback.p;
@@
coccilib.report.print_report(p[0], "default in a switch on a generation; list every case")
