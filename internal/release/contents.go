package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// files are the contents of an archive, by their paths in it.
type files map[string][]byte

func (f files) add(name, from string) (err error) {
	f[name], err = os.ReadFile(from)
	return err
}

func programName(goos string) string {
	if goos == "windows" {
		return "eddyq.exe"
	}
	return "eddyq"
}

// buildEnv overrides the settings with which one machine's build would differ from another's.
func buildEnv(goos, goarch string) []string {
	return []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0"}
}

func (r *release) contents(goos, goarch string) (files, error) {
	f, err := licences(r.root, buildEnv(goos, goarch))
	if err != nil {
		return nil, err
	}
	if err := r.addTexts(f); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "eddyq-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// The linker alone sets the version, so the compiled packages are those of any other build. The go command's own
	// stamp is left out, as it depends on which tags have been fetched.
	const stamp = "github.com/eddyq/eddyq/internal/buildinfo"
	program := filepath.Join(dir, programName(goos))
	link := fmt.Sprintf("-ldflags=-s -w -X %[1]s.version=%[2]s -X %[1]s.revision=%[3]s", stamp, r.version, r.revision)
	if _, err := output(r.root, buildEnv(goos, goarch), "go", "build", "-buildvcs=false", link, "-o", program, "./cmd/eddyq"); err != nil {
		return nil, err
	}
	return f, f.add(programName(goos), program)
}

// addTexts adds what comes with the program. It asks git, so that no stray file is shipped.
func (r *release) addTexts(f files) error {
	listed, err := output(r.root, nil, "git", "ls-files", "-z", "--", "LICENSE", "README.md", "docs", "deploy", "examples",
		":!*.go", ":!examples/library", ":!examples/testdata")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		if err := f.add(name, filepath.Join(r.root, name)); err != nil {
			return err
		}
	}
	return f.add("rules.schema.json", filepath.Join(r.root, "queries", "rulefile", "rules.schema.json"))
}
