package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/eddyq/eddyq/internal/machine"
)

// maxHinted bounds the memory that is set aside on the word of a Content-Length.
const maxHinted = 64 << 20

// ServeHTTP answers the other nodes' questions. Status 421 says that the partition is moving, and that its next owner is to be asked.
func (p *Partition) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handle := p.handler(r.URL.Path)
	if handle == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	var body bytes.Buffer
	var q question
	body.Grow(int(min(max(r.ContentLength, 0), maxHinted)) + bytes.MinRead)
	if _, err := body.ReadFrom(r.Body); err != nil || decode(body.Bytes(), &q) != nil {
		http.Error(w, "the question cannot be read", http.StatusBadRequest)
		return
	}
	var a answer
	if a.Failure = p.reach(r.Context(), q.Reach); a.Failure == nil {
		a.Position = p.Machine.Position()
		a.Failure = handle(r.Context(), &q, &a)
	}
	if errors.Is(a.Failure, machine.ErrLogLost) || errors.Is(a.Balk, machine.ErrLogLost) {
		http.Error(w, errMoving.Error(), http.StatusMisdirectedRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(encode(&a)) // it fails only if the asker has left
}

// Answers reports whether a path is one of those that [Partition.ServeHTTP] takes. The partition's server has others under /internal/.
func (p *Partition) Answers(path string) bool { return p.handler(path) != nil }

// handler returns what fills in the answer for a route. Its error is the answer's failure.
func (p *Partition) handler(route string) func(context.Context, *question, *answer) error {
	switch route {
	case routePart:
		return p.take
	case routeProbe:
		return p.probe
	case routeVet:
		return p.vet
	case routeOutcome:
		return p.outcome
	case routeCatchUp:
		return p.catchUp
	}
	return nil
}

// take applies a part, unless it has been applied before.
func (p *Partition) take(_ context.Context, q *question, a *answer) (err error) {
	part := &q.Part
	defer p.hold(heldKey{strings.ToLower(part.Layout.Name), part.Key.Name})()
	// Only a key's keeper says whether it has another body. One that the keeper has forgotten is new for all.
	switch first := p.Machine.Recall(part.Layout.Name, part.Key.Name); {
	case first != nil && first.Body == part.Key.Body:
		a.Memo, a.Replayed = *first, true
	case first != nil && q.Decides:
		a.Err = machine.ErrKeyReused
	default:
		if !q.Insists && (part.Rows != nil || part.Bad.Count > 0) {
			err = p.Machine.Blocked()
		}
		if err == nil {
			a.Memo, err = p.Machine.Take(part)
		}
	}
	a.Balk = p.Machine.Blocked()
	return err
}

type heldKey struct{ source, name string }

// hold waits until no other part with a key is being applied, and keeps others out until letGo is called.
func (p *Partition) hold(key heldKey) (letGo func()) {
	for own := make(chan struct{}); ; {
		other, isHeld := p.keys.LoadOrStore(key, own)
		if !isHeld {
			return func() {
				p.keys.Delete(key)
				close(own)
			}
		}
		<-other.(chan struct{})
	}
}

func (p *Partition) probe(_ context.Context, q *question, a *answer) error {
	if key := q.Part.Key.Name; key != "" {
		if first := p.Machine.Recall(q.Part.Layout.Name, key); first != nil {
			a.Memo, a.Found, a.Position = *first, true, p.Machine.Position() // that of the order with the key, or later
		}
	}
	a.Balk = cmp.Or(p.Machine.LogFault(), p.Machine.Blocked())
	return nil
}

func (p *Partition) vet(_ context.Context, q *question, a *answer) error {
	if q.UnlessLoaded {
		if a.Summary.Warnings, a.Found = p.Machine.HasLoaded(q.Edit); a.Found {
			return nil
		}
	}
	a.Retired, a.Err = p.Machine.Vet(q.Edit, q.Retired)
	return p.Machine.LogFault()
}

func (p *Partition) outcome(_ context.Context, q *question, a *answer) error {
	if len(q.Names) == 1 {
		if got := p.Machine.OutcomeOf(q.Names[0]); got != nil {
			a.Outcome = *got
			return nil
		}
	}
	return errors.New("it has applied the change, but too long ago to remember the outcome")
}

func (p *Partition) catchUp(ctx context.Context, q *question, _ *answer) error {
	err := p.Machine.CatchUp(ctx, q.Names...)
	if ctx.Err() != nil {
		return errMoving // or else nobody reads the answer
	}
	p.Machine.Tick()                         // a relation that needed no history gives its difference at its first instant
	return cmp.Or(err, p.Machine.LogFault()) // so instances are refused before they are ordered, and not left to wait
}
