/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#include <linux/linkage.h>
#include <asm/frame.h>

	.text
/* Entered as if called from between two instructions, so even the flags are live. */
SYM_FUNC_START(rdt_trampoline)
	FRAME_BEGIN
	pushfq
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	call rdt_hold_thread
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop %\register
	.endr
	popfq
	FRAME_END
	RET
SYM_FUNC_END(rdt_trampoline)
