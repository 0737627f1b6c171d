package expr

import (
	"bytes"
	"fmt"
	"net/netip"

	"github.com/eddyq/eddyq/internal/column"
)

// CheckCIDR tells why network is not one that in_cidr takes.
func CheckCIDR(network string) error {
	if !parseNetwork([]byte(network)).IsValid() {
		return fmt.Errorf("%.60q is not a network; write one like 10.0.0.0/8 or 2001:db8::/32", network)
	}
	return nil
}

// inCIDR is false for an address of the other family, as in PostgreSQL, and NULL for text that is no address.
func inCIDR(c call) {
	addresses, networks := c.args[0], c.args[1]
	var address netip.Addr
	var network netip.Prefix
	c.words(func(i int) (uint64, bool) {
		if addresses.changes(i) {
			address = ParseAddress(addresses.text(i))
		}
		if networks.changes(i) {
			network = parseNetwork(networks.text(i))
		}
		return column.BoolWord(network.Contains(address)), address.IsValid() && network.IsValid()
	})
}

// parseNetwork takes a bare address as a network of one, and ignores the bits beyond the prefix.
func parseNetwork(text []byte) netip.Prefix {
	host, suffix, hasLength := bytes.Cut(text, []byte("/"))
	address := ParseAddress(host)
	if !hasLength {
		return netip.PrefixFrom(address, address.BitLen())
	}
	bits, rest, ok := cutOctet(suffix)
	if !ok || len(rest) > 0 {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(address, int(bits))
}

// ParseAddress is netip.ParseAddr without zones, and without the string and the error that it would allocate
// for each row. Bad text gives the zero Addr.
func ParseAddress(text []byte) netip.Addr {
	if v4, ok := parseIPv4(text); ok {
		return netip.AddrFrom4(v4)
	}
	var v6, end [16]byte
	head, tail, hasGap := bytes.Cut(text, []byte("::"))
	before, headOK := parseGroups(&v6, head, !hasGap)
	after, tailOK := parseGroups(&end, tail, true)
	if size := before + after; !headOK || !tailOK || size > len(v6) || hasGap == (size == len(v6)) {
		return netip.Addr{}
	}
	copy(v6[len(v6)-after:], end[:after])
	return netip.AddrFrom16(v6)
}

func parseIPv4(text []byte) (v4 [4]byte, ok bool) {
	for i := range v4 {
		if i > 0 {
			if len(text) == 0 || text[0] != '.' {
				return v4, false
			}
			text = text[1:]
		}
		if v4[i], text, ok = cutOctet(text); !ok {
			return v4, false
		}
	}
	return v4, len(text) == 0
}

// cutOctet reads a number up to 255. It refuses a leading zero, which some programs take for octal.
func cutOctet(text []byte) (_ byte, rest []byte, ok bool) {
	n, size := 0, 0
	for ; size < len(text) && size < 3 && isDigit(text[size]); size++ {
		n = n*10 + int(text[size]-'0')
	}
	return byte(n), text[size:], size == 1 || size > 1 && text[0] != '0' && n <= 255
}

// parseGroups reads hexadecimal groups between colons, and returns the bytes that they fill.
// The groups that end an address may end with an IPv4 address.
func parseGroups(dst *[16]byte, text []byte, endsAddress bool) (size int, ok bool) {
	for more := len(text) > 0; more; size += 2 {
		var group []byte
		group, text, more = bytes.Cut(text, []byte(":"))
		if len(group) > 4 {
			v4, ok := parseIPv4(group)
			return size + 4, ok && endsAddress && !more && copy(dst[size:], v4[:]) == 4
		}
		n, ok := parseHex(group)
		if !ok || size == len(dst) {
			return 0, false
		}
		dst[size], dst[size+1] = byte(n>>8), byte(n)
	}
	return size, true
}

// parseHex reads one to four hexadecimal digits.
func parseHex(text []byte) (n rune, ok bool) {
	for _, b := range text {
		switch letter := b | 0x20; {
		case isDigit(b):
			n = n<<4 | rune(b-'0')
		case letter >= 'a' && letter <= 'f':
			n = n<<4 | rune(letter-'a'+10)
		default:
			return 0, false
		}
	}
	return n, len(text) > 0
}

func isDigit(b byte) bool { return b-'0' < 10 }
