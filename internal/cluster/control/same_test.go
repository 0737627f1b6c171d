package control_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each line of the script is the status, the request, and after a bar its body, with a semicolon for each line's end.
// The stream trades gets the same times on every partition, as each has its own watermark.
var script = strings.NewReplacer("$A", keyOf(0, "s"), "$B", keyOf(1, "s"), "$C", keyOf(2, "s"), "$T", "2026-03-04T11:00:").Replace(`
200 POST /v1/tables/listings | sym,sector;$A,oil;$B,tin;$C,tea
200 POST /v1/tables/listings t1 | sym,sector,_op;$C,tea,-
200 POST /v1/tables/listings t1 | sym,sector,_op;$C,tea,-
422 POST /v1/tables/listings t1 | sym,sector;$C,tea
200 POST /v1/streams/trades | ts,sym,price;$T10Z,$A,1;$T10Z,$B,2;$T10Z,$C,3
200 POST /v1/streams/trades a | ts,sym,price;$T20Z,$A,4;$T20Z,$B,5;$T20Z,$C,6;$T01Z,$B,7
200 POST /v1/streams/trades a | ts,sym,price;$T20Z,$A,4;$T20Z,$B,5;$T20Z,$C,6;$T01Z,$B,7
422 POST /v1/streams/trades a | ts,sym,price;$T20Z,$A,4
422 POST /v1/streams/trades a | ts,sym,price;$T20Z,$A,dear
400 POST /v1/streams/trades b | ts,sym,price;$T20Z,$A,1;$T20Z,$B,dear
200 POST /v1/streams/trades/advance | {"to": "$T19Z"}
200 POST /v1/streams/trades/advance | {"to": "$T30Z"}
200 POST /v1/streams/trades b | ts,sym,price
409 POST /v1/streams/loose/advance | {"to": "$T30Z"}
404 POST /v1/streams/tardes | ts,sym,price
200 POST /v1/streams/loose c | k,n;$B,1;$C,x;$C,3
200 POST /v1/streams/loose c | k,n;$B,1;$C,x;$C,3
200 POST /v1/streams/loose | k,n;$B,y
200 POST /v1/streams/plain d | n;1;2
200 POST /v1/streams/plain d | n;1;2
200 POST /v1/streams/rates e | ts,rate;$T01Z,1;$T02Z,high;$T03Z,3
200 POST /v1/streams/rates e | ts,rate;$T01Z,1;$T02Z,high;$T03Z,3
200 POST /v1/streams/rates/advance | {"to": "$T05Z"}
200 PUT /v1/queries/dear | {sql: "SELECT price FROM trades WHERE price > :level"}
400 PUT /v1/queries/broken | {sql: "SELECT prise FROM trades"}
400 PUT /v1/queries/broken | sql: SELECT 1;colour: red
409 PUT /v1/queries/numbers | {sql: "SELECT k FROM loose"}
200 POST /v1/queries/dear/params | id,level;one,1;two,20;three,30
400 POST /v1/queries/dear/params | id,level;four,4;five,high
400 POST /v1/queries/dear/params | id,level;"four,4
400 POST /v1/queries/numbers/params | id,level;four,4
404 POST /v1/queries/daer/params | id,level;four,4
409 POST /v1/queries/fixed/params | id,level;four,4
200 DELETE /v1/queries/dear/params/three
404 DELETE /v1/queries/dear/params/three
409 PUT /v1/queries/dear | {sql: "SELECT price FROM trades WHERE price > :level AND sym = :sym"}
200 PUT /v1/queries/dear | {sql: "SELECT price FROM trades WHERE price >= :level"}
200 POST /v1/streams/trades | ts,sym,price;$T40Z,$A,10;$T40Z,$B,20;$T40Z,$C,30
200 PUT /v1/queries/past | {sql: "SELECT sym, price FROM trades", from: earliest}
200 POST /v1/sql | CREATE INPUT STREAM extra (n int)
409 POST /v1/sql | ;;CREATE INPUT STREAM extra (n int)
400 POST /v1/sql | ;  CREATE INPUT STREEM extra (n int)
200 POST /v1/streams/extra f | n;1
200 PUT /v1/streams/extra | columns: {n: double}
200 POST /v1/streams/extra f | n;1
200 PUT /v1/streams/extra | columns: {m: int}
200 POST /v1/streams/extra f | n;1
200 PUT /v1/queries/reader | {sql: "SELECT m FROM extra"}
409 DELETE /v1/streams/extra
200 DELETE /v1/queries/reader
404 DELETE /v1/queries/reader
200 DELETE /v1/streams/extra
200 PUT /v1/streams/extra | columns: {n: int}
200 POST /v1/streams/extra f | n;2
200 POST /v1/streams/trades/truncate
200 POST /v1/streams/trades/advance | {"to": "$T50Z"}
`)

// Each partition stamps its own rows on arrival, a few nanoseconds apart.
var arrivalNanos = regexp.MustCompile(`\.0000000\d+Z`)

func TestAClusterAnswersWritesAsOneMachineDoes(t *testing.T) {
	r := newRig(t, rules)
	single := r.single(rules)
	for i, line := range strings.Split(strings.TrimSpace(script), "\n") {
		call, body, _ := strings.Cut(line[4:], " | ")
		body = strings.ReplaceAll(body, ";", "\n")
		want := arrivalNanos.ReplaceAllString(single.send(call, body), "Z")
		if !strings.HasPrefix(want, line[:4]) {
			t.Errorf("%s\none machine says %s", line, want)
		}
		if got := arrivalNanos.ReplaceAllString(r.at(i%partitions).send(call, body), "Z"); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
		// Whatever was logged is applied again alike, from the log alone or from a checkpoint.
		if p := i / 7 % partitions; i%7 == 6 {
			if i%2 == 0 {
				if err := r.at(p).Checkpoint(); err != nil {
					t.Fatal(err)
				}
			}
			r.open(p)
		}
	}
	for _, query := range []string{"numbers", "sectors", "dear", "past"} {
		if got, want := resultsOf(query, r.all()...), resultsOf(query, single); len(want) < 2 || !slices.Equal(got, want) {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
	r.expectAccepted("plain", 2, 0, 0)
	r.expectAccepted("rates", 2, 2, 2)
	for _, source := range []string{"trades", "loose", "rates"} {
		got, want := r.at(0).Stats().Rejected[source], single.Stats().Rejected[source]
		if others := r.at(1).Stats().Rejected[source] + r.at(2).Stats().Rejected[source]; got != want || want == 0 || others > 0 {
			t.Errorf("%s has %d bad rows at home and %d elsewhere, want %d and 0", source, got, others, want)
		}
	}
}
