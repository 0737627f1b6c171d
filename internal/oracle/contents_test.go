package oracle

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/machine"
)

// readingKey names what a query or an instance held when a step read it.
func readingKey(key string, step int) string {
	return fmt.Sprintf("%s, as read by step %d,", key, step)
}

// read notes what a relation holds at step n.
func (d *driver) read(q *query, n int) error {
	contents, err := d.machine.QueryContents(q.name, machine.Pick{}, 1<<30, func(string) {})
	held := map[string][]row{}
	for _, r := range contents.Rows {
		key := q.name
		if r.Instance != nil {
			key = resultKey(q.name, r.Instance.ID)
		}
		held[key] = append(held[key], rowOf(r.Batch, r.At))
	}
	for key, rows := range held {
		d.readings[readingKey(key, n)] = appendResults(nil, 0, false, rows)
	}
	return err
}

// checkReadings compares what the steps found in relations with what the model has there.
func (h *history) checkReadings(got outcome, isModelled func(*query) bool) *mismatch {
	want := outcome{}
	for _, l := range h.lives() {
		for _, n := range l.readings() {
			if key := readingKey(resultKey(l.query.name, l.id), n); l.isOpen() || !isModelled(l.query) {
				delete(got, key)
			} else {
				want[key] = l.reading(n)
			}
		}
	}
	return got.differences(want)
}

// readings returns the steps that read a life's relation.
func (l *life) readings() (steps []int) {
	for n := l.born; n < l.died; n++ {
		if l.history.steps[n] == step(read{l.query}) {
			steps = append(steps, n)
		}
	}
	return steps
}

// reading returns what a step finds in a relation: its rows at the last instant that has closed.
func (l *life) reading(step int) []result {
	return appendResults(nil, 0, false, l.held(l.history.clock(l.streams, step)))
}
