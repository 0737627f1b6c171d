// Command release builds eddyq's archives from the checkout that it is run in:
//
//	go run ./internal/release [-version v1.2.3] [-targets linux/amd64,…] [-out dist]
//
// One commit, one version and one release of Go give the same bytes on any machine.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// A release is what its archives have in common.
type release struct {
	root              string // of the checkout
	version, revision string
	time              time.Time // of the commit, and so of every file
}

func main() {
	version := flag.String("version", "", "the version (default: the commit's tag, or else the commit)")
	targets := flag.String("targets", strings.Join(allTargets, ","), "the systems to build for")
	out := flag.String("out", "dist", "the folder for the archives and SHA256SUMS")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := publish(*version, strings.Split(*targets, ","), *out); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func publish(version string, targets []string, out string) error {
	for _, target := range targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("-targets: %q is not one of %s", target, strings.Join(allTargets, ", "))
		}
	}
	r, err := describe(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, target := range targets {
		goos, goarch, _ := strings.Cut(target, "/")
		files, err := r.contents(goos, goarch)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		name, archive, err := pack(fmt.Sprintf("eddyq-%s-%s-%s", r.version, goos, goarch), goos, files, r.time)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// describe asks git about the checkout. As the go command does, it marks the version of one that has changes.
func describe(version string) (*release, error) {
	root, err := output("", nil, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	tag, errTag := output(root, nil, "git", "describe", "--tags", "--always", "--abbrev=12")
	changes, errChanges := output(root, nil, "git", "status", "--porcelain")
	commit, errCommit := output(root, nil, "git", "show", "--no-patch", "--no-show-signature", "--format=%H %ct")
	revision, seconds, _ := strings.Cut(commit, " ")
	unix, err := strconv.ParseInt(seconds, 10, 64)
	if err := cmp.Or(errTag, errChanges, errCommit, err); err != nil {
		return nil, err
	}
	if version = cmp.Or(version, tag); changes != "" {
		version += "+dirty"
	}
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(version) {
		return nil, fmt.Errorf("the version %q cannot be part of a file's name: give one such as -version v1.2.3", version)
	}
	return &release{root: root, version: version, revision: revision, time: time.Unix(unix, 0).UTC()}, nil
}

// output runs a program, with more variables in its environment, and returns what it printed.
func output(dir string, env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w\n%s", program, args[0], err, bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSpace(string(out)), err
}
