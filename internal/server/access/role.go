// Package access knows who may do what: bearer tokens, read from a file, each with some roles.
//
// Only the digests of tokens are kept, and no error quotes the file, so a token cannot reach a log.
package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries"
)

// Roles are a set of rights.
type Roles uint8

// The roles. None implies another, except that Admin has them all.
const (
	Read Roles = 1 << iota
	Write
	Params
	define

	Admin = Read | Write | Params | define
)

var (
	roleNames = []string{"read", "write", "params", "admin"}
	roleSets  = []Roles{Read, Write, Params, Admin}
)

// Has reports whether r includes all of need.
func (r Roles) Has(need Roles) bool { return r&need == need }

// String returns the roles as a tokens file has them.
func (r Roles) String() string {
	if r == Admin {
		return "admin"
	}
	var names []string
	for i, role := range roleSets {
		if r.Has(role) {
			names = append(names, roleNames[i])
		}
	}
	return strings.Join(names, ",")
}

func parseRoles(text string) (Roles, error) {
	var roles Roles
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		at := slices.Index(roleNames, word)
		if at >= 0 {
			roles |= roleSets[at]
		} else if meant := queries.Suggest(word, roleNames); meant != "" {
			return 0, fmt.Errorf("unknown role: did you mean %q?", meant)
		} else {
			return 0, errors.New("the second field must be roles, with commas between them: read, write, params or admin")
		}
	}
	return roles, nil
}
