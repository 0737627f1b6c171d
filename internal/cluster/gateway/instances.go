package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
)

// Every partition has every instance, but one may retire on some of them only. It is then retired, in the gravest
// state that it has anywhere, and the first partition where it has that state is its witness.

func (g *Gateway) instanceRoutes() routes {
	return relaying(routes{
		"GET /v1/instances":                     g.listInstances("instances"),
		"GET /v1/queries/{name}/params":         g.listInstances("params"),
		"GET /v1/queries/{name}/params/{id...}": g.getInstance,
	})
}

// An instance is as a partition lists it. One that has retired has no other members.
type instance struct {
	Query string `json:"query,omitempty"` // only in a list of all templates' instances
	ID    string `json:"id"`
	server.Fate
}

// witnesses returns the fate of each instance, with its witness, or nothing for one that runs everywhere.
// The template is that of the instances that name none.
func (g *Gateway) witnesses(ctx context.Context, template string, list []listed[instance]) ([]part[server.Fate], error) {
	if len(list) == 0 {
		return nil, nil
	}
	ids := map[string][]string{}
	for _, i := range list {
		owner := cmp.Or(i.fields.Query, template)
		ids[owner] = append(ids[owner], i.fields.ID)
	}
	parts, err := collect[server.Fates](ctx, g, internalQuestion(server.FatesPath, ids))
	gravest := make([]part[server.Fate], len(list))
	for _, p := range parts {
		for at, i := range list {
			if fate := p.said[cmp.Or(i.fields.Query, template)][i.fields.ID]; compareStates(fate.State, gravest[at].said.State) > 0 {
				gravest[at] = part[server.Fate]{p.partition, fate}
			}
		}
	}
	return gravest, err
}

// shownAs returns the text of an instance, given its witness.
func shownAs(i listed[instance], witness part[server.Fate]) json.RawMessage {
	if witness.said.State == "" {
		return i.text
	}
	i.fields.State, i.fields.Reason = witness.said.State, onPartition(witness.partition, witness.said.Reason)
	text, _ := json.Marshal(i.fields) // it holds only strings
	return text
}

func (g *Gateway) getInstance(w http.ResponseWriter, r *http.Request) error {
	i, err := askFor[listed[instance]](r.Context(), g, partition.Home, passed(r, nil))
	if err != nil {
		return err
	}
	witness, err := g.witnesses(r.Context(), r.PathValue("name"), []listed[instance]{i})
	if err == nil {
		server.WriteJSON(w, http.StatusOK, shownAs(i, witness[0]))
	}
	return err
}

// An instanceWalk goes through the home partition's list, in that partition's own order. For a state of retirement it
// goes through each partition's list in turn, and takes the instances that this one is the witness of.
type instanceWalk struct {
	asked     url.Values
	partition int
	last      int    // of the partitions
	after     string // as that partition has it
	accepted  bool   // whether any has answered the request
}

var laterPartition = regexp.MustCompile(`^(\d{1,3})\.(.*)$`)

func (g *Gateway) newInstanceWalk(asked url.Values) instanceWalk {
	walk := instanceWalk{asked: asked, after: asked.Get("after")}
	if slices.Contains([]string{fired, expired, failed}, asked.Get("state")) {
		walk.last = g.Peers.Count() - 1
	}
	// Anything else is left for the home partition to refuse.
	if found := laterPartition.FindStringSubmatch(walk.after); found != nil {
		if p, _ := strconv.Atoi(found[1]); p <= walk.last {
			walk.partition, walk.after = p, found[2]
		}
	}
	return walk
}

// pass moves past a page, given its next, and returns the next of the whole list.
func (w *instanceWalk) pass(next string) string {
	if w.after = next; next == "" {
		if w.partition++; w.partition > w.last {
			return ""
		}
	}
	if w.partition == partition.Home {
		return w.after
	}
	return strconv.Itoa(w.partition) + "." + w.after
}

// takes reports whether an instance that passed the filters where it was listed belongs in the list.
func (w *instanceWalk) takes(id string, witness part[server.Fate]) bool {
	switch state := w.asked.Get("state"); {
	case state != "" && state != "running":
		return witness.said.State == state && witness.partition == w.partition
	case witness.said.State == "":
		return true
	case state == "running":
		return false
	}
	for key := range w.asked { // having retired, it has only its id to be found by
		if strings.HasPrefix(key, "tag.") || strings.HasPrefix(key, "param.") {
			return false
		}
	}
	return strings.Contains(id, w.asked.Get("search"))
}

type instancePage struct {
	Params, Instances []listed[instance]
	Next              string
}

// step reads a page from where a walk stands, and returns what it takes, with the number of each in the page.
func (g *Gateway) step(r *http.Request, walk *instanceWalk) (taken []json.RawMessage, numbers []int, next string, err error) {
	walk.asked.Set("after", walk.after)
	page, err := askFor[instancePage](r.Context(), g, walk.partition, passedWith(r, walk.asked, nil))
	if refusal, ok := errors.AsType[declined](err); ok && walk.accepted && refusal.status <= http.StatusNotFound {
		return nil, nil, "", nil // another took the same request, so this one lacks the template just now
	} else if err != nil {
		return nil, nil, "", err
	}
	walk.accepted = true
	list := slices.Concat(page.Params, page.Instances)
	witnesses, err := g.witnesses(r.Context(), r.PathValue("name"), list)
	for at, i := range list {
		if err == nil && walk.takes(i.fields.ID, witnesses[at]) {
			taken, numbers = append(taken, shownAs(i, witnesses[at])), append(numbers, at+1)
		}
	}
	return taken, numbers, page.Next, err
}

func (g *Gateway) listInstances(key string) server.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		asked, err := readParams(r)
		if err != nil {
			return err
		}
		var list []json.RawMessage
		for walk, size := g.newInstanceWalk(asked), limitOf(r, server.DefaultPage); ; {
			taken, numbers, next, err := g.step(r, &walk)
			if err != nil {
				return err
			}
			if room := size - len(list); len(taken) > room {
				asked.Set("limit", strconv.Itoa(numbers[room-1])) // only a page that ends there tells the place to go on from
				continue
			}
			if list, next = append(list, taken...), walk.pass(next); next == "" || len(list) == size {
				writeList(w, key, list, nextMember(next))
				return nil
			}
			asked.Set("limit", strconv.Itoa(max(size, server.DefaultPage))) // many more may be left out
		}
	}
}
