package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// A kernel reads the commonest spelling of a type, eight bytes at a time, from padded text. It returns the value's
// word and its end, or an end of -1 if the value needs [Decoder.store]. It stops at the first byte that it does not
// know, so the caller must check that the value really ends there. What it reads is valid in both JSON and CSV.
type kernel uint8

const (
	noKernel kernel = iota
	intKernel
	doubleKernel
	timeKernel
	stringKernel
)

var kernels = map[column.Type]kernel{
	column.Int: intKernel, column.Double: doubleKernel, column.Timestamp: timeKernel, column.String: stringKernel,
}

// chooseKernel gives f a kernel, unless that could take one of the schema's spellings of NULL for a value.
func (f *field) chooseKernel(nulls []string) {
	f.kernel = kernels[f.Type]
	if f.MaxLength > 0 {
		f.suspect = math.MaxUint64 << min(f.MaxLength+1, 63)
	}
	for _, null := range nulls {
		if f.suspect |= 1 << min(len(null), 63); f.Type.HasBytes() {
			continue
		}
		syntax := f.syntax
		syntax.Decimal = '.'
		if _, err := syntax.Word(f.Type, []byte(null)); err == nil {
			f.kernel = noKernel
		}
	}
	if f.syntax.Time.HasPattern() || f.kernel == timeKernel && f.syntax.Decimal == ',' {
		f.kernel = noKernel
	}
}

func (f *field) isSuspect(length int) bool { return f.suspect>>min(uint(length), 63)&1 != 0 }

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

var powersOf10 = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func load(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i : i+8 : i+8]) }

// leadingDigits turns the digits in w into bytes from 0 to 9, and counts those before the first byte that is no digit.
func leadingDigits(w uint64) (digits uint64, n int) {
	w ^= '0' * ones
	return w, bits.TrailingZeros64((w|(w+0x76*ones))&highs) >> 3
}

// valueOf returns the value of the first n digits, from 1 to 8. It joins neighbours into pairs, fours and then all eight.
func valueOf(digits uint64, n int) uint64 {
	digits <<= uint(-8*n) & 63 // which puts zeros in front
	digits = (digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return (digits & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
}

// extend returns value followed by n more digits, from 0 to 8.
func extend(value, digits uint64, n int) uint64 {
	if n == 0 {
		return value
	}
	return value*powersOf10[n&15] + valueOf(digits, n)
}

// scanDigits extends value with the digits from i on. It may overflow, so the caller must count them.
func scanDigits(value uint64, text []byte, i int) (_ uint64, end int) {
	for {
		digits, n := leadingDigits(load(text, i))
		if value, i = extend(value, digits, n), i+n; n < 8 {
			return value, i
		}
	}
}

// scanInt reads a whole number with no leading zero, after an optional minus.
func scanInt(text []byte, i int) (word uint64, end int) {
	negative := text[i] == '-'
	if negative {
		i++
	}
	digits, n := leadingDigits(load(text, i))
	if n == 0 || byte(digits) == 0 && n > 1 {
		return 0, -1
	}
	if word, end = valueOf(digits, n), i+n; n == 8 {
		if word, end = scanDigits(word, text, end); end-i > 19 || word > math.MaxInt64 {
			return 0, -1
		}
	}
	if negative {
		word = -word
	}
	return word, end
}

// exactDigits is how many digits a double always holds exactly.
const exactDigits = 15

// quotient returns the word of value / 10^places. If both are exact as doubles, the one division rounds correctly.
func quotient(value uint64, places int) uint64 {
	return math.Float64bits(float64(int64(value)) / float64(int64(powersOf10[places&15])))
}

// scanDouble reads a decimal with no exponent and no leading zero, after an optional minus.
func scanDouble(text []byte, start int) (word uint64, end int) {
	i := start
	if text[i] == '-' {
		i++
	}
	digits, n := leadingDigits(load(text, i))
	if n == 0 || byte(digits) == 0 && n > 1 {
		return 0, -1
	}
	value, end := valueOf(digits, n), i+n
	if n == 8 {
		value, end = scanDigits(value, text, end)
	}
	length, places := end-i, 0
	if point := end; text[point] == '.' {
		value, end = scanDigits(value, text, point+1)
		if places = end - point - 1; places == 0 {
			return 0, -1
		}
	}
	switch {
	case end-start > 32: // which string would not keep on the stack
		return 0, -1
	case length+places > exactDigits:
		f, _ := strconv.ParseFloat(string(text[start:end]), 64)
		return column.DoubleWord(f), end
	case i > start && value != 0:
		return quotient(value, places) | 1<<63, end
	}
	return quotient(value, places), end
}

// unixNanos returns the timestamp of a bare number that has so many digits, or more than any timestamp if it overflows.
func (s *slot) unixNanos(value uint64, digits int) uint64 {
	over, nanos := bits.Mul64(value, powersOf10[s.syntax.Time.UnixPower(digits)&15])
	if over != 0 {
		return math.MaxUint64
	}
	return nanos
}

// scanUnix reads a timestamp that is a whole number, not below zero.
func (s *slot) scanUnix(text []byte, i int) (word uint64, end int) {
	if word, end = scanInt(text, i); end < 0 || text[i] == '-' {
		return 0, -1
	}
	if word = s.unixNanos(word, end-i); word > uint64(s.latest) {
		return 0, -1
	}
	return word, end
}

// parseTime reads the timestamp in text[i:end], which needs no unquoting.
func (s *slot) parseTime(text []byte, i, end int) (uint64, int) {
	if end <= i || text[i] == ' ' || text[end-1] == ' ' { // padding could hide a spelling of NULL
		return 0, -1
	}
	nanos, err := s.syntax.Time.Parse(text[i:end])
	if err != nil || nanos > s.latest {
		return 0, -1
	}
	return uint64(nanos), end
}

// plainString returns the offset of the closing quote of the JSON string at i, if it is ASCII with no escape, or -1.
func plainString(text []byte, i int) int {
	if text[i] != '"' {
		return -1
	}
	for i++; ; i += 8 {
		if found := rawjson.Special(load(text, i)); found != 0 {
			if i += bits.TrailingZeros64(found) >> 3; text[i] != '"' {
				return -1
			}
			return i
		}
	}
}

// plainCell returns the offset of the first separator, quote, backslash, control character or byte beyond ASCII.
func plainCell(text []byte, i int, separator byte) int {
	for separators := uint64(separator) * ones; ; i += 8 {
		w := load(text, i)
		if found := rawjson.Special(w) | ((w^separators)-ones)&highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
}
