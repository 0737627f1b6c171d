package server

import (
	"encoding/json"
	"net/http"

	"github.com/eddyq/eddyq/internal/machine"
)

// What a gateway asks a partition, besides the routes that clients have. Each takes an object with a member for each
// template, and answers with one for those that the partition answers.
const (
	FatesPath     = "/internal/fates"     // from ids to [Fates]
	HeadcountPath = "/internal/headcount" // from a [machine.HeadcountForm] to a [machine.Headcount]
)

// A Fate is where an instance stands.
type Fate struct {
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

// Fates are those of retired instances, by template and id.
type Fates map[string]map[string]Fate

// servePeers adds the routes of a partition's server, which only nodes can reach.
func (s *Server) servePeers() {
	m := s.options.Machine
	s.mux.Handle("POST "+FatesPath, s.answer(forEachTemplate(func(template string, ids []string) (map[string]Fate, bool) {
		fates := map[string]Fate{}
		for _, i := range m.RetiredAmong(template, ids) {
			fates[i.ID] = Fate{instanceStates[i.Retired], i.Reason}
		}
		return fates, len(fates) > 0
	})))
	s.mux.Handle("POST "+HeadcountPath, s.answer(forEachTemplate[machine.HeadcountForm](m.Headcount)))
}

func forEachTemplate[Q, A any](answer func(template string, question Q) (A, bool)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var questions map[string]Q
		if err := json.NewDecoder(r.Body).Decode(&questions); err != nil {
			return refusalf(http.StatusBadRequest, "cannot read another node's question: %v", err)
		}
		answers := map[string]A{}
		for template, question := range questions {
			if a, found := answer(template, question); found {
				answers[template] = a
			}
		}
		writeJSON(w, http.StatusOK, answers)
		return nil
	}
}

// statusElsewhere is that of a misdirection. It is not 421, which between nodes says that a partition is moving, and is to be asked again.
const statusElsewhere = http.StatusMultipleChoices

// A misdirection is the answer of a partition that is asked about another one's row.
type misdirection struct {
	Partition int `json:"partition"`
}

// RightPartition returns the partition that an answer says to ask instead, if it does.
func RightPartition(status int, body []byte) (partition int, named bool) {
	var m misdirection
	named = status == statusElsewhere && json.Unmarshal(body, &m) == nil
	return m.Partition, named
}
