// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lab's guests have no UEFI. This stands in for the enrolment of a machine
 * owner key: it puts DKMS's certificate in a keyring that vouches for modules.
 */
#include <linux/kernel_read_file.h>
#include <linux/key.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

static int keyring;
module_param(keyring, int, 0);
MODULE_PARM_DESC(keyring, "The keyring's serial number, from /proc/keys");

static int enrol_certificate(const void *der, size_t size)
{
	key_ref_t ring, key;

	ring = lookup_user_key(keyring, 0, KEY_NEED_SEARCH);
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	key = key_create_or_update(make_key_ref(key_ref_to_ptr(ring), true), "asymmetric", NULL,
				   der, size, KEY_POS_ALL | KEY_USR_VIEW,
				   KEY_ALLOC_NOT_IN_QUOTA | KEY_ALLOC_BYPASS_RESTRICTION);
	key_ref_put(ring);
	if (IS_ERR(key))
		return PTR_ERR(key);
	key_ref_put(key);
	return 0;
}

static int __init enrol_init(void)
{
	void *der = NULL;
	ssize_t size;
	int err;

	size = kernel_read_file_from_path("/var/lib/dkms/mok.pub", 0, &der, SZ_64K, NULL,
					  READING_X509_CERTIFICATE);
	if (size < 0)
		return size;
	err = enrol_certificate(der, size);
	vfree(der);
	return err;
}
module_init(enrol_init);

MODULE_DESCRIPTION("Enrols DKMS's signing key in a guest of the lab");
MODULE_LICENSE("GPL");
