package bench

import (
	"fmt"
	"math/rand/v2"
)

const wideColumns = 12

// A Wide is a row of twelve integers, c0 to c11, without its time. There is one each millisecond.
type Wide [wideColumns]int32

// wideKeys are what comes before each column's digits.
var wideKeys = func() (keys [wideColumns]string) {
	for c := range keys {
		keys[c] = fmt.Sprintf(`,"c%d":`, c)
	}
	return keys
}()

// newWide returns a trial over the stream s, given the entries of its queries in a rule file.
func newWide(queries, params string, rows int, draw func(i int, draws *rand.Rand, row *Wide)) *Trial {
	columns := []byte("ts: timestamp")
	for c := range wideColumns {
		columns = fmt.Appendf(columns, ", c%d: int", c)
	}
	text, draws := make([]byte, 0, rows*150), rowDraws()
	var row Wide
	for i := range rows {
		draw(i, draws, &row)
		text = appendNumber(text, `{"ts":`, opening+int64(i))
		for c, value := range row {
			text = appendNumber(text, wideKeys[c], value)
		}
		text = append(text, "}\n"...)
	}
	return &Trial{
		Rules:  "streams:\n  s: {time: ts, columns: {" + string(columns) + "}}\nqueries:\n" + queries,
		Params: params, Inputs: []Input{{"s", text}}, Rows: rows,
		Record: new(struct {
			Ts  int64 `json:"ts"`
			C0  int64 `json:"c0"`
			C1  int64 `json:"c1"`
			C2  int64 `json:"c2"`
			C3  int64 `json:"c3"`
			C4  int64 `json:"c4"`
			C5  int64 `json:"c5"`
			C6  int64 `json:"c6"`
			C7  int64 `json:"c7"`
			C8  int64 `json:"c8"`
			C9  int64 `json:"c9"`
			C10 int64 `json:"c10"`
			C11 int64 `json:"c11"`
		}),
	}
}

// Scan reads the first row of text, and returns the rest. Like [Tick.Scan], it checks nothing.
func (w *Wide) Scan(text []byte) []byte {
	_, i := digits(text, len(`{"ts":`))
	for c := range w {
		value, end := digits(text, i+len(wideKeys[c]))
		w[c], i = int32(value), end
	}
	return text[i+len("}\n"):]
}

// EachWide is [EachTick] for wide rows.
func EachWide(t *Trial, results func(*Wide) int) Counter {
	return func() (count int, _ error) {
		var row Wide
		for text := t.Inputs[0].Text; len(text) > 0; {
			text = row.Scan(text)
			count += results(&row)
		}
		return count, nil
	}
}
