// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"
#include "report.h"

#define MAX_RULES	64
#define MAX_NAMES	256
#define MAX_DELAY_MS	3600000
#define ANY		(-1)

enum point {
	AT_COMMAND,
	AT_INTERRUPT,
	AT_ENTRY,
};

/* Strikes @count times, or for ever if that is 0, from the @nth match on. */
struct rule {
	const char *name;
	enum point point;
	u64 nth, count;
	u64 matched, struck;

	const char *command;		/* NULL matches all */
	struct command_fault effect;
	int vector;
	const struct model_field *field;
	bool flip;			/* the bits of @value, instead of storing it */
	u64 value;
};

/* In rising order of what it takes to recover. */
enum death {
	ALIVE,
	DEAD_UNTIL_RESET,
	DEAD_UNTIL_FUNCTION_RESET,
	DEAD,
	OFF_BUS,
	EXITED,
};

static struct {
	struct rule rules[MAX_RULES];
	unsigned int rule_count;
	double drop, reorder;		/* percent */
	unsigned short random[3];
	bool link_down;
	enum death death;
} faults;

static bool strikes(struct rule *rule)
{
	if (++rule->matched < rule->nth || (rule->count && rule->struck == rule->count))
		return false;
	rule->struck++;
	trace_end(trace_begin("fault", rule->name));
	return true;
}

static struct command_fault match_command(const char *name, bool only_by_name)
{
	struct command_fault effect = { .fate = COMMAND_RUN };

	for (struct rule *rule = faults.rules; rule < faults.rules + faults.rule_count; rule++) {
		if (rule->point != AT_COMMAND ||
		    (rule->command ? strcmp(rule->command, name) : only_by_name))
			continue;
		/* The oldest rule wins, and a later one keeps its strike for the next match. */
		if (effect.fate != COMMAND_RUN)
			rule->matched++;
		else if (strikes(rule))
			effect = rule->effect;
	}
	return effect;
}

struct command_fault fault_command(const char *name)
{
	return match_command(name, false);
}

struct command_fault fault_periodic_command(const char *name)
{
	return match_command(name, true);
}

bool fault_lose_interrupt(unsigned int vector, bool only_by_number)
{
	bool lost = false;

	for (struct rule *rule = faults.rules; rule < faults.rules + faults.rule_count; rule++)
		if (rule->point == AT_INTERRUPT &&
		    (rule->vector == ANY ? !only_by_number : rule->vector == (int)vector))
			lost |= strikes(rule);
	return lost;
}

static void corrupt(const struct rule *rule, u8 *entry)
{
	const struct model_field *field = rule->field;
	u8 *bytes = entry + field->offset;
	u64 word = (field->big_endian ? load_be : load_le)(bytes, field->size);

	if (!rule->flip)
		word &= ~field->mask;
	word ^= field_put(field->mask, rule->value);
	(field->big_endian ? store_be : store_le)(bytes, field->size, word);
}

void fault_corrupt(const char *entry, void *bytes)
{
	for (struct rule *rule = faults.rules; rule < faults.rules + faults.rule_count; rule++)
		if (rule->point == AT_ENTRY && !strcmp(rule->field->entry, entry) && strikes(rule))
			corrupt(rule, bytes);
}

enum packet_fate fault_packet(void)
{
	double roll = 100 * erand48(faults.random);

	if (roll < faults.drop)
		return PACKET_DROP;
	return roll < faults.drop + faults.reorder ? PACKET_REORDER : PACKET_SEND;
}

bool fault_link_down(void)
{
	return faults.link_down;
}

bool fault_off_bus(void)
{
	return faults.death == OFF_BUS;
}

bool fault_firmware_dead(void)
{
	return faults.death != ALIVE;
}

bool fault_note_reset(bool whole_function)
{
	if (faults.death <= (whole_function ? DEAD_UNTIL_FUNCTION_RESET : DEAD_UNTIL_RESET))
		faults.death = ALIVE;
	return faults.death == ALIVE;
}

static void add_rule(struct request *request, struct rule rule)
{
	rule.nth = request_int(request, "nth", 1, UINT32_MAX, 1);
	rule.count = request_int(request, "count", 0, UINT32_MAX, 1);
	if (faults.rule_count == MAX_RULES)
		request_fail(request, "%d faults are set up already", MAX_RULES);
	if (!request_valid(request))
		return;
	put_int(request->reply, "id", faults.rule_count);
	faults.rules[faults.rule_count++] = rule;
}

