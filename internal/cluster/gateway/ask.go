package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server"
)

// The headers that mean something to a partition, and those of its answer that mean something to a client.
var (
	askedHeaders  = []string{"Accept", "Content-Encoding", "Content-Type", "Idempotency-Key"}
	answerHeaders = []string{"Cache-Control", "Content-Type", "Idempotent-Replayed", "Retry-After"}
)

// passed returns a client's request as a partition is to get it.
func passed(r *http.Request, body []byte) cluster.Request {
	ask := cluster.Request{Method: r.Method, Target: r.URL.RequestURI(), Header: http.Header{}, Body: body}
	if r.Method == http.MethodHead {
		ask.Method = http.MethodGet
	}
	copyHeaders(ask.Header, r.Header, askedHeaders)
	return ask
}

func copyHeaders(to, from http.Header, names []string) {
	for _, name := range names {
		if values := from[name]; values != nil {
			to[name] = values
		}
	}
}

// An answer is all that a partition said.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func (a answer) write(w http.ResponseWriter) {
	copyHeaders(w.Header(), a.header, answerHeaders)
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // it fails only if the client has left
}

// cutsBorne is how often a whole answer is asked for again, because its partition moved in the course of it.
const cutsBorne = 2

// ask returns one partition's answer, whatever its status. The error is fit for the client.
func (g *Gateway) ask(ctx context.Context, partition int, r cluster.Request) (answer, error) {
	for cuts := 0; ; cuts++ {
		got, err := g.Peers.Do(ctx, partition, r)
		if err == nil {
			var body []byte
			body, err = io.ReadAll(got.Body)
			if _ = got.Body.Close(); err == nil {
				return answer{got.StatusCode, got.Header, body}, nil
			} else if !r.Once && cuts < cutsBorne {
				continue
			}
			err = fmt.Errorf("partition %d: %w", partition, cluster.ErrCut)
		}
		if r.Once && errors.Is(err, cluster.ErrCut) { // no Retry-After, as a repeat may do harm
			return answer{}, server.Refusal(http.StatusGatewayTimeout, "%v, so it is not known what came of this request: "+
				"look before you send it again, and give rows an Idempotency-Key, which makes a repeat safe", err)
		}
		return answer{}, unreached(ctx, err)
	}
}

// askAll returns the answer of each partition.
func (g *Gateway) askAll(ctx context.Context, r cluster.Request) ([]answer, error) {
	return cluster.Each(ctx, g.Peers.Count(), func(ctx context.Context, p int) (answer, error) { return g.ask(ctx, p, r) })
}

// relayRefusal answers as the first partition that did not say 200 did, and reports whether there was one.
func relayRefusal(w http.ResponseWriter, answers []answer) bool {
	for _, a := range answers {
		if a.status != http.StatusOK {
			a.write(w)
			return true
		}
	}
	return false
}

// unreached is the refusal of a request that a partition did not answer, and that is safe to repeat.
func unreached(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return server.ComeBack(http.StatusServiceUnavailable, "%v: send the same request again shortly; GET /v1/cluster tells of each partition", err)
}
