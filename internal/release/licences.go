package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)(^|[._-])(licen[cs]e|copying|notice|patents)([_-][\w.-]*|\.txt|\.md)?$`)

// A linked package is one that the program imports, as `go list` describes it.
type linked struct {
	Dir        string
	EmbedFiles []string
	Module     *struct { // nil in the standard library
		Path, Version, Dir string
		Main               bool
	}
}

// licences gathers the licences of all that is linked into the program or embedded in it, under licenses/.
func licences(root string, env []string) (files, error) {
	listed, err := output(root, env, "go", "list", "-buildvcs=false", "-deps", "-json=Dir,EmbedFiles,Module", "./cmd/eddyq")
	if err != nil {
		return nil, err
	}
	f := files{}
	for packages := json.NewDecoder(strings.NewReader(listed)); packages.More(); {
		var p linked
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		if err := f.addLicences(p); err != nil {
			return nil, err
		}
	}
	goroot, err := output(root, env, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	if found, err := f.addLicencesIn(goroot, "licenses/go"); found || err != nil {
		return f, err
	}
	return nil, fmt.Errorf("%s lacks Go's own licence: build with a toolchain from go.dev", goroot)
}

// addLicences looks in each folder from those of a package's files up to its module's, since code that a module has
// taken in keeps its licence beside it.
func (f files) addLicences(p linked) error {
	if p.Module == nil {
		return nil
	}
	licensed, under := p.Module.Main, path.Join("licenses", p.Module.Path+"@"+p.Module.Version)
	if p.Module.Main {
		under = "licenses/embedded"
	}
	for _, file := range append(p.EmbedFiles, "any.go") {
		inModule, err := filepath.Rel(p.Module.Dir, filepath.Join(p.Dir, file))
		if err != nil {
			return err
		}
		for dir := inModule; dir != "."; {
			if dir = filepath.Dir(dir); dir == "." && p.Module.Main {
				break // our own is at the top of the archive
			}
			found, err := f.addLicencesIn(filepath.Join(p.Module.Dir, dir), path.Join(under, filepath.ToSlash(dir)))
			if err != nil {
				return err
			}
			licensed = licensed || found
		}
	}
	if !licensed {
		return fmt.Errorf("%s has no licence file, so it cannot be shipped", p.Module.Path)
	}
	return nil
}

func (f files) addLicencesIn(dir, under string) (found bool, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && !entry.IsDir() && filepath.Ext(name) != ".go" && licenceName.MatchString(name) {
			found, err = true, f.add(path.Join(under, name), filepath.Join(dir, name))
		}
	}
	return found, err
}
