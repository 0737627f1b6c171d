package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// list opens an archive, and returns a line for each file.
func list(t *testing.T, name string, archive []byte) (lines string) {
	add := func(path string, info fs.FileInfo, r io.Reader) {
		content, err := io.ReadAll(r)
		check(t, err)
		lines += fmt.Sprintln(info.Mode(), info.ModTime().UTC().Format(time.DateTime), path, string(content))
	}
	if strings.HasSuffix(name, ".zip") {
		r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
		check(t, err)
		for _, file := range r.File {
			content, err := file.Open()
			check(t, err)
			add(file.Name, file.FileInfo(), content)
		}
		return lines
	}
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	check(t, err)
	for r := tar.NewReader(plain); ; {
		header, err := r.Next()
		if err == io.EOF {
			return lines
		}
		check(t, err)
		add(header.Name, header.FileInfo(), r)
	}
}

func TestEachSystemGetsItsKindOfArchive(t *testing.T) {
	for _, c := range []struct{ goos, name, program string }{{"darwin", "e.tar.gz", "eddyq"}, {"windows", "e.zip", "eddyq.exe"}} {
		f, at := files{c.program: []byte("code"), "docs/a.md": []byte("a"), "LICENSE": []byte("terms")}, time.Unix(1772600766, 0).UTC()
		name, archive, err := pack("e", c.goos, f, at)
		check(t, err)
		want := "-rw-r--r-- 2026-03-04 05:06:06 e/LICENSE terms\n" +
			"-rw-r--r-- 2026-03-04 05:06:06 e/docs/a.md a\n" +
			"-rwxr-xr-x 2026-03-04 05:06:06 e/" + c.program + " code\n"
		if got := list(t, name, archive); name != c.name || got != want {
			t.Errorf("%s holds\n%sand %s should hold\n%s", name, got, c.name, want)
		}
		if _, again, _ := pack("e", c.goos, f, at); !bytes.Equal(archive, again) {
			t.Errorf("%s came out differently the second time", name)
		}
	}
}

func TestLicencesAreFoundBesideWhatIsLinkedOrEmbedded(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{
		"lib/LICENSE.md": {}, "lib/NOTICE": {}, "lib/used/LICENSE-MIT": {}, "lib/used/license_test.go": {}, "lib/unused/LICENSE": {},
		"ours/LICENSE": {}, "ours/web/static/chart.LICENSE": {}, "bare/README": {},
	}))
	f := files{}
	add := func(description string) error {
		var p linked
		check(t, json.Unmarshal([]byte(description), &p))
		p.Dir, p.Module.Dir = dir+p.Dir, dir+p.Module.Dir
		return f.addLicences(p)
	}
	check(t, add(`{"Dir": "/lib/used", "Module": {"Path": "lib", "Version": "v1", "Dir": "/lib"}}`))
	check(t, add(`{"Dir": "/ours/web", "EmbedFiles": ["static/chart.js"], "Module": {"Main": true, "Dir": "/ours"}}`))
	want := []string{
		"licenses/embedded/web/static/chart.LICENSE", "licenses/lib@v1/LICENSE.md", "licenses/lib@v1/NOTICE", "licenses/lib@v1/used/LICENSE-MIT",
	}
	if got := slices.Sorted(maps.Keys(f)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := add(`{"Dir": "/bare", "Module": {"Path": "bare", "Dir": "/bare"}}`); err == nil || !strings.Contains(err.Error(), "bare has no licence") {
		t.Errorf("a module with no licence gave %v", err)
	}
}

func TestAnUnknownTargetIsRefusedBeforeAnyBuild(t *testing.T) {
	if err := publish("", []string{"linux/amd64", "macos/arm64"}, t.TempDir()); err == nil || !strings.Contains(err.Error(), "darwin/arm64") {
		t.Errorf("got %v", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
