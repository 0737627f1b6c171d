// Package buildinfo tells which eddyq is running, for `eddyq --version` and eddyq_build_info alike.
package buildinfo

import (
	"cmp"
	"runtime/debug"
)

// A release sets these with the linker's -X. Any other build has only what the go command stamped on it.
var version, revision string

// Version returns a release's version. For a build in a checkout it is the tag, or one that names the commit.
func Version() string { return cmp.Or(version, stamped().Main.Version, "(devel)") }

// Revision returns the commit, or "unknown" if the build did not record it.
func Revision() string {
	for _, setting := range stamped().Settings {
		if setting.Key == "vcs.revision" {
			return cmp.Or(revision, setting.Value)
		}
	}
	return cmp.Or(revision, "unknown")
}

func stamped() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, new(debug.BuildInfo))
}
