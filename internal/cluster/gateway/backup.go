package gateway

import (
	"net/http"

	"github.com/eddyq/eddyq/internal/server"
)

func (g *Gateway) backupRoutes() routes {
	return routes{"GET /v1/backup": func(http.ResponseWriter, *http.Request) error {
		return server.Refusal(http.StatusConflict, "a node has nothing to back up, as a cluster's data is in JetStream: "+
			"stop the nodes, so that the streams agree, and copy them with nats account backup FOLDER")
	}}
}
