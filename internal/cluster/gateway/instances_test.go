package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const watchSQL = "{once: true, sql: 'SELECT price FROM %s WHERE sym = :sym AND price > :level'}"

func TestInstancesStandAsOnOneMachine(t *testing.T) {
	for seed := range uint64(2) {
		w, random := newTwins(t), rand.New(rand.NewPCG(seed, 0))
		templates := []struct {
			name, stream string
			expires      bool
		}{{"mixed", "trades", true}, {"firing", "trades", false}, {"expiring", "trades", true}, {"home", "news", true}}
		for _, q := range templates {
			w.everywhere("PUT /v1/queries/"+q.name, fmt.Sprintf(watchSQL, q.stream))
			var rows []string
			for n := range 40 {
				level, expires := random.IntN(14), ""
				if q.name == "expiring" {
					level = 99
				}
				if q.expires && random.IntN(3) > 0 {
					expires = fmt.Sprintf("2026-03-04T10:00:%02d.5Z", random.IntN(50))
				}
				rows = append(rows, fmt.Sprintf("u%d,S%d,%d,%s,d%d\n", n, random.IntN(9), level, expires, n%2))
			}
			for i, h := range append([]http.Handler{w.single}, w.parts...) {
				if i > 1 { // so that their places differ
					random.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
				}
				w.on(h, "POST /v1/queries/"+q.name+"/params", "id,sym,level,expires,desk\n"+strings.Join(rows, ""))
			}
		}
		for second := range 30 {
			for _, stream := range []string{"trades", "news"} {
				w.push(stream, fmt.Sprintf("S%d 00:%02d %d", random.IntN(9), second, random.IntN(10)))
				w.advance(stream, fmt.Sprintf("00:%02d", second))
			}
			w.agree("/v1/queries")
		}
		for _, filter := range []string{"", "state=running", "state=fired", "state=expired", "state=failed", "tag.desk=d1", "param.sym=S3",
			"search=u1", "search=d0", "state=fired&search=2", "state=fired&tag.desk=d0", "state=running&tag.desk=d0", "id=u1&id=u2&id=u3"} {
			for _, list := range []string{"/v1/instances?", "/v1/queries/mixed/params?"} {
				want := w.pages(w.single, list+filter, 1000)
				for _, size := range []int{1 + int(seed)*3, 1000} {
					got := w.pages(w.front, list+filter, size)
					if strings.Contains(filter, "state=f") || filter == "state=expired" {
						slices.Sort(got)
						slices.Sort(want)
					}
					if !slices.Equal(got, want) {
						t.Errorf("seed %d: %s%s in pages of %d\ncluster: %s\n single: %s", seed, list, filter, size, got, want)
					}
				}
			}
		}
		for n := range 41 {
			w.agree(fmt.Sprint("/v1/queries/MIXED/params/u", n))
		}
		w.get("/v1/queries/mixed/params", `"fired"`)
		w.get("/v1/queries/mixed/params", `"expired"`)
		w.agree("/v1/instances?after=x", "/v1/instances?after=1.0", "/v1/instances?state=fired&after=3.0", "/v1/instances?limit=-1",
			"/v1/instances?state=odd", "/v1/instances?%zz", "/v1/queries/none/params", "/v1/queries/none/params?state=fired")
	}
}

func TestAnInstanceThatRetiresOnOnlySomePartitions(t *testing.T) {
	w := newTwins(t)
	w.everywhere("PUT /v1/queries/counts", "sql: SELECT sym, count(*) AS n FROM trades [RANGE 1 HOUR] WHERE price > :level GROUP BY sym")
	w.everywhere("POST /v1/queries/counts/params", "id,level,expires\nbusy,0,2026-03-04T10:05:00Z\nbrief,9,2026-03-04T10:05:00Z\ncalm,9,\n")
	w.overwhelm(1)
	w.get("/v1/queries/counts", `"instances":{"running":2,"retired":0,"failed":1}`)
	w.on(w.parts[2], "POST /v1/streams/trades/advance", `{"to":"2026-03-04T10:06:00Z"}`)
	w.get("/v1/queries/counts", `"instances":{"running":1,"retired":1,"failed":1}`)
	w.get("/v1/queries/counts/params/busy", `{"id":"busy","state":"failed","reason":"partition 1: `)
	w.get("/v1/instances?state=failed", `[{"query":"counts","id":"busy","state":"failed","reason":"partition 1: `)
	w.get("/v1/queries/counts/params?state=expired", `[{"id":"brief","state":"expired"}]`)
	w.get("/v1/queries/counts/params?state=running", `[{"id":"calm","state":"running","params":{"level":9`)
	says(t, askOf(w.front, "POST /internal/fates", "{}"), "404 ")
	says(t, askOf(w.single, "POST /internal/fates", "{}"), "404 ")
}
