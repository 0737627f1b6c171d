package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"os"
	"sync"
	"sync/atomic"
)

type digest = [sha256.Size]byte

// A Token is one line of a tokens file. It never changes.
type Token struct {
	Name  string // for logs and messages; several tokens may share one
	Roles Roles

	digest digest
	valid  context.Context
	revoke context.CancelFunc
}

// OnRevoke calls f once a reload has removed the token or changed its line, unless stop is called first.
func (t *Token) OnRevoke(f func()) (stop func() bool) { return context.AfterFunc(t.valid, f) }

// Tokens are the contents of a tokens file. They are safe for concurrent use.
type Tokens struct {
	path      string
	reloading sync.Mutex
	list      atomic.Pointer[[]*Token]
}

// Load reads a tokens file.
func Load(path string) (*Tokens, error) {
	t := &Tokens{path: path}
	t.list.Store(new([]*Token))
	if err := t.Reload(); err != nil {
		return nil, err
	}
	return t, nil
}

// Reload reads the file again. After an error, the tokens are as they were.
func (t *Tokens) Reload() error {
	t.reloading.Lock()
	defer t.reloading.Unlock()
	text, err := os.ReadFile(t.path)
	if err != nil {
		return err
	}
	list, err := parse(t.path, string(text))
	if err != nil {
		return err
	}
	gone := map[digest]*Token{}
	for _, old := range *t.list.Load() {
		gone[old.digest] = old
	}
	for i, token := range list {
		if old := gone[token.digest]; old != nil && old.Name == token.Name && old.Roles == token.Roles {
			list[i] = old
			delete(gone, old.digest)
		} else {
			token.valid, token.revoke = context.WithCancel(context.Background())
		}
	}
	t.list.Store(&list)
	for _, old := range gone {
		old.revoke()
	}
	return nil
}

// Len returns the number of tokens.
func (t *Tokens) Len() int { return len(*t.list.Load()) }

// Find returns the token that a client has presented, or nil. It compares digests in constant time, and all of them,
// so the time that it takes tells nothing of any token.
func (t *Tokens) Find(secret string) *Token {
	sum, list, found := sha256.Sum256([]byte(secret)), *t.list.Load(), -1
	for i, token := range list {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(sum[:], token.digest[:]), i, found)
	}
	if found < 0 {
		return nil
	}
	return list[found]
}
