package rulefile

var (
	alertSection = section[Hold]{name: "an alert", keys: []key[Hold]{
		{name: "by", read: (*decoder).by},
		{name: "for", read: (*decoder).period},
	}}
	throttleSection = section[Hold]{name: "a throttle", keys: []key[Hold]{
		{name: "by", read: (*decoder).by},
		{name: "every", required: true, read: (*decoder).period},
	}}
)

// hold reads an alert or a throttle. Its columns and its period are checked along with the SQL.
func (d *decoder) hold(q *Query, e entry, kind *section[Hold]) *Hold {
	hint := "write throttle: {by: [COLUMN], every: 10m}"
	if kind == &alertSection {
		hint = "write alert: {by: [COLUMN], for: 5m}, or alert: {} for the defaults"
	}
	h, before := &Hold{Place: e.key.Place}, d.errors
	if entries, ok := d.mapping(e.value, e.key.Value, hint); ok || len(entries) > 0 {
		kind.read(d, entries, h, h.Place)
	}
	if d.errors > before {
		q.Flawed = true
		return nil
	}
	return h
}

func (d *decoder) by(h *Hold, e entry) {
	h.ByKey = e.key
	h.By, _ = d.texts(e)
}

func (d *decoder) period(h *Hold, e entry) { h.Period, _ = d.text(e) }
