package control

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
)

// A caused refusal lets a caller that is no client see why.
type caused struct{ refusal, cause error }

func (e caused) Error() string   { return e.refusal.Error() }
func (e caused) Unwrap() []error { return []error{e.refusal, e.cause} }

// notBegun is the refusal of a change of which nothing was applied.
func notBegun(cause error) error {
	if f, ok := errors.AsType[*failure](cause); ok && !f.unsure {
		for _, own := range []error{machine.ErrNotLogged, machine.ErrSinkFull, machine.ErrStale} {
			if errors.Is(f.cause, own) {
				return f.cause
			}
		}
	}
	return caused{server.ComeBack(http.StatusServiceUnavailable, "%v, so nothing was applied: send the request again shortly", cause), cause}
}

// notConfirmed is the refusal of an order that is in the control stream. It has no Retry-After, as to repeat it may do harm.
func notConfirmed(cause error) error {
	return server.Refusal(http.StatusGatewayTimeout, "the cluster has logged this change, and each partition applies it as soon as it can, "+
		"but its outcome is not known, as %v: do not send it again, but for rows with the same Idempotency-Key; GET /v1/cluster tells how far each partition is", cause)
}

// notAcknowledged is the refusal of an order that may be in the control stream.
func notAcknowledged(cause error) error {
	return server.Refusal(http.StatusGatewayTimeout, "JetStream has not said whether it took this change (%v), so every partition applies it or none does: "+
		"look before you send it again, or send rows again with the same Idempotency-Key", cause)
}

// notWhole is the refusal of rows of which some have been applied, or may have been.
func notWhole(applied, total int, cause *failure, hasKey bool) error {
	told := fmt.Sprintf("only %d of the %d rows were applied, as %v", applied, total, cause)
	if cause.unsure {
		told = fmt.Sprintf("only %d of the %d rows are known to have been applied, as %v", applied, total, cause)
	}
	switch {
	case errors.Is(cause, machine.ErrStale) && !cause.unsure:
		return server.Refusal(http.StatusConflict, "%s: the rest no longer fit; send the rows again as a new request if the new stream needs them", told)
	case hasKey:
		return server.ComeBack(http.StatusServiceUnavailable, "%s: send the same request again, with the same Idempotency-Key, and just the rest are applied", told)
	}
	return server.Refusal(http.StatusInternalServerError, "%s: to send it again would apply some rows twice; "+
		"give each request an Idempotency-Key, and a repeat applies just the rest", told)
}

// unavailable is the refusal of a wait, which changes nothing by itself.
func unavailable(cause *failure) error {
	return server.ComeBack(http.StatusServiceUnavailable, "%v; GET /v1/cluster tells of each partition", cause)
}
