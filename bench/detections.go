package bench

import (
	"bytes"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// The kinds of detection, which take turns.
const (
	bySubstring = iota
	bySuffix
	byILike
	byPhrase
	byLower
	byRegexp
	byIPv4
	byIPv6
	byList
	byEitherField
	detectionKinds
)

// A detection looks in log lines for some names, or for a network.
type detection struct {
	kind    int
	names   []string
	network netip.Prefix
}

func drawDetections(n int) []detection {
	list, draws := make([]detection, n), queryDraws()
	for q := range list {
		d, names := detection{kind: q % detectionKinds}, 1
		switch d.kind {
		case byIPv4:
			d.network, names = netip.PrefixFrom(drawAddress(draws, false), 16+4*draws.IntN(4)).Masked(), 0
		case byIPv6:
			d.network, names = netip.PrefixFrom(drawAddress(draws, true), 48+4*draws.IntN(3)).Masked(), 0
		case byRegexp:
			names = 2
		case byList:
			names = 2 + draws.IntN(23)
		}
		for range names {
			d.names = append(d.names, drawName(draws))
		}
		list[q] = d
	}
	return list
}

// condition returns the rule as SQL, and as Go.
func (d detection) condition() (string, func(*Line) bool) {
	if d.network.IsValid() {
		return fmt.Sprintf("in_cidr(ip, '%s')", d.network), func(l *Line) bool { return d.network.Contains(l.IP) }
	}
	name := []byte(d.names[0])
	switch d.kind {
	case bySubstring:
		return fmt.Sprintf("contains(msg, '%s')", name), func(l *Line) bool { return bytes.Contains(l.Msg, name) }
	case bySuffix:
		suffix := fmt.Appendf(nil, "/%s.php", name)
		return fmt.Sprintf("ends_with(path, '%s')", suffix), func(l *Line) bool { return bytes.HasSuffix(l.Path, suffix) }
	case byILike:
		return fmt.Sprintf("msg ILIKE '%%%s%%'", bytes.ToUpper(name)), func(l *Line) bool { return bytes.Contains(l.Lower, name) }
	case byPhrase:
		return fmt.Sprintf("msg LIKE '%%Failed password for %%%s%%'", name), func(l *Line) bool {
			_, rest, _ := bytes.Cut(l.Msg, []byte("Failed password for "))
			return bytes.Contains(rest, name)
		}
	case byLower:
		return fmt.Sprintf("contains(lower(msg), '%s') AND NOT contains(msg, 'publickey') AND level >= 3", name), func(l *Line) bool {
			return l.Level >= 3 && bytes.Contains(l.Lower, name) && !bytes.Contains(l.Msg, []byte("publickey"))
		}
	case byRegexp:
		re, other := regexp.MustCompile(fmt.Sprintf("(?i)(%s|%s)=[0-9]{4}", name, d.names[1])), []byte(d.names[1])
		return fmt.Sprintf("regexp_like(msg, '%s')", re), func(l *Line) bool {
			return (bytes.Contains(l.Lower, name) || bytes.Contains(l.Lower, other)) && re.Match(l.Msg)
		}
	case byList:
		names := bytes.Fields([]byte(strings.Join(d.names, " ")))
		return "msg LIKE '%" + strings.Join(d.names, "%' OR msg LIKE '%") + "%'", func(l *Line) bool {
			return slices.ContainsFunc(names, func(name []byte) bool { return bytes.Contains(l.Msg, name) })
		}
	}
	return fmt.Sprintf("contains(msg, '%s') OR contains(path, '%[1]s')", name), func(l *Line) bool {
		return bytes.Contains(l.Msg, name) || bytes.Contains(l.Path, name)
	}
}

func newDetections(queries, rows int) *Trial {
	var entries strings.Builder
	list, conditions := drawDetections(queries), make([]func(*Line) bool, queries)
	for q, d := range list {
		var where string
		where, conditions[q] = d.condition()
		fmt.Fprintf(&entries, "  - {name: q%d, sql: %q}\n", q, "SELECT ip FROM logs WHERE "+where)
	}
	t := newLogs(entries.String(), rows)
	t.Closures = func() Counter { return EachLine(t, countTrue(conditions)) }
	t.ByHand = func() Counter { return EachLine(t, newWatchlist(list, conditions).count) }
	return t
}

// A watchlist knows that each name lies around a hyphen, and that a network has one of a few lengths.
type watchlist struct {
	names      map[string][]int
	networks   map[netip.Prefix]int
	conditions []func(*Line) bool
	candidates []int
}

func newWatchlist(list []detection, conditions []func(*Line) bool) *watchlist {
	w := &watchlist{names: map[string][]int{}, networks: map[netip.Prefix]int{}, conditions: conditions}
	for q, d := range list {
		for _, name := range d.names {
			w.names[name] = append(w.names[name], q)
		}
		if d.network.IsValid() {
			w.networks[d.network]++
		}
	}
	return w
}

func (w *watchlist) count(l *Line) (count int) {
	lengths := []int{16, 20, 24, 28}
	if l.IP.Is6() {
		lengths = []int{48, 52, 56}
	}
	for _, bits := range lengths {
		count += w.networks[netip.PrefixFrom(l.IP, bits).Masked()]
	}
	w.candidates = w.candidates[:0]
	for _, text := range [...][]byte{l.Path, l.Lower} {
		for at := bytes.IndexByte(text, '-'); at >= 0; at = bytes.IndexByte(text, '-') {
			w.candidates, text = append(w.candidates, w.names[string(text[at-wordLength:at+1+wordLength])]...), text[at+1:]
		}
	}
	slices.Sort(w.candidates)
	for _, q := range slices.Compact(w.candidates) {
		if w.conditions[q](l) {
			count++
		}
	}
	return count
}
