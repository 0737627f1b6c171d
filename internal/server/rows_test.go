package server_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

func zipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestTheReceiptTellsWhatBecameOfTheRows(t *testing.T) {
	r := newRig(t, results.Limits{})
	const post = "POST /v1/streams/TRADES"
	r.expect(post, "", `200 {"accepted":0,"late":0,"rejected":0,"pending":0,"watermark":null}`)
	r.expect(post, "ts,sym,price\n2026-03-04T11:00:00Z,A,1\n2026-03-04T11:00:05Z,A,2",
		`200 {"accepted":2,"late":0,"rejected":0,"pending":1,"watermark":"2026-03-04T11:00:03Z"}`, "Content-Type: application/json")
	r.expect(post, zipped(t, `{"ts":"2026-03-04T11:00:01Z","price":3}`), `200 {"accepted":1,"late":1,"rejected":0,"pending":1,…`)
	r.expect(post, zipped(t, `{"ts":"2026-03-04T13:00:00Z","price":4}`),
		`200 {"accepted":1,"late":0,"rejected":0,"pending":2,"watermark":"2026-03-04T11:00:03Z"}`, "Content-Encoding: gzip")
	r.expect("GET /v1/queries/prices/results?follow=false", "", `200 …{"price":1}…{"price":2}…{"price":3}…"seq":4…{"price":4}}`)

	r.expect("POST /v1/streams/loose", "n\n1\nx\n2\ny\n",
		`200 {"accepted":2,"late":0,"rejected":2,…"first_rejected":{"error":"body:3: column n: …","line":3}}`)
	r.expect("POST /v1/streams/loose", "n\n3\n", `200 {"accepted":1,"late":0,"rejected":0,"pending":0,"watermark":"2026-03-04T12:00:00.000000006Z"}`)
	if got := r.machine.Stats().Rejected["loose"]; got != 2 {
		t.Errorf("%d rows were counted as rejected, want 2", got)
	}
}

func TestARefusedRequestAppliesNothing(t *testing.T) {
	r := newRig(t, results.Limits{})
	const post, header, row = "POST /v1/streams/trades", "ts,sym,price\n", "2026-03-04T11:00:00Z,A,1\n"
	many := header + strings.Repeat(row, 20_000)
	tooMany := many + strings.Repeat(row, 30_000)
	for _, c := range []struct{ body, want string }{
		{header + row + "2026-03-04T11:00:00Z,A,cheap\n", `400 {"error":"body:3: column price: not a number: \"cheap\"","line":3}`},
		{many + "x,A,1\n", `400 …"line":20002}`},
		{header + "x,A,1\n" + strings.Repeat(row, 40_000), `400 …"line":2}`},
		{`{"ts":"2026-03-04T11:00:00Z"}` + "\n{", `400 …"line":2}`},
		{`{"price":1}`, `400 …no timestamp","line":1}`},
		{"ts,sym\n", `400 …column price: not in the header…`},
		{header + row + "2026-03-04T13:00:01Z,A,1\n", `400 …too far in the future…at most 1h ahead…"line":3}`},
		{zipped(t, many)[:200], `400 …gzip data is damaged or cut short…`},
		{tooMany, `413 …request_size…`},
		{zipped(t, tooMany), `413 …limit of 1 MiB…request_size…`},
	} {
		r.expect(post, c.body, c.want)
	}
	r.match("no length", r.send(post, io.MultiReader(strings.NewReader(tooMany))), `413 …limit of 1 MiB…`)
	r.expect("POST /v1/streams/wide", strings.Repeat("{}\n", 300_000), `413 …16 MiB of memory…`)
	r.expect(post, header+row, `415 …"br\"…`, "Content-Encoding: br")
	r.expect(post, header+row, `415 …--data-binary…`, "Content-Type: multipart/form-data; boundary=x")
	r.match("cut short", r.raw("Content-Length: 1000\r\n\r\n"+header+row), `HTTP/1.1 400 …unexpected EOF…`)

	for _, stream := range r.machine.Stats().Streams {
		if stream.Accepted > 0 {
			t.Errorf("%d rows of %s were applied", stream.Accepted, stream.Name)
		}
	}
	r.expect(post, header+row, `200 {"accepted":1,…`)
}

// raw posts trades as a client that reads only once it has sent everything.
func (r *rig) raw(rest string) string {
	conn, err := net.Dial("tcp", r.Listener.Addr().String())
	if err != nil {
		r.t.Fatal(err)
	}
	defer conn.Close()
	_, err = io.WriteString(conn, "POST /v1/streams/trades HTTP/1.1\r\nHost: localhost\r\n"+rest)
	if err := errors.Join(err, conn.(*net.TCPConn).CloseWrite()); err != nil {
		return err.Error()
	}
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func TestAClientThatSendsEverythingFirstGetsItsRefusal(t *testing.T) {
	const size = 32 << 20
	r := newRig(t, results.Limits{})
	r.match("raw", r.raw(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", size, strings.Repeat("x", size))), "HTTP/1.1 413 …request_size…")
}

func TestTablesTakeReplacementsAndDeletions(t *testing.T) {
	r := newRig(t, results.Limits{})
	filler := strings.Repeat(`{"sym":"F","sector":"filler"}`+"\n", 5000) // so that the deletion is in a middle chunk
	r.expect("POST /v1/tables/listings", "sym,sector\nA,old\nB,gone\nA,new", `200 {"accepted":3,"late":0,"rejected":0,"pending":0,"watermark":null}`)
	r.expect("POST /v1/tables/listings", filler+`{"_op":"-","sym":"B"}`+"\n"+filler, `200 {"accepted":10001,…`)
	r.expect("POST /v1/streams/trades", "ts,sym,price\n2026-03-04,A,1\n2026-03-04,B,1", `200 …`)
	r.expect("GET /v1/queries/sectors/results?follow=false", "",
		`200 {"query":"sectors","seq":1,"ts":"2026-03-04T00:00:00Z","op":"+","row":{"sector":"new"}}`)
}

func BenchmarkPost(b *testing.B) {
	const rows = 1000
	r := newRig(b, results.Limits{})
	body := strings.Repeat(`{"a":1,"b":22,"c":333,"d":4444,"e":5,"f":66,"g":777,"h":8888}`+"\n", rows)
	b.ReportAllocs()
	for b.Loop() {
		r.expect("POST /v1/streams/wide", body, "200 …")
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}
