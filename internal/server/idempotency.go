package server

import (
	"crypto/sha256"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/eddyq/eddyq/internal/machine"
)

const maxKeyLength = 255

// once answers a request with what apply makes of its body, unless an earlier request had the same Idempotency-Key.
// apply calls key once it has read the body, and gives that to the machine with the rows, so the two are logged as one.
// A refused request applies nothing, so its key is not remembered, and may come again with a mended body.
func (s *Server) once(w http.ResponseWriter, r *http.Request, to *inlet, limit int, apply func(text io.Reader, key func() machine.Key) (receipt, error)) (receipt, error) {
	key, err := readKey(r)
	if err != nil {
		return receipt{}, err
	} else if key == "" {
		return apply(r.Body, func() machine.Key { return machine.Key{} })
	}
	sum := sha256.New()
	_, isTaken := to.inProgress.LoadOrStore(key, nil)
	if !isTaken {
		defer to.inProgress.Delete(key)
	}
	first := s.options.Machine.Recall(to.name, key)
	if first == nil && isTaken {
		return receipt{}, comeBack(http.StatusConflict, "a request with this Idempotency-Key is in progress: send this one again shortly, to get its answer")
	} else if first == nil {
		return apply(io.TeeReader(r.Body, sum), func() machine.Key { return machine.Key{Name: key, Body: [sha256.Size]byte(sum.Sum(nil))} })
	}
	if _, err := io.Copy(sum, io.LimitReader(r.Body, int64(limit)+1)); err != nil {
		return receipt{}, refusalf(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	if [sha256.Size]byte(sum.Sum(nil)) != first.Body {
		return receipt{}, errKeyReused
	}
	w.Header().Set("Idempotent-Replayed", "true")
	return receiptOf(first)
}

var errKeyReused = refusalf(http.StatusUnprocessableEntity, "%v", machine.ErrKeyReused)

// readKey returns a request's Idempotency-Key, or "" if it has none.
func readKey(r *http.Request) (string, error) {
	given := r.Header["Idempotency-Key"]
	if len(given) == 0 {
		return "", nil
	}
	if len(given) > 1 || given[0] == "" || len(given[0]) > maxKeyLength {
		return "", refusalf(http.StatusBadRequest, "give one Idempotency-Key of 1 to %d bytes, such as a UUID, or none", maxKeyLength)
	}
	return strings.Clone(given[0]), nil
}

func receiptOf(first *machine.Memo) (receipt, error) {
	answer := receipt{Accepted: first.Accepted, Late: first.Late, Rejected: first.Rejected, Pending: first.Pending, Watermark: timeIf(first.Started, first.Watermark)}
	if len(first.Note) > 0 {
		return answer, json.Unmarshal(first.Note, &answer.FirstRejected)
	}
	return answer, nil
}
