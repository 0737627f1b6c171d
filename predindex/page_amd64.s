//go:build !purego

#include "textflag.h"

// FOUR tests the four bounds at an offset from DI, and leaves a bit for each failure in a register.
// AVX2 compares only signed numbers, so the key in Y0 and the widths have their top bits flipped.
#define FOUR(offset, bits) \
	VMOVDQU     offset(DI), Y2;    \
	VMOVDQU     offset+32(DI), Y3; \
	VPUNPCKLQDQ Y3, Y2, Y4;        \
	VPUNPCKHQDQ Y3, Y2, Y5;        \
	VPSUBQ      Y4, Y0, Y4;        \
	VPXOR       Y1, Y5, Y5;        \
	VPCMPGTQ    Y5, Y4, Y4;        \
	VPERMQ      $0xd8, Y4, Y4;     \
	VMOVMSKPD   Y4, bits

// func failuresAVX2(bounds *page, word, key uint64, soon *bound) uint64
TEXT ·failuresAVX2(SB), NOSPLIT, $0-40
	MOVQ       soon+24(FP), DI
	PREFETCHT0 (DI)
	PREFETCHT0 64(DI)
	PREFETCHT0 128(DI)
	PREFETCHT0 192(DI)

	MOVQ         bounds+0(FP), SI
	MOVQ         word+8(FP), DX
	VPCMPEQQ     Y1, Y1, Y1
	VPSLLQ       $63, Y1, Y1
	VPBROADCASTQ key+16(FP), Y0
	VPXOR        Y1, Y0, Y0
	XORL         AX, AX
	TESTQ        DX, DX
	JZ           done

leaf:
	// CX is the first slot of the first leaf that is live in DX.
	BSFQ DX, CX
	ANDL $48, CX
	MOVL CX, DI
	SHLL $4, DI
	ADDQ SI, DI
	FOUR(0, R8)
	FOUR(64, R9)
	FOUR(128, R10)
	FOUR(192, R11)
	SHLL $4, R9
	SHLL $8, R10
	SHLL $12, R11
	ORL  R9, R8
	ORL  R11, R10
	ORL  R10, R8
	SHLQ CX, R8
	ORQ  R8, AX
	MOVL $0xffff, R8
	SHLQ CX, R8
	NOTQ R8
	ANDQ R8, DX
	JNZ  leaf

done:
	VZEROUPPER
	ANDQ word+8(FP), AX
	MOVQ AX, ret+32(FP)
	RET
