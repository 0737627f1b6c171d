package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/snap"
)

// What a partition can be asked.
const (
	routePart    = "/internal/part"     // to apply a part
	routeProbe   = "/internal/probe"    // whether it takes rows, and whether it knows a part's key
	routeVet     = "/internal/vet"      // whether it would accept an edit
	routeOutcome = "/internal/outcome"  // what came of an order
	routeCatchUp = "/internal/catch-up" // to take some queries through their history
)

// A question is the body of a request to any of the routes.
type question struct {
	Reach         uint64   // the position that the partition must first have reached
	machine.Order          // holds the part or the edit
	Names         []string // the id of an order, or some queries

	Decides      bool // the partition is the keeper of the part's key
	Insists      bool // the part is to be applied although a sink is full
	UnlessLoaded bool
}

func (q *question) Transfer(c *snap.Coder) {
	snap.Int(c, &q.Reach)
	q.Order.Transfer(c)
	snap.List(c, &q.Names, c.String)
	for _, flag := range []*bool{&q.Decides, &q.Insists, &q.UnlessLoaded} {
		c.Bool(flag)
	}
}

// An answer is a partition's reply. The error of its outcome is a refusal of the change itself.
type answer struct {
	machine.Outcome
	Position uint64 // from before the partition looked, unless it found a key
	Found    bool   // the key is known, or the rule file has been loaded
	Retired  machine.Retired
	Balk     error // why the partition takes no rows just now, if so
	Failure  error // why it could not do as it was asked; it then did nothing
}

func (a *answer) Transfer(c *snap.Coder) {
	a.Outcome.Transfer(c)
	snap.Int(c, &a.Position)
	c.Bool(&a.Found)
	a.Retired.Transfer(c)
	machine.TransferError(c, &a.Balk)
	machine.TransferError(c, &a.Failure)
}

type message interface{ Transfer(*snap.Coder) }

func encode(m message) []byte {
	var c snap.Coder
	m.Transfer(&c)
	return c.Data()
}

func decode(data []byte, m message) error {
	c := snap.NewReader(data)
	m.Transfer(c)
	return c.Err()
}

// A failure is the lack of a partition's answer.
type failure struct {
	partition int
	cause     error
	unsure    bool // whether it may have done as it was asked all the same
}

func (f *failure) Unwrap() error { return f.cause }

// Error leaves out the cause's own word that nothing was applied, which holds only for this partition.
func (f *failure) Error() string {
	switch {
	case errors.Is(f.cause, machine.ErrNotLogged):
		return fmt.Sprintf("partition %d cannot write its log", f.partition)
	case errors.Is(f.cause, machine.ErrStale):
		return fmt.Sprintf("the stream was replaced or deleted before partition %d had its rows", f.partition)
	case errors.Is(f.cause, cluster.ErrNoOwner) && !f.unsure:
		return fmt.Sprintf("partition %d has no owner just now", f.partition)
	case errors.Is(f.cause, cluster.ErrCut):
		return fmt.Sprintf("the owner of partition %d went away before it answered", f.partition)
	case f.unsure:
		return fmt.Sprintf("partition %d did not answer (%v)", f.partition, f.cause)
	}
	return fmt.Sprintf("partition %d failed (%v)", f.partition, f.cause)
}

// cutsBorne is how often a question is asked again because the answer broke off.
const cutsBorne = 2

// ask returns a partition's answer. The error is a [*failure].
func (c *Client) ask(ctx context.Context, partition int, route string, body []byte) (a answer, _ error) {
	for cuts := 0; ; cuts++ {
		got, err := c.peers.Do(ctx, partition, cluster.Request{Method: http.MethodPost, Target: route, Body: body})
		if err != nil {
			return a, &failure{partition, err, cuts > 0 || !errors.Is(err, cluster.ErrNoOwner)}
		}
		text, err := io.ReadAll(got.Body)
		switch _ = got.Body.Close(); {
		case err != nil && cuts < cutsBorne:
			continue
		case err != nil:
		case got.StatusCode != http.StatusOK:
			err = fmt.Errorf("status %d: %.200q", got.StatusCode, text)
		default:
			err = decode(text, &a)
		}
		if err != nil {
			return answer{}, &failure{partition, err, true}
		} else if a.Failure != nil {
			return answer{}, &failure{partition, a.Failure, cuts > 0}
		}
		return a, nil
	}
}

// askEach asks some partitions the same question at once, and returns their answers or the first failure.
func (c *Client) askEach(ctx context.Context, partitions []int, route string, q *question) ([]answer, error) {
	body := encode(q)
	return cluster.Each(ctx, len(partitions), func(ctx context.Context, i int) (answer, error) {
		return c.ask(ctx, partitions[i], route, body)
	})
}

func firstRefusal(answers []answer) error {
	for _, a := range answers {
		if a.Err != nil {
			return a.Err
		}
	}
	return nil
}

func leastPosition(answers []answer) uint64 {
	least := answers[0].Position
	for _, a := range answers {
		least = min(least, a.Position)
	}
	return least
}