static void add_command_rule(struct request *request, const char *name,
			     struct command_fault effect)
{
	struct rule rule = { .name = name, .point = AT_COMMAND, .effect = effect };
	const char *names[MAX_NAMES + 1] = {};

	for (int i = 0; i < MAX_NAMES && model.command_name(i); i++)
		names[i] = model.command_name(i);
	if (request_has(request, "name"))
		rule.command = names[request_choice(request, "name", names, REQUIRED)];
	add_rule(request, rule);
}

void request_fail_command(struct request *request)
{
	add_command_rule(request, "fail-command", (struct command_fault) {
		.fate = COMMAND_FAIL,
		.value = request_int(request, "status", 1, model.max_status ?: UINT8_MAX, 1),
	});
}

void request_delay_command(struct request *request)
{
	add_command_rule(request, "delay-command", (struct command_fault) {
		.fate = COMMAND_DELAY,
		.value = request_int(request, "ms", 0, MAX_DELAY_MS, REQUIRED),
		.yields = request_bool(request, "yields", false),
	});
}

void request_drop_command(struct request *request)
{
	add_command_rule(request, "drop-command", (struct command_fault) {
		.fate = request_bool(request, "execute", false) ? COMMAND_DROP_REPLY : COMMAND_DROP,
	});
}

void request_lose_interrupt(struct request *request)
{
	struct rule rule = { .name = "lose-interrupt", .point = AT_INTERRUPT, .vector = ANY };

	if (request_has(request, "vector"))
		rule.vector = request_int(request, "vector", 0, model.pci.vectors - 1, REQUIRED);
	add_rule(request, rule);
}

static const struct model_field *choose_field(struct request *request)
{
	const char *entries[MAX_NAMES + 1] = {}, *names[MAX_NAMES + 1] = {};
	int first;

	for (int i = 0; i < MAX_NAMES && model.fields[i].name; i++)
		entries[i] = model.fields[i].entry;
	/* An entry's fields stand together. */
	first = request_choice(request, "entry", entries, REQUIRED);
	for (int i = first; entries[i] && !strcmp(entries[i], entries[first]); i++)
		names[i - first] = model.fields[i].name;
	return &model.fields[first + request_choice(request, "field", names, REQUIRED)];
}

void request_corrupt(struct request *request)
{
	struct rule rule = { .name = "corrupt", .point = AT_ENTRY };

	rule.field = choose_field(request);
	rule.flip = request_has(request, "xor");
	rule.value = request_int(request, rule.flip ? "xor" : "value", 0,
				 field_get(rule.field->mask, UINT64_MAX), REQUIRED);
	add_rule(request, rule);
}

void request_packets(struct request *request)
{
	double drop = request_percent(request, "drop");
	double reorder = request_percent(request, "reorder");
	u32 seed = request_int(request, "seed", 0, UINT32_MAX, 1);

	if (drop + reorder > 100)
		request_fail(request, "'drop' and 'reorder' add up to more than 100");
	if (!request_valid(request))
		return;
	faults.drop = drop;
	faults.reorder = reorder;
	/* As srand48() seeds. */
	faults.random[0] = 0x330e;
	faults.random[1] = seed;
	faults.random[2] = seed >> 16;
}

static void set_link_down(bool down)
{
	bool changed = down != faults.link_down;

	faults.link_down = down;
	if (changed && model.carrier_changed)
		model.carrier_changed();
}

void request_link(struct request *request)
{
	bool up = request_bool(request, "up", REQUIRED);

	if (request_valid(request))
		set_link_down(!up);
}

void request_die(struct request *request)
{
	static const char *const ways[] = {
		"until-reset", "until-function-reset", "firmware", "bus", "exit", NULL
	};
	enum death death = DEAD_UNTIL_RESET + request_choice(request, "how", ways, REQUIRED);

	if (!request_valid(request))
		return;
	if (death == EXITED)
		fatal("told to die");
	faults.death = death;
	if (death == OFF_BUS)
		model.reset();
}

void request_faults(struct request *request)
{
	json_object *list;

	if (!request_valid(request))
		return;
	list = put_array(request->reply, "faults");
	for (unsigned int i = 0; i < faults.rule_count; i++) {
		json_object *entry = append_object(list);

		put_int(entry, "id", i);
		put_text(entry, "cmd", faults.rules[i].name);
		put_int(entry, "matched", faults.rules[i].matched);
		put_int(entry, "struck", faults.rules[i].struck);
	}
}

void request_clear_faults(struct request *request)
{
	if (!request_valid(request))
		return;
	set_link_down(false);
	memset(&faults, 0, sizeof(faults));
}
