package catalog

import (
	"errors"
	"fmt"
)

// The causes of a [Refusal].
var (
	ErrInUse    = errors.New("remove its readers first")
	ErrConflict = errors.New("it conflicts with a definition in force")
	ErrUnknown  = errors.New("there is no such definition")
)

// A Refusal is the error for a change that is well written, but does not go with the definitions in force.
type Refusal struct {
	Cause   error
	At      Position // in the text of the change, if one place is to blame
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func (r *Refusal) Unwrap() error { return r.Cause }

func refusef(cause error, at Position, format string, args ...any) error {
	return &Refusal{cause, at, fmt.Sprintf(format, args...)}
}

// refuseFromFile refuses a request that would change what the rule file defines.
func refuseFromFile(def definition, at Position) error {
	kind, defined := def.describe()
	return refusef(ErrConflict, at, "the %s %q is defined at %s: change it there, and reload", kind, def.name(), defined)
}
