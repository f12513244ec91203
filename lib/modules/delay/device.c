// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device through which a worker holds kernel threads at delay points; see abi.h. */
#include <delay.h>
#include <linux/io.h>
#include <linux/kdebug.h>
#include <linux/miscdevice.h>
#include <linux/pci.h>
#include <linux/uaccess.h>

#define IVSHMEM_DEVICE 0x1110
#define IVSHMEM_MEMORY_BAR 2

struct rdt_delay_log __iomem *rdt_log;
static struct pci_dev *shared_memory;
/* Guards the points and the request. Never taken by a thread that is held. */
static DEFINE_MUTEX(lock);
/* The last holds in the log are then those that led up to it. */
static bool oopsed;

static int map_log(u64 offset)
{
	struct rdt_delay_log __iomem *log;
	resource_size_t size = pci_resource_len(shared_memory, IVSHMEM_MEMORY_BAR);

	if (size < sizeof(*log) || offset > size - sizeof(*log))
		return -EINVAL;
	log = ioremap(pci_resource_start(shared_memory, IVSHMEM_MEMORY_BAR) + offset, sizeof(*log));
	if (!log)
		return -ENOMEM;
	if (readl(&log->magic) != RDT_DELAY_MAGIC) {
		iounmap(log);
		return -ENODEV;
	}
	rdt_log = log;
	return 0;
}

static int load_once(const struct rdt_delay_table *table)
{
	struct rdt_delay_address *addresses;
	int err;

	if (rdt_log)
		return table->count == rdt_breakpoints_count() ? 0 : -EEXIST;
	addresses = vmemdup_user(u64_to_user_ptr(table->addresses),
				 array_size(table->count, sizeof(*addresses)));
	if (IS_ERR(addresses))
		return PTR_ERR(addresses);
	err = map_log(table->log_offset);
	if (!err)
		err = rdt_breakpoints_load(addresses, table->count);
	kvfree(addresses);
	return err;
}

static int load(const void __user *argument)
{
	struct rdt_delay_table table;
	int err;

	if (copy_from_user(&table, argument, sizeof(table)))
		return -EFAULT;
	if (!table.count || table.count > RDT_MOST_POINTS)
		return -EINVAL;
	err = load_once(&table);
	for (u32 point = 0; !err && point < table.count; point++)
		if (!readb(&rdt_log->reached[point]))
			rdt_breakpoint_set(point);
	return err;
}

static void trace(bool on)
{
	for (u32 point = 0; point < rdt_breakpoints_count(); point++) {
		if (!readb(&rdt_log->reached[point]))
			continue;
		if (on)
			rdt_breakpoint_set(point);
		else
			rdt_breakpoint_clear(point);
	}
}

static int arm(const void __user *argument)
{
	struct rdt_delay_request request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return rdt_hold_arm(&request);
}

static int finish(void __user *argument)
{
	const struct rdt_delay_result result = rdt_hold_finish();

	return copy_to_user(argument, &result, sizeof(result)) ? -EFAULT : 0;
}

static long delay_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	int err = 0;

	if (command == RDT_DELAY_WAIT)
		return rdt_hold_wait(argument);
	mutex_lock(&lock);
	if (command == RDT_DELAY_LOAD)
		err = load((const void __user *)argument);
	else if (command == RDT_DELAY_TRACE)
		trace(argument);
	else if (command == RDT_DELAY_ARM)
		err = arm((const void __user *)argument);
	else if (command == RDT_DELAY_RELEASE)
		rdt_hold_release(argument);
	else if (command == RDT_DELAY_FINISH)
		err = finish((void __user *)argument);
	else
		err = -ENOTTY;
	mutex_unlock(&lock);
	return err;
}

static int delay_release(struct inode *inode, struct file *file)
{
	mutex_lock(&lock);
	rdt_hold_release(0);
	rdt_hold_finish();
	for (u32 point = 0; point < rdt_breakpoints_count(); point++)
		rdt_breakpoint_clear(point);
	mutex_unlock(&lock);
	return 0;
}

/* in_task() is false inside any trap. */
static enum rdt_reached_by reached_by(void)
{
	if (current->flags & PF_KTHREAD || in_serving_softirq() || hardirq_count() > HARDIRQ_OFFSET)
		return RDT_REACHED_BY_DEFERRED_WORK;
	return RDT_REACHED_BY_CALL;
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u32 point;

	if (kind == DIE_OOPS)
		WRITE_ONCE(oopsed, true);
	if (kind == DIE_DEBUG && !user_mode(regs) && rdt_hold_stepped(regs))
		return NOTIFY_STOP;
	if (kind != DIE_INT3 || user_mode(regs) || !rdt_breakpoint_take(regs, &point))
		return NOTIFY_DONE;
	writeb(readb(&rdt_log->reached[point]) | reached_by(), &rdt_log->reached[point]);
	writeb(1, &rdt_log->traced[point]);
	writel(readl(&rdt_log->traps) + 1, &rdt_log->traps);
	if (!READ_ONCE(oopsed))
		rdt_hold_offer(regs, point);
	return NOTIFY_STOP;
}

static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&lock);
	rdt_hold_release(0);
	rdt_breakpoints_forget(module);
	mutex_unlock(&lock);
	return NOTIFY_OK;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = delay_ioctl,
	.release = delay_release,
};
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = RDT_DELAY_DEVICE,
	.fops = &operations,
	.mode = 0600,
};
static struct notifier_block trap_notifier = { .notifier_call = on_trap };
static struct notifier_block module_notifier = { .notifier_call = on_module };

/* There is no exit function: a guest is thrown away whole. */
static int __init delay_init(void)
{
	int err;

	/* Only a guest of rdmatorture has this device. */
	shared_memory = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, IVSHMEM_DEVICE, NULL);
	if (!shared_memory)
		return -ENODEV;
	err = misc_register(&device);
	if (err) {
		pci_dev_put(shared_memory);
		return err;
	}
	register_die_notifier(&trap_notifier);
	register_module_notifier(&module_notifier);
	return 0;
}
module_init(delay_init);

MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("Holds kernel threads at delay points, in a guest of rdmatorture");
