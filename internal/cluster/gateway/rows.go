package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
)

// getTableRows reads the home partition. Each has all of a table, but only that one gives its rows.
func (g *Gateway) getTableRows(w http.ResponseWriter, r *http.Request) error {
	got, err := g.ask(r.Context(), partition.Home, passed(r, nil))
	if err == nil && !relayRefusal(w, []answer{got}) {
		server.SenderOf(r).JSON(got.body)
	}
	return err
}

// getRows answers with the rows of all partitions. The rows and the seq of each are of one moment, so applying the
// results after the cursor keeps a copy exact, though the moments differ.
func (g *Gateway) getRows(w http.ResponseWriter, r *http.Request) error {
	answers, err := g.askAll(r.Context(), passed(r, nil))
	if err != nil || relayRefusal(w, answers) {
		return err
	}
	room, err := strconv.Atoi(r.URL.Query().Get("limit"))
	isLimited := err == nil // the partitions have refused a bad one
	parts, place, omitted := [][]byte{[]byte(rowsOpening)}, cursor{scope: oneQuery}, 0
	for p, a := range answers {
		list, err := cutRows(a.body)
		if err == nil && isLimited {
			room, err = list.keep(room)
		}
		if err != nil {
			return fmt.Errorf("cannot read the rows of partition %d: %w", p, err)
		}
		if len(list.text) > 0 {
			if len(parts) > 1 {
				parts = append(parts, []byte(","))
			}
			parts = append(parts, list.text)
		}
		if omitted += list.Omitted; list.Seq != nil {
			place.places = append(place.places, *list.Seq)
		}
	}
	closing := []byte("]")
	if place.places != nil {
		closing = fmt.Appendf(closing, `,"seq":%q,"cursor":%[1]q`, place.String())
	}
	if omitted > 0 {
		closing = fmt.Appendf(closing, `,"omitted":%d`, omitted)
	}
	server.SenderOf(r).JSON(append(parts, closing, []byte("}\n"))...)
	return nil
}

const rowsOpening = `{"rows":[`

// A rowList is one partition's answer.
type rowList struct {
	text    []byte // what is between the brackets
	Seq     *uint64
	Omitted int
}

func cutRows(body []byte) (list rowList, err error) {
	end := bytes.LastIndexByte(body, ']')
	if !bytes.HasPrefix(body, []byte(rowsOpening)) || end < 0 {
		return list, fmt.Errorf("its answer begins %.40q", body)
	}
	list.text = body[len(rowsOpening):end]
	err = json.Unmarshal(append([]byte(rowsOpening), body[end:]...), &list)
	return list, err
}

// keep omits the rows that there is no room for, and returns the room that is left.
func (l *rowList) keep(room int) (int, error) {
	rest, kept := l.text, 0
	for len(rest) > 0 {
		size := objectSize(rest)
		if size == 0 {
			return 0, fmt.Errorf("a row begins %.40q, and has no end", rest)
		}
		if room == 0 {
			l.Omitted++
		} else {
			room, kept = room-1, len(l.text)-len(rest)+size
		}
		rest = bytes.TrimPrefix(rest[size:], []byte(","))
	}
	l.text = l.text[:kept]
	return room, nil
}

// objectSize returns the length of the JSON object that a text begins with, or 0 if it does not end.
func objectSize(text []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
