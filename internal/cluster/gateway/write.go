package gateway

import (
	"bytes"
	"io"
	"net/http"

	"github.com/eddyq/eddyq/internal/server"
)

// maxRelayed bounds a body that a node with no partition holds, until a partition, which knows request_size, has it.
const maxRelayed = 256 << 20

func (g *Gateway) writeRoutes() routes {
	all := routes{}
	for _, route := range []string{
		"POST /v1/streams/{name}", "POST /v1/streams/{name}/advance", "POST /v1/streams/{name}/truncate", "POST /v1/tables/{name}",
		"POST /v1/queries/{name}/params", "DELETE /v1/queries/{name}/params/{id...}",
	} {
		all[route] = g.forward
	}
	for _, kind := range []string{"streams", "tables", "windows", "queries", "views"} {
		all["PUT /v1/"+kind+"/{name}"], all["DELETE /v1/"+kind+"/{name}"] = g.forward, g.forward
	}
	return all
}

// forward lets the nearest partition's server answer a write.
func (g *Gateway) forward(w http.ResponseWriter, r *http.Request) error {
	if local := g.Local(); local != nil {
		return local(w, r)
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRelayed+1))
	if err != nil {
		return server.Refusal(http.StatusBadRequest, "cannot read the body: %v", err)
	} else if len(body) > maxRelayed {
		return server.Refusal(http.StatusRequestEntityTooLarge, "this node has no partition, and passes on at most %d bytes: send less at once", maxRelayed)
	}
	ask := passed(r, body)
	ask.Passing, ask.Once = true, r.Header.Get("Idempotency-Key") == ""
	got, err := g.ask(r.Context(), g.Peers.Near(), ask)
	if err == nil {
		got.write(w)
	}
	return err
}

// Script implements [server.Gateway].
func (g *Gateway) Script(w http.ResponseWriter, r *http.Request, sql []byte) error {
	again := *r
	again.Body, again.ContentLength = io.NopCloser(bytes.NewReader(sql)), int64(len(sql))
	return g.forward(w, &again)
}
