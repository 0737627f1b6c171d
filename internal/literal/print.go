package literal

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// AppendDouble appends the shortest text that reads back as f, which is finite.
// Like JavaScript, it uses an exponent only below 1e-6 and from 1e21.
func AppendDouble(dst []byte, f float64) []byte {
	size := math.Abs(f)
	if size < 1e9 {
		// Decimals of up to 15 digits have a double each, so if these millionths read back as f, no other text is shorter.
		if millionths := int64(size*1e6 + 0.5); float64(millionths)/1e6 == size {
			if f < 0 {
				dst = append(dst, '-')
			}
			return appendScaled(dst, uint64(millionths)*1e3)
		}
	}
	if size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' { // 1e-07
		return append(dst[:n-2], dst[n-1])
	}
	return dst
}

// AppendInterval appends a length of time as an exact number of seconds.
func AppendInterval(dst []byte, nanos int64) []byte { return appendScaled(appendSign(dst, nanos)) }

// AppendTimestamp appends RFC 3339 in UTC, without trailing zeros.
func AppendTimestamp(dst []byte, nanos int64) []byte {
	days, sinceMidnight := nanos/day, nanos%day
	if sinceMidnight < 0 {
		days, sinceMidnight = days-1, sinceMidnight+day
	}
	y, m, d := dateOf(days)
	seconds := uint32(uint64(sinceMidnight) / 1e9)
	date := eightDigits(y*10000+m*100+d) | zeros
	clock := eightDigits(seconds/3600*10000+seconds/60%60*100+seconds%60) | zeros

	dst = binary.LittleEndian.AppendUint64(dst, date&0xffffffff|'-'<<32|date>>32&0xffff<<40|'-'<<56)
	dst = append(dst, byte(date>>48), byte(date>>56), 'T')
	dst = binary.LittleEndian.AppendUint64(dst, clock>>16&0xffff|':'<<16|clock>>32&0xffff<<24|':'<<40|clock>>48<<48)
	return append(appendFraction(dst, uint32(uint64(sinceMidnight)%1e9)), 'Z')
}

func appendSign(dst []byte, n int64) (text []byte, magnitude uint64) {
	if n < 0 {
		return append(dst, '-'), -uint64(n)
	}
	return dst, uint64(n)
}

// appendScaled appends billionths as a decimal number.
func appendScaled(dst []byte, billionths uint64) []byte {
	if whole := billionths / 1e9; whole < 1e8 {
		digits := eightDigits(uint32(whole))
		leading := bits.TrailingZeros64(digits|1<<56) / 8
		dst = appendPart(dst, digits>>(8*leading)|zeros, 8-leading)
	} else {
		dst = strconv.AppendUint(dst, whole, 10)
	}
	return appendFraction(dst, uint32(billionths%1e9))
}

// appendFraction appends a point and up to nine digits, without trailing zeros. For 0 it appends nothing.
func appendFraction(dst []byte, billionths uint32) []byte {
	if billionths == 0 {
		return dst
	}
	rest := eightDigits(billionths % 1e8)
	return appendPart(append(dst, '.', '0'+byte(billionths/1e8)), rest|zeros, 8-bits.LeadingZeros64(rest)/8)
}

// appendPart appends the first n bytes of w. It may write all eight to the spare capacity of dst.
func appendPart(dst []byte, w uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, w)[:len(dst)+n]
}

const zeros = 0x3030303030303030

// eightDigits spreads the digits of n, which is below 1e8, over the bytes of a word, with the first digit lowest.
// It halves every group of digits at once, dividing by multiplication.
func eightDigits(n uint32) uint64 {
	fours := uint64(n/10000) | uint64(n%10000)<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := hundreds | (fours-hundreds*100)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-tens*10)<<8
}
