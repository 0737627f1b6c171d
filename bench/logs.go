package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
)

const (
	vocabulary = 2000
	wordLength = 6
)

// drawName returns two words and a hyphen. Rules and log lines draw theirs from the same words,
// so with many rules every name in a line begins like one that is wanted.
func drawName(draws *rand.Rand) string {
	const consonants, vowels = "bcdfghjklmnprstvwxyz", "aeiou"
	var name []byte
	for range 2 {
		n := draws.IntN(vocabulary) * 7919 // a prime, to spread the words over all the syllables
		for range wordLength / 2 {
			name, n = append(name, consonants[n%20], vowels[n/20%5]), n/100
		}
		name = append(name, '-')
	}
	return string(name[:len(name)-1])
}

func drawAddress(draws *rand.Rand, isV6 bool) netip.Addr {
	b := func() byte { return byte(draws.Uint32()) }
	if isV6 {
		return netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, b(), b(), b(), 15: b()})
	}
	return netip.AddrFrom4([4]byte{b(), b(), b(), b()})
}

var messages = []string{
	"sshd: Failed password for %s from gateway %s port %d while opening session %s",
	"sshd: Accepted publickey for %s on %s port %d, key fingerprint matches %s",
	"kernel: audit: process %s started by %s with pid %d in container %s",
	"nginx: upstream %s timed out while reading from %s after %d ms, retrying on %s",
	"sudo: user %s ran COMMAND=/usr/bin/%s as uid %d from directory /home/%s",
	"dns: query for %s.example.com answered by %s in %d us, cached as %s",
}

// newLogs returns a trial of some rules over log lines. One line in five has the evidence for one of 10,000 rules,
// whether or not there are so many, and some of those fall just short of it.
func newLogs(entries string, rows int) *Trial {
	t := &Trial{Rows: rows, Record: new(struct {
		Ts    int64  `json:"ts"`
		Level int64  `json:"level"`
		IP    string `json:"ip"`
		Path  string `json:"path"`
		Msg   string `json:"msg"`
	})}
	t.Rules = "streams:\n  logs: {time: ts, columns: {ts: timestamp, level: int, ip: string, path: string, msg: string}}\nqueries:\n" + entries
	text, draws, known := make([]byte, 0, rows*220), rowDraws(), drawDetections(10_000)
	for i := range rows {
		address, file, last := drawAddress(draws, draws.IntN(4) == 0), drawName(draws), drawName(draws)
		if d := known[draws.IntN(len(known))]; draws.IntN(5) == 0 {
			switch {
			case d.network.IsValid():
				address = d.network.Addr().Next()
			case d.kind == bySuffix:
				file = d.names[0]
			default:
				last = d.names[draws.IntN(len(d.names))]
			}
		}
		if draws.IntN(4) == 0 {
			last = strings.ToUpper(last)
		}
		text = fmt.Appendf(text, `{"ts":%d,"level":%d,"ip":"%s","path":"/srv/www/%s.%s","msg":"`,
			opening+int64(i), draws.IntN(8), address, file, []string{"php", "css"}[draws.IntN(2)])
		text = fmt.Appendf(text, messages[draws.IntN(len(messages))], drawName(draws), drawName(draws), draws.IntN(65536), last)
		text = fmt.Appendf(text, "=%d\"}\n", draws.IntN(2000))
	}
	t.Inputs = []Input{{"logs", text}}
	return t
}

// A Line is what the rules read of a log line.
type Line struct {
	Level            int64
	IP               netip.Addr
	Path, Msg, Lower []byte
}

// Scan reads the first row of text, and returns the rest. Like [Tick.Scan], it checks nothing.
func (l *Line) Scan(text []byte) []byte {
	_, i := digits(text, len(`{"ts":`))
	l.Level, i = digits(text, i+len(`,"level":`))
	quoted := func(before string) []byte {
		from := i + len(before)
		i = from + bytes.IndexByte(text[from:], '"')
		return text[from:i]
	}
	l.IP, _ = netip.ParseAddr(string(quoted(`,"ip":"`)))
	l.Path, l.Msg = quoted(`","path":"`), quoted(`","msg":"`)
	l.Lower = append(l.Lower[:0], l.Msg...)
	for at, b := range l.Lower {
		if b-'A' < 26 {
			l.Lower[at] += 'a' - 'A'
		}
	}
	return text[i+len(`"}`+"\n"):]
}

// EachLine returns a counter that sums the results of each log line.
func EachLine(t *Trial, results func(*Line) int) Counter {
	return func() (count int, _ error) {
		var line Line
		for text := t.Inputs[0].Text; len(text) > 0; {
			text = line.Scan(text)
			count += results(&line)
		}
		return count, nil
	}
}
