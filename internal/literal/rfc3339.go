package literal

import "encoding/binary"

// readRFC3339 reads 2026-03-04T05:06:07, with a T or a space, and then any fraction and any Z or ±02:00.
// It is a short cut for the form that machines write: whatever it reads, readRelaxed reads alike.
func (t *civil) readRFC3339(text []byte) bool {
	if len(text) < 19 || text[10] != 'T' && text[10] != ' ' {
		return false
	}
	date, dateOK := pairs(binary.LittleEndian.Uint64(text), 0x2d_3030_2d_30303030, 0xff_0000_ff_00000000)
	clock, clockOK := pairs(binary.LittleEndian.Uint64(text[11:]), 0x3030_3a_3030_3a_3030, 0x0000_ff_0000_ff_0000)
	if !dateOK || !clockOK || !isDigit(text[8]) || !isDigit(text[9]) {
		return false
	}
	t.year, t.month, t.day = int(byte(date))*100+int(byte(date>>16)), int(byte(date>>40)), twoDigits(text[8:])
	t.hour, t.minute, t.second = int(byte(clock)), int(byte(clock>>24)), int(byte(clock>>48))

	c := cursor{text: text[19:]}
	if c.peek() == '.' {
		t.nano = c.fraction()
	}
	switch rest := c.text; {
	case len(rest) == 0:
		return true
	case len(rest) == 1:
		t.zoned = true
		return rest[0] == 'Z'
	case len(rest) != 6 || rest[0] != '+' && rest[0] != '-' || rest[3] != ':' ||
		!isDigit(rest[1]) || !isDigit(rest[2]) || rest[4]-'0' > 5 || !isDigit(rest[5]):
		return false
	default:
		hours := twoDigits(rest[1:])
		if t.zoned, t.offset = true, hours*3600+twoDigits(rest[4:])*60; rest[0] == '-' {
			t.offset = -t.offset
		}
		return hours < 24
	}
}

// pairs matches eight bytes against a template, whose bytes outside the fixed mask are '0' and stand for any digit.
// In the result, each byte is the two-digit number that begins there.
func pairs(w, template, fixed uint64) (values uint64, ok bool) {
	w ^= template
	return w*10 + w>>8, w&fixed == 0 && (w|(w+0x7676767676767676))&0x8080808080808080 == 0
}

func twoDigits(text []byte) int { return int(text[0]-'0')*10 + int(text[1]-'0') }
