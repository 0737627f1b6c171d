package mqtt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
)

// A session is what the log remembers of the broker's session, as the epoch of a mark. The broker keeps the position.
// But it cannot list a session's filters, nor say that there once was one.
type session struct {
	Filters []string `json:"filters"` // all that it may hold
	// Lost says that a gap has not been skipped yet. Connecting makes a new session, so the broker shows the loss only once.
	Lost bool `json:"lost,omitempty"`
}

// resume brings the broker's session level with the settings, and reports a lost one. It subscribes even then,
// so that the broker keeps what is published until somebody has seen to the gap.
func (r *reading) resume(ctx context.Context) error {
	var before session
	if r.batch.Epoch != "" {
		if err := json.Unmarshal([]byte(r.batch.Epoch), &before); err != nil {
			return fmt.Errorf("cannot read what the log holds of the session, so set another client_id: %w", err)
		}
		before.Lost = before.Lost || !r.link.welcome.SessionPresent
	}
	removed := slices.DeleteFunc(before.Filters, func(f string) bool { return slices.Contains(r.settings.Topics, f) })
	if err := r.record(ctx, session{slices.Concat(r.settings.Topics, removed), before.Lost}); err != nil {
		return err
	}
	if err := r.subscribe(); err != nil {
		return err
	}
	if err := r.unsubscribe(removed); err != nil { // second, so that a topic which both kinds match is never without a filter
		return err
	}
	if before.Lost {
		what := fmt.Sprintf("the broker has lost the session of the client %q, and whatever was published until it subscribed again", r.clientID)
		if err := r.inlet.Gap(what); err != nil {
			return err
		}
	}
	return r.record(ctx, session{Filters: r.settings.Topics})
}

// record returns once the log has the session.
func (r *reading) record(ctx context.Context, s session) error {
	epoch, _ := json.Marshal(s) // strings and a bool
	if string(epoch) == r.batch.Epoch {
		return nil
	}
	r.batch.Epoch = string(epoch)
	logged := make(chan struct{})
	if err := r.inlet.Put(ctx, &connect.Batch{Mark: r.batch.Mark, Logged: func() { close(logged) }}); err != nil {
		return err
	}
	select {
	case <-logged:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *reading) subscribe() error {
	retained := byte(packets.RetainSendOnSubscribeIfNew)
	if r.latest {
		retained = packets.RetainDoNotSend
	}
	request := &packets.Subscribe{PacketID: 1}
	for _, filter := range r.settings.Topics {
		request.Subscriptions = append(request.Subscriptions, packets.SubOptions{Topic: filter, QoS: 1, RetainHandling: retained})
	}
	answer, err := ask[*packets.Suback](r, request)
	if err != nil {
		return fmt.Errorf("cannot subscribe: %w", err)
	}
	if len(answer.Reasons) != len(r.settings.Topics) {
		return fmt.Errorf("cannot subscribe: the broker answered for %d filters of %d", len(answer.Reasons), len(r.settings.Topics))
	}
	for i, code := range answer.Reasons {
		if err := verdictOf(code, answer.Properties); err != nil {
			return fmt.Errorf("cannot subscribe to %q: %w", r.settings.Topics[i], err)
		}
		if code == packets.SubackGrantedQoS0 {
			return fmt.Errorf("the broker grants %q only QoS 0, which loses messages: let it allow QoS 1", r.settings.Topics[i])
		}
	}
	return nil
}

// unsubscribe does not mind a refusal, since what no filter matches is passed over anyway.
func (r *reading) unsubscribe(filters []string) (err error) {
	if len(filters) > 0 {
		_, err = ask[*packets.Unsuback](r, &packets.Unsubscribe{PacketID: 2, Topics: filters})
	}
	return err
}

// ask sends a request and awaits its answer. Messages that come first join the batch.
func ask[Answer packets.Packet](r *reading, request packets.Packet) (answer Answer, err error) {
	if err = r.acks.send(request); err != nil {
		return answer, err
	}
	for {
		p, err := r.next()
		if answer, ok := p.(Answer); ok || err != nil {
			return answer, err
		}
	}
}
