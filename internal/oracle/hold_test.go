package oracle

import "fmt"

// expires is the reserved parameter that retires an instance.
const expires param = "expires"

// A hold is an alert or a throttle.
type hold struct {
	by     []int // outputs
	names  []string
	period expr
}

func (h *hold) rule(kind, word string) string {
	if h == nil {
		return ""
	}
	return fmt.Sprintf(", %s: {by: [%s], %s: %q}", kind, commas(h.names), word, h.period)
}

func (l *life) alerts() (results []result) {
	h := l.query.alert
	since, firing := map[[maxKeys]value]instant{}, map[[maxKeys]value]row{}
	for _, t := range l.instants(always) {
		var resolved, fired []row
		present := map[[maxKeys]value]instant{}
		for _, r := range sorted(l.rowsAt(t)) {
			key := r.key(h.by)
			came, wasThere := since[key]
			if !wasThere {
				came = t
			}
			if present[key] = came; firing[key] == nil && t >= came+l.duration(h.period, 0) {
				firing[key], fired = r, append(fired, r)
			}
		}
		for key, r := range firing {
			if _, isThere := present[key]; !isThere {
				resolved = append(resolved, r)
				delete(firing, key)
			}
		}
		since, results = present, appendResults(appendResults(results, t, true, resolved), t, false, fired)
	}
	return results
}

func (l *life) throttled(results []result) (passed []result) {
	h := l.query.throttle
	shutUntil := map[[maxKeys]value]instant{}
	for _, r := range results {
		if key := r.row.key(h.by); r.at >= shutUntil[key] {
			shutUntil[key], passed = r.at+l.duration(h.period, 0), append(passed, r)
		}
	}
	return passed
}
