package gateway

import (
	"net/http"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/server"
)

func (g *Gateway) statusRoutes() routes { return routes{"GET /v1/cluster": g.getCluster} }

// A shownCluster is a [cluster.Status] as a client gets it.
type shownCluster struct {
	Name       string           `json:"name"`
	Format     int              `json:"format"`
	Replicas   int              `json:"replicas"`
	Self       string           `json:"self"`
	Connected  bool             `json:"connected"`
	Nodes      []shownNode      `json:"nodes"`
	Partitions []shownPartition `json:"partitions"`
	HandOvers  []shownHandOver  `json:"hand_overs"`
}

type shownNode struct {
	ID         string  `json:"id"`
	Address    string  `json:"address"`
	Version    string  `json:"version"`
	Started    *string `json:"started"`
	Leaving    bool    `json:"leaving"`
	Partitions []int   `json:"partitions"`
}

type shownPartition struct {
	Partition    int     `json:"partition"`
	Owner        *string `json:"owner"`
	State        string  `json:"state"`
	Epoch        uint64  `json:"epoch"`
	Since        *string `json:"since"`
	Rows         uint64  `json:"rows"`
	ControlLag   uint64  `json:"control_lag"`
	WatermarkLag float64 `json:"watermark_lag_seconds"`
	UnsavedBytes int64   `json:"unsaved_bytes"`
	LogBytes     int64   `json:"log_bytes"`
	MemoryBytes  int     `json:"memory_bytes"`
}

type shownHandOver struct {
	Partition int     `json:"partition"`
	From      *string `json:"from"`
	To        string  `json:"to"`
	Reason    string  `json:"reason"`
	At        *string `json:"at"`
	Took      float64 `json:"took_seconds"`
}

// getCluster asks no partition, so it answers when it is most needed: while some have no owner, or the node is cut off.
func (g *Gateway) getCluster(w http.ResponseWriter, _ *http.Request) error {
	server.WriteJSON(w, http.StatusOK, showCluster(g.Status()))
	return nil
}

func showCluster(s cluster.Status) shownCluster {
	shown := shownCluster{s.Name, s.Format, s.Replicas, s.Self, s.Connected, []shownNode{}, []shownPartition{}, []shownHandOver{}}
	owned := map[string][]int{}
	for i, p := range s.Partitions {
		owned[p.Owner] = append(owned[p.Owner], i)
		shown.Partitions = append(shown.Partitions, shownPartition{
			Partition: i, Owner: nodeOrNull(p.Owner), State: p.State, Epoch: p.Epoch, Since: timeOrNull(p.Since),
			Rows: p.Rows, ControlLag: p.ControlLag, WatermarkLag: p.WatermarkLag.Seconds(),
			UnsavedBytes: p.UnsavedBytes, LogBytes: p.LogBytes, MemoryBytes: p.MemoryBytes,
		})
	}
	for _, n := range s.Nodes {
		shown.Nodes = append(shown.Nodes, shownNode{n.ID, n.Address, n.Version, timeOrNull(n.Started), n.Leaving, append([]int{}, owned[n.ID]...)})
	}
	for _, h := range s.HandOvers {
		shown.HandOvers = append(shown.HandOvers, shownHandOver{h.Partition, nodeOrNull(h.From), h.To, h.Reason, timeOrNull(h.At), h.Took.Seconds()})
	}
	return shown
}

func nodeOrNull(id string) *string {
	if id == "" {
		return nil
	}
	return &id
}

func timeOrNull(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(string(literal.AppendTimestamp(nil, t.UnixNano())))
}
