package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

// rowsOf returns the numbers of some rows in order, and the rest of the answer.
func (r *readRig) rowsOf(path string) (numbers []int, omitted int, seq, cursor string) {
	r.t.Helper()
	var got struct {
		Rows        []struct{ N int }
		Omitted     int
		Seq, Cursor string
	}
	r.must(json.NewDecoder(r.listen("GET "+path, "").lines).Decode(&got))
	for _, row := range got.Rows {
		numbers = append(numbers, row.N)
	}
	slices.Sort(numbers)
	return numbers, got.Omitted, got.Seq, got.Cursor
}

func TestRowsAreTheUnionAndCanBeFollowed(t *testing.T) {
	r := newReadRig(t, 4, results.Limits{}, 0)
	r.expect("GET /v1/queries/held/rows", "", http.StatusOK, `{"rows":[],"seq":"`)
	r.push(1, 1, 2, 3, 4)
	r.push(3, 5, 6)
	numbers, omitted, seq, cursor := r.rowsOf("/v1/queries/held/rows")
	r.same(fmt.Sprint(numbers, omitted, seq == cursor), "[2 3 4 5 6] 0 true")
	for limit := 1; limit <= 6; limit++ {
		some, omitted, at, _ := r.rowsOf(fmt.Sprint("/v1/queries/held/rows?limit=", limit))
		if len(slices.Compact(some)) != min(limit, 5) || omitted != max(5-limit, 0) || at != seq {
			t.Errorf("limit=%d gives %v, omits %d and is at %s", limit, some, omitted, at)
		}
	}
	r.push(0, 7)
	r.push(3, 8)
	r.same(r.get("/v1/queries/held/results?follow=false&after="+seq), "[0:7 3:8]")
}

func TestRowsOfWindowsAndTables(t *testing.T) {
	r := newReadRig(t, 3, results.Limits{}, 0)
	r.tellAll("PUT /v1/windows/latest", "{stream: s, window: ROWS 1}")
	r.tellAll("PUT /v1/tables/known", "{columns: {n: int}, key: [n]}")
	r.tellAll("POST /v1/tables/known", `{"n":1}`)
	r.push(0, 1, 2)
	r.push(2, 3)
	r.same(fmt.Sprint(r.rowsOf("/v1/windows/latest/rows")), "[2 3] 0")
	r.expect("GET /v1/windows/latest/rows?limit=1", "", http.StatusOK, `}],"omitted":1}`+"\n")
	r.expect("GET /v1/tables/known/rows", "", http.StatusOK, `{"rows":[{"n":1}]}`+"\n")
	r.expect("GET /v1/tables/views%23/rows", "", http.StatusOK, `"last_timestamp":"1970-01-01T00:00:00.2Z"}]}`)
	r.expect("GET /v1/tables/know/rows", "", http.StatusNotFound, `did you mean \"known\"`)
}
