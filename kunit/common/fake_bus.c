// SPDX-License-Identifier: GPL-2.0-only
/*
 * A bus that is as awkward as a real one may be: its addresses lie above 4 GiB
 * and are never reused, and streaming mappings bounce. A test fails if it ends
 * with anything mapped or pinned.
 */

#include <linux/sizes.h>

#include "fake.h"

#define BUS_START	(0x21ULL << 32)
#define USER_BUS_START	BIT_ULL(56)

struct mapping {
	struct list_head link;
	void *cpu;
	void *view;	/* what the device sees; @cpu itself if coherent */
	dma_addr_t dma;
	size_t size;
};

struct pin {
	struct list_head link;
	struct ib_umem umem;
	struct scatterlist runs[];
};

struct hca_fake hca_fake;

/* Guards the rest, and hca_fake.fail_in. Fake devices take it with interrupts off. */
static DEFINE_SPINLOCK(bus_lock);
static LIST_HEAD(mappings);
static LIST_HEAD(pins);
static dma_addr_t next_dma = BUS_START;

unsigned int hca_fake_held(void)
{
	guard(spinlock_irqsave)(&bus_lock);
	return list_count_nodes(&mappings) + list_count_nodes(&pins);
}

static void check_for_leaks(void *data)
{
	struct kunit *test = data;

	KUNIT_EXPECT_EQ_MSG(test, hca_fake_held(), 0, "mappings or pins were left behind");

	guard(spinlock_irqsave)(&bus_lock);
	INIT_LIST_HEAD(&mappings);
	INIT_LIST_HEAD(&pins);
}

int hca_fake_init(struct kunit *test)
{
	hca_fake = (struct hca_fake) { .test = test, .run = PAGE_SIZE };
	return kunit_add_action(test, check_for_leaks, test);
}

static bool must_fail(void)
{
	guard(spinlock_irqsave)(&bus_lock);
	return hca_fake.fail_in && !--hca_fake.fail_in;
}

static struct mapping *find(dma_addr_t dma, size_t size)
{
	struct mapping *map;

	guard(spinlock_irqsave)(&bus_lock);
	list_for_each_entry(map, &mappings, link)
		if (dma >= map->dma && dma + size <= map->dma + map->size)
			return map;

	hca_fake_fail("%zu bytes at %pad are not mapped", size, &dma);
	return NULL;
}

/* What a device finds at a bus address. NULL, and a failed test, if it is not mapped. */
void *hca_fake_bus(dma_addr_t dma, size_t size)
{
	struct mapping *map = find(dma, size);

	return map ? map->view + (dma - map->dma) : NULL;
}

/* @cpu is NULL for coherent memory. */
static struct mapping *add_mapping(void *cpu, size_t size)
{
	struct mapping *map;

	if (must_fail())
		return NULL;

	map = kzalloc_obj(*map);
	if (!map)
		return NULL;
	map->view = kvzalloc(size, GFP_KERNEL | __GFP_NOFAIL);
	map->cpu = cpu ?: map->view;
	map->size = size;

	guard(spinlock_irqsave)(&bus_lock);
	map->dma = next_dma + offset_in_page(cpu);
	next_dma = PAGE_ALIGN(map->dma + size) + PAGE_SIZE;
	list_add(&map->link, &mappings);
	return map;
}

static void remove_mapping(dma_addr_t dma, size_t size, void *coherent)
{
	struct mapping *map = find(dma, size);

	if (!map)
		return;
	KUNIT_EXPECT_EQ(hca_fake.test, size, map->size);
	KUNIT_EXPECT_PTR_EQ(hca_fake.test, coherent, map->cpu == map->view ? map->cpu : NULL);

	scoped_guard(spinlock_irqsave, &bus_lock)
		list_del(&map->link);
	kvfree(map->view);
	kfree(map);
}

void *hca_fake_alloc_coherent(struct device *dev, size_t size, dma_addr_t *dma, gfp_t gfp)
{
	struct mapping *map = add_mapping(NULL, size);

	if (!map)
		return NULL;
	*dma = map->dma;
	return map->cpu;
}

void hca_fake_free_coherent(struct device *dev, size_t size, void *cpu, dma_addr_t dma)
{
	remove_mapping(dma, size, cpu);
}

