// SPDX-License-Identifier: GPL-2.0-only
/// Drivers declare no function-pointer type or member of their own.
// Options: --include-headers

virtual report

@initialize:python@
@@
import re

// SmPL cannot spell every such declarator, so these rules go by the text.
POINTER = re.compile(r"\( *\*[^()]*\) *\(")

@member@
identifier s;
field f;
position p;
@@
struct s {
	...
	f@p
	...
};

@script:python depends on report@
text << member.f;
p << member.p;
@@
if POINTER.search(text):
    coccilib.report.print_report(p[0], "function-pointer member; switch on an enum instead")

@alias@
type T, name;
position p;
@@
typedef T name@p;

@script:python depends on report@
text << alias.T;
p << alias.p;
@@
if "(" in text:
    coccilib.report.print_report(p[0], "function type; switch on an enum instead")
