package server

import (
	"errors"
	"net/http"

	"github.com/eddyq/eddyq/internal/store"
)

func (s *Server) getBackup(w http.ResponseWriter, r *http.Request) error {
	if s.options.Backup == nil {
		return refusalf(http.StatusConflict, "there is nothing to back up: this service keeps nothing on disk")
	}
	archive := &archiveWriter{open: func() *outlet { return s.newOutlet(w, r, "application/x-tar") }}
	err := s.options.Backup(archive)
	if archive.outlet == nil {
		switch {
		case errors.Is(err, store.ErrBackingUp):
			return refusalf(http.StatusConflict, "%v", err)
		case errors.Is(err, store.ErrFull):
			return refusalf(http.StatusInsufficientStorage, "%v", err)
		}
		return err
	}
	defer archive.close()
	if err != nil {
		s.options.Log.Error("A backup failed", "err", err)
		panic(http.ErrAbortHandler) // a broken connection tells any client that the archive is not whole
	}
	return nil
}

// An archiveWriter begins its answer at the first byte, so that an error before that can still be a refusal.
type archiveWriter struct {
	*outlet
	open func() *outlet
}

func (a *archiveWriter) Write(data []byte) (int, error) {
	if a.outlet == nil {
		a.outlet = a.open()
	}
	if err := a.write(data); err != nil {
		return 0, err
	}
	return len(data), nil
}
