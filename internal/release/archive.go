package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// pack makes the kind of archive that a system opens by itself, with the files in one folder. Their order, times,
// modes and owners owe nothing to the machine that it runs on.
func pack(folder, goos string, f files, at time.Time) (name string, archive []byte, err error) {
	var (
		out     bytes.Buffer
		create  func(name string, mode fs.FileMode, size int) (io.Writer, error)
		closers []io.Closer
	)
	if goos == "windows" {
		w := zip.NewWriter(&out)
		name, closers = folder+".zip", []io.Closer{w}
		create = func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: at}
			header.SetMode(mode)
			return w.CreateHeader(header)
		}
	} else {
		compressed := gzip.NewWriter(&out)
		w := tar.NewWriter(compressed)
		name, closers = folder+".tar.gz", []io.Closer{w, compressed}
		create = func(name string, mode fs.FileMode, size int) (io.Writer, error) {
			return w, w.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(size), ModTime: at})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f)) {
		mode := fs.FileMode(0o644)
		if path == programName(goos) {
			mode = 0o755
		}
		w, err := create(folder+"/"+path, mode, len(f[path]))
		if err != nil {
			return "", nil, err
		}
		if _, err := w.Write(f[path]); err != nil {
			return "", nil, err
		}
	}
	for _, c := range closers {
		err = errors.Join(err, c.Close())
	}
	return name, out.Bytes(), err
}
