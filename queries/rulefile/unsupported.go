package rulefile

import (
	"path/filepath"
	"slices"
	"strings"
)

// unsupported holds, by section, the words of the format that eddyq cannot honour. They are suggested for
// misspellings like any other, and refused rather than ignored. To support one, move it to its section's keys.
var unsupported = map[string][]string{
	"a rule file": {"windows", "views", "sinks"},
	"a stream":    {"idle", "retain", "retain_bytes", "source", "partition_by", "broadcast", "header"},
	"a table":     {"source", "partition_by", "broadcast", "header"},
	"a query":     {"to", "alert", "throttle", "once", "from"},
	"an instance": {"expires"},
}

func notSupported(what string) string { return what + " is not supported yet" }

// RefuseParam returns the message for a name that no row of parameters may have, or "".
func RefuseParam(name string) string {
	switch lower := strings.ToLower(name); {
	case slices.Contains(unsupported["an instance"], lower):
		return notSupported("the parameter " + Quote(name))
	case lower == "_op":
		return Quote(name) + " marks a row for removal, and cannot be a parameter"
	}
	return ""
}

func isStatementFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sql") }
