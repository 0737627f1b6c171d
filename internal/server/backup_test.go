package server_test

import (
	"errors"
	"io"
	"testing"

	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

func TestBackupAnswers(t *testing.T) {
	writing := func(size int, failure error) func(io.Writer) error {
		return func(w io.Writer) error {
			for range size {
				_, _ = io.WriteString(w, "x") // a failure shows in the answer
			}
			return failure
		}
	}
	for want, backup := range map[string]func(io.Writer) error{
		"409 …keeps nothing on disk…": nil,
		"409 …another backup…":        writing(0, store.ErrBackingUp),
		"507 …the disk is full…":      writing(0, store.ErrFull),
		"200 xxx":                     writing(3, nil),
		"unexpected EOF":              writing(10_000, errors.New("damage")),
	} {
		newRig(t, results.Limits{}, func(o *server.Options) { o.Backup = backup }).expect("GET /v1/backup", "", want)
	}
}
