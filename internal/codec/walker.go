package codec

import "github.com/eddyq/eddyq/internal/literal/rawjson"

// A walker checks one JSON object and finds the cells of a target's fields in it. Of two equal keys, the last counts.
type walker struct {
	cells     []cell // by field
	leaves    []leaf
	trails    []byte // of the leaves, one after another
	irregular bool   // whether some text feeds several fields, or a field is fed twice

	target  *target
	text    []byte
	matches []match // by field
	path    []byte  // the keys that lead to the value in hand, with dots between them
	trail   []byte  // the same keys as they were written, each followed by a zero
}

// A leaf is a value that the walker did not enter.
type leaf struct {
	from, to int
	trailEnd int
	field    int  // or -1
	depth    int  // how deep it may be nested
	branch   bool // whether the walker would have entered it, had it been an object
}

// walk reads the object at i, which must be the last thing in text. With an error, it returns the fault's offset.
func (w *walker) walk(t *target, text []byte, i, depth int) (int, error) {
	w.target, w.text, w.irregular = t, text, false
	w.cells, w.matches = resize(w.cells, len(t.fields)), resize(w.matches, len(t.fields))
	clear(w.cells)
	clear(w.matches)
	w.leaves, w.trails, w.path, w.trail = w.leaves[:0], w.trails[:0], w.path[:0], w.trail[:0]
	i, err := w.object(i, depth)
	if err != nil {
		return i, err
	}
	if i = rawjson.Space(text, i); i < len(text) {
		return i, rawjson.ErrExtra
	}
	return i, nil
}

func (w *walker) object(i, depth int) (end int, err error) {
	if depth <= 0 {
		return i, rawjson.ErrDepth
	}
	path, trail := len(w.path), len(w.trail)
	i, more := rawjson.Open(w.text, i)
	for more {
		var key []byte
		if key, i, err = rawjson.Key(w.text, i); err != nil {
			return i, err
		}
		w.path = rawjson.AppendUnescaped(w.path[:path], key)
		w.trail = append(append(w.trail[:trail], key...), 0)
		if i, err = w.value(i, depth-1); err != nil {
			return i, err
		}
		if i, more, err = rawjson.Next(w.text, i, '}'); err != nil {
			return i, err
		}
	}
	return i, nil
}

func (w *walker) value(i, depth int) (end int, err error) {
	fields, how, branch := w.target.index.find(w.path)
	if branch && i < len(w.text) && w.text[i] == '{' {
		w.path = append(w.path, '.')
		w.irregular = w.irregular || len(fields) > 0
		end, err = w.object(i, depth)
	} else {
		end, err = rawjson.Value(w.text, i, depth)
		w.addLeaf(leaf{from: i, to: end, field: -1, depth: depth, branch: branch}, fields)
	}
	for _, f := range fields {
		w.irregular = w.irregular || len(fields) > 1 || w.matches[f] != noMatch
		if how >= w.matches[f] {
			w.cells[f], w.matches[f] = cell{i, end, rawJSON}, how
		}
	}
	return end, err
}

func (w *walker) addLeaf(l leaf, fields []int) {
	// A record with more leaves than a layout holds teaches nothing, and its trails could be far longer than itself.
	if w.irregular = w.irregular || len(w.leaves) == maxSteps || len(w.trails) > maxGlue; w.irregular {
		return
	}
	if len(fields) > 0 {
		l.field = fields[0]
	}
	w.trails = append(w.trails, w.trail...)
	l.trailEnd = len(w.trails)
	w.leaves = append(w.leaves, l)
}