dma_addr_t hca_fake_map(struct device *dev, void *cpu, size_t size, enum dma_data_direction dir)
{
	struct mapping *map = add_mapping(cpu, size);

	if (!map)
		return DMA_MAPPING_ERROR;
	memcpy(map->view, cpu, size);
	return map->dma;
}

void hca_fake_unmap(struct device *dev, dma_addr_t dma, size_t size, enum dma_data_direction dir)
{
	remove_mapping(dma, size, NULL);
}

int hca_fake_mapping_error(struct device *dev, dma_addr_t dma)
{
	return dma == DMA_MAPPING_ERROR ? -ENOMEM : 0;
}

void hca_fake_sync_for_cpu(struct device *dev, dma_addr_t dma, size_t size,
			   enum dma_data_direction dir)
{
	struct mapping *map = find(dma, size);

	if (map && dir != DMA_TO_DEVICE)
		memcpy(map->cpu + (dma - map->dma), map->view + (dma - map->dma), size);
}

void hca_fake_sync_for_device(struct device *dev, dma_addr_t dma, size_t size,
			      enum dma_data_direction dir)
{
	struct mapping *map = find(dma, size);

	if (map)
		memcpy(map->view + (dma - map->dma), map->cpu + (dma - map->dma), size);
}

/* A pool is just its block size, and each block a mapping of its own. */
struct dma_pool *hca_fake_pool_create(const char *name, struct device *dev, size_t size,
				      size_t align, size_t boundary)
{
	return must_fail() ? NULL : (struct dma_pool *)size;
}

void hca_fake_pool_destroy(struct dma_pool *pool)
{
}

void *hca_fake_pool_zalloc(struct dma_pool *pool, gfp_t gfp, dma_addr_t *dma)
{
	return hca_fake_alloc_coherent(NULL, (size_t)pool, dma, gfp);
}

void hca_fake_pool_free(struct dma_pool *pool, void *cpu, dma_addr_t dma)
{
	remove_mapping(dma, (size_t)pool, cpu);
}

/* Where a byte of user memory is on the bus. A gap follows each run. */
dma_addr_t hca_fake_user_bus(u64 addr)
{
	return USER_BUS_START + addr + round_down(addr, hca_fake.run);
}

/* No memory stands behind a pin, so a range may be of any size. */
struct ib_umem *hca_fake_pin(struct ib_device *ibdev, unsigned long addr, size_t size, int access)
{
	u64 start = round_down(addr, PAGE_SIZE), end = PAGE_ALIGN(addr + size), run = hca_fake.run;
	size_t count = (round_up(end, run) - round_down(start, run)) / run;
	struct pin *pin;

	if (end <= start)
		return ERR_PTR(-EINVAL);
	if (must_fail())
		return ERR_PTR(-ENOMEM);

	pin = kvzalloc(struct_size(pin, runs, count), GFP_KERNEL | __GFP_NOFAIL);
	sg_init_table(pin->runs, count);
	for (size_t i = 0; i < count; i++) {
		sg_dma_address(&pin->runs[i]) = hca_fake_user_bus(start);
		sg_dma_len(&pin->runs[i]) = min(end, round_up(start + 1, run)) - start;
		start += sg_dma_len(&pin->runs[i]);
	}
	pin->umem = (struct ib_umem) {
		.ibdev = ibdev,
		.iova = addr,
		.address = addr,
		.length = size,
		.writable = ib_access_writable(access),
		.sgt_append.sgt = { .sgl = pin->runs, .nents = count, .orig_nents = count },
	};

	guard(spinlock_irqsave)(&bus_lock);
	list_add(&pin->link, &pins);
	return &pin->umem;
}

void hca_fake_unpin(struct ib_umem *umem)
{
	struct pin *pin = container_of(umem, struct pin, umem);

	if (!umem)
		return;
	scoped_guard(spinlock_irqsave, &bus_lock)
		list_del(&pin->link);
	kvfree(pin);
}

/* The pinned range that holds a byte of user memory, or NULL. */
const struct ib_umem *hca_fake_pinned(u64 addr)
{
	struct pin *pin;

	guard(spinlock_irqsave)(&bus_lock);
	list_for_each_entry(pin, &pins, link)
		if (addr - pin->umem.address < pin->umem.length)
			return &pin->umem;
	return NULL;
}
