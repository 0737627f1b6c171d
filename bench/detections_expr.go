package bench

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
)

// Detections are the queries of the workload "detections".
type Detections []detection

// newSharedDetections is that workload, with its queries as data for the peers.
func newSharedDetections(queries, rows int) *Trial {
	t := newDetections(queries, rows)
	t.Queries = Detections(drawDetections(queries))
	return t
}

// Address returns an IPv4 address as a number, or the first 56 bits of an IPv6 one, and -1 for the other family.
// No detection looks further.
func Address(ip netip.Addr) (v4, v6 int) {
	bytes := ip.As16()
	if ip.Is4() {
		return int(binary.BigEndian.Uint32(bytes[12:])), -1
	}
	return -1, int(binary.BigEndian.Uint64(bytes[:]) >> 8)
}

// Exprs returns the rules in the language of expr-lang, over level, path, msg, folded (msg in lower case), and the v4
// and v6 of [Address]. Like the closures, they look for a plain substring before they try a regular expression.
func (list Detections) Exprs() (conditions []string) {
	for _, d := range list {
		conditions = append(conditions, d.expr())
	}
	return conditions
}

func (d detection) expr() string {
	switch d.kind {
	case byIPv4:
		low, _ := Address(d.network.Addr())
		return fmt.Sprintf("v4 >= %d && v4 < %d", low, low+1<<(32-d.network.Bits()))
	case byIPv6:
		_, low := Address(d.network.Addr())
		return fmt.Sprintf("v6 >= %d && v6 < %d", low, low+1<<(56-d.network.Bits()))
	case byRegexp:
		return fmt.Sprintf("(folded contains '%s' || folded contains '%s') && msg matches '(?i)(%[1]s|%[2]s)=[0-9]{4}'", d.names[0], d.names[1])
	case byList:
		return "msg contains '" + strings.Join(d.names, "' || msg contains '") + "'"
	}
	return fmt.Sprintf([...]string{
		bySubstring:   "msg contains '%s'",
		bySuffix:      "path endsWith '/%s.php'",
		byILike:       "folded contains '%s'",
		byPhrase:      "msg contains '%s' && msg matches 'Failed password for .*%[1]s'",
		byLower:       "level >= 3 && folded contains '%s' && not (msg contains 'publickey')",
		byEitherField: "msg contains '%s' || path contains '%[1]s'",
	}[d.kind], d.names[0])
}
