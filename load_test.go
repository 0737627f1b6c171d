package eddyq_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/eddyq/eddyq"
)

func TestLoad(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers+`
tables: {t: {columns: {n: int, name: string}, key: [n], on_error: skip}}
queries: [{name: q, sql: "SELECT n, name FROM s LEFT JOIN t USING (n)"}]`)
	receipt := must(r.Load("t", strings.NewReader("n,name,_op\n1,one,+\nx,bad,+\n2,two,+\n1,,-\n")))
	if receipt != (eddyq.Receipt{Accepted: 3, Rejected: 1}) || !strings.Contains(r.log.String(), "t:3: column n") {
		t.Errorf("got %+v, and logged %q", receipt, r.log.String())
	}

	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write([]byte("{\"n\":1}\n{\"n\":2}\n")))
	ok(t, w.Close())
	must(r.Load("", &zipped))
	r.expect("q + 1 <nil>", "q + 2 two")

	receipt, err := r.Load("s", strings.NewReader("n,text\n2,a\nmany,b\n2,c\n"))
	fails(t, err, `s:3: column n: not a number: "many"`)
	if bad, _ := errors.AsType[*eddyq.RowError](err); bad == nil || bad.Line != 3 || bad.Column != "n" || receipt.Accepted != 1 {
		t.Errorf("got %#v and %+v", bad, receipt)
	}
	r.expect("q + 2 two")

	if _, err := r.Load("s", iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	fails(t, errorOf(r.Load("s", nil)), "nil")
	fails(t, errorOf(r.Delete("t", eddyq.Row{"name": "two"})), "row 1: column n: a deletion needs every column of the key")
}

func TestLoadKeepsTheOrderOfMixedStreams(t *testing.T) {
	r := newRig(t, eddyq.Options{}, `
streams: {a: {columns: {n: int}}, b: {columns: {n: int}}}
queries: [{name: q, sql: "SELECT a.n, b.n AS m FROM a, b [ROWS 1]"}]`)
	must(r.Load("", strings.NewReader("_stream,n\nb,1\na,2\nb,3\na,4\n")))
	r.expect("q + 2 1", "q + 4 3")
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestLoadJudgesTheFutureAfterWaiting(t *testing.T) {
	r := newRig(t, eddyq.Options{}, trades)
	text := strings.NewReader("ts,sym,price\n2026-03-05 12:00,A,200\n2026-03-05 14:00,B,200\n")
	_, err := r.Load("trades", readerFunc(func(p []byte) (int, error) {
		r.now = noon.Add(24 * time.Hour)
		return text.Read(p)
	}))
	fails(t, err, "trades:3: column ts: too far in the future")
	r.expect("dear + A")
}
