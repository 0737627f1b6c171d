package codec

import (
	"encoding/binary"

	"github.com/eddyq/eddyq/internal/column"
)

// sprint follows the layout from a state for as long as the values are plain strings, or unsigned numbers of up to
// 16 digits. It returns the step whose value it leaves to the caller, or the record's last step, with the offset
// after that step's glue. It returns nil if the record does not fit.
//
// This is the innermost loop of reading JSON. All that it calls is inlined, which keeps its variables in registers
// and makes it a fifth faster than a loop over the kernels.
func (b *builder) sprint(text []byte, st *step, i int) (*step, int) {
	for st != nil {
		window := (*[16]byte)(text[i : i+16 : i+16])
		low, high := binary.LittleEndian.Uint64(window[:]), binary.LittleEndian.Uint64(window[8:])
		if (low&st.mask[0]^st.head[0])|(high&st.mask[1]^st.head[1]) != 0 {
			st = st.other
			continue
		}
		if len(st.glue) > 16 && !hasTail(text, i, st.glue) {
			st = st.other
			continue
		}
		i += len(st.glue)
		s := st.slot
		if s == nil {
			return st, i
		}
		if s.serial == b.serial {
			return nil, 0 // a repeated key
		}
		s.serial = b.serial
		b.filled += st.counts

		if st.kernel == stringKernel {
			quote := plainString(text, i)
			if quote < 0 || s.isSuspect(quote-i-1) {
				return st, i
			}
			s.words[b.rows] = column.Span(i+1, quote-i-1)
			st, i = st.next, quote+1
			continue
		}

		digits, n := leadingDigits(load(text, i))
		if n == 0 || byte(digits) == 0 && n > 1 {
			return st, i
		}
		word, end := valueOf(digits, n), i+n
		if n == 8 {
			digits, n = leadingDigits(load(text, end))
			word, end = extend(word, digits, n), end+n
		}
		switch st.kernel {
		case intKernel:
		case doubleKernel:
			if n = 0; text[end] == '.' {
				if digits, n = leadingDigits(load(text, end+1)); n == 0 || end-i+n > exactDigits {
					return st, i
				}
				word, end = extend(word, digits, n), end+1+n
			}
			word = quotient(word, n)
		case timeKernel:
			if word = s.unixNanos(word, end-i); word > uint64(s.latest) {
				return st, i
			}
		default:
			return st, i
		}
		if !endsValue[text[end]] {
			return st, i
		}
		s.words[b.rows] = word
		st, i = st.next, end
	}
	return nil, 0
}

var endsValue = [256]bool{',': true, '}': true, ' ': true}

// hasTail reports whether the text at i has the bytes of glue that lie beyond its first 16.
func hasTail(text []byte, i int, glue []byte) bool {
	if i+len(glue) > len(text) {
		return false
	}
	for k := len(glue) - 8; k > 8; k -= 8 {
		if load(text, i+k) != load(glue, k) {
			return false
		}
	}
	return true
}
