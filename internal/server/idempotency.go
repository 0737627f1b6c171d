package server

import (
	"crypto/sha256"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

const maxKeyLength = 255

// A keyring remembers the answers to one source's requests by their Idempotency-Key. A refused request applies
// nothing, so its key is not remembered, and may come again with a mended body.
type keyring struct {
	limits *Limits

	mu    sync.Mutex
	byKey map[string]*memo // nil while the key's first request is in progress
	order []*memo          // oldest first
}

// A memo is the answer to a request whose rows were applied. It never changes.
type memo struct {
	key    string
	body   [sha256.Size]byte
	at     time.Time
	answer receipt
}

// once answers a request with what apply makes of its body, unless an earlier request had the same key.
func (s *Server) once(w http.ResponseWriter, r *http.Request, keys *keyring, limit int, apply func(io.Reader) (receipt, error)) (receipt, error) {
	given := r.Header["Idempotency-Key"]
	if len(given) == 0 {
		return apply(r.Body)
	}
	if len(given) > 1 || given[0] == "" || len(given[0]) > maxKeyLength {
		return receipt{}, refusalf(http.StatusBadRequest, "give one Idempotency-Key of 1 to %d bytes, such as a UUID, or none", maxKeyLength)
	}
	key, sum := strings.Clone(given[0]), sha256.New()
	keys.expire(s.options.Now())
	first, err := keys.claim(key)
	if err != nil {
		return receipt{}, err
	}
	if first != nil {
		if _, err := io.Copy(sum, io.LimitReader(r.Body, int64(limit)+1)); err != nil {
			return receipt{}, refusalf(http.StatusBadRequest, "cannot read the body: %v", err)
		}
		if [sha256.Size]byte(sum.Sum(nil)) != first.body {
			return receipt{}, refusalf(http.StatusUnprocessableEntity,
				"this Idempotency-Key came before with another body, so nothing was applied: give each batch of rows a key of its own")
		}
		w.Header().Set("Idempotent-Replayed", "true")
		return first.answer, nil
	}

	var applied *memo
	defer func() { keys.settle(key, applied) }()
	answer, err := apply(io.TeeReader(r.Body, sum))
	if err == nil {
		applied = &memo{key, [sha256.Size]byte(sum.Sum(nil)), s.options.Now(), answer}
	}
	return answer, err
}

// claim returns the memo of a key. If there is none, the key is the caller's, who must settle it.
func (k *keyring) claim(key string) (*memo, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	first, known := k.byKey[key]
	if known && first == nil {
		return nil, comeBack(http.StatusConflict, "a request with this Idempotency-Key is in progress: send this one again shortly, to get its answer")
	}
	if k.byKey == nil {
		k.byKey = map[string]*memo{}
	}
	k.byKey[key] = first
	return first, nil
}

// settle remembers a claimed key's answer, or frees the key if there is none.
func (k *keyring) settle(key string, applied *memo) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if applied == nil {
		delete(k.byKey, key)
		return
	}
	k.byKey[key], k.order = applied, append(k.order, applied)
	if len(k.order) > k.limits.Keys {
		k.forgetOldest()
	}
}

func (k *keyring) expire(now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for len(k.order) > 0 && now.Sub(k.order[0].at) >= k.limits.KeyAge {
		k.forgetOldest()
	}
	if len(k.byKey) == 0 {
		k.byKey, k.order = nil, nil // a map never shrinks
	}
}

func (k *keyring) forgetOldest() {
	delete(k.byKey, k.order[0].key)
	k.order[0] = nil
	k.order = k.order[1:]
}
