package machine

import (
	"encoding/binary"
	"fmt"

	"github.com/eddyq/eddyq/internal/snap"
)

// A kind tells which command a record holds. The numbers are stored, so none ever changes or is used again.
type kind uint8

const (
	kindTick            kind = 1
	kindRows            kind = 2
	kindAdvance         kind = 3
	kindReject          kind = 4
	kindEdit            kind = 5
	kindRemoveQuery     kind = 6
	kindPostInstances   kind = 7
	kindDeleteInstance  kind = 8
	kindBindInstances   kind = 9
	kindRemoveInstances kind = 10
	kindStartSelect     kind = 11
	kindEndSelect       kind = 12
	kindShed            kind = 13
	kindSettle          kind = 14

	kindStep   kind = 20
	kindReview kind = 21

	kindOrder kind = 30 // only in a cluster; it holds a record of another kind
	kindVoid  kind = 31 // only within that
)

// replayerOf returns what applies a record of a kind again, or nil.
func replayerOf(k kind) func(*Machine, *snap.Coder) error {
	switch k {
	case kindTick:
		return replay[done, pulse]
	case kindRows:
		return replay[outcome, offer]
	case kindAdvance:
		return replay[outcome, advance]
	case kindReject:
		return replay[done, reject]
	case kindEdit:
		return replay[error, edit]
	case kindRemoveQuery:
		return replay[error, removeQuery]
	case kindPostInstances:
		return replay[tallied, postInstances]
	case kindDeleteInstance:
		return replay[tallied, deleteInstance]
	case kindBindInstances:
		return replay[error, bindInstances]
	case kindRemoveInstances:
		return replay[int, removeInstances]
	case kindStartSelect:
		return replay[error, startSelect]
	case kindStep:
		return replay[bool, step]
	case kindReview:
		return replay[done, review]
	case kindEndSelect:
		return replay[done, endSelect]
	case kindShed:
		return replay[done, shed]
	case kindSettle:
		return replay[done, settle]
	case kindOrder:
		return replay[done, obey]
	}
	return nil
}

// A record is a pointer to a command that can be logged. To make a command one, give it these methods,
// a kind, and a line in [replayerOf].
type record interface {
	kind() kind
	// transfer writes or reads all that the command depends on, besides the machine. The machine is not locked.
	transfer(*snap.Coder)
}

// A resolver is a record with more in it than is logged, such as a plan. When it is replayed, resolve works that
// out again just before it is applied. An error ends the recovery, so it is not for a command that was refused.
type resolver interface {
	resolve(*Machine) error
}

// replay reads a command and applies it. Its outcome was given to its caller the first time.
func replay[R any, C command[R]](m *Machine, from *snap.Coder) error {
	var c C
	if any(&c).(record).transfer(from); from.Err() != nil {
		return from.Err()
	}
	if r, ok := any(&c).(resolver); ok {
		if err := r.resolve(m); err != nil {
			return err
		}
	}
	c.apply(m)
	return nil
}

// A record begins with its kind and its tick. The tick has a fixed size, as it is filled in last.
const headSize = 1 + 8

func encode(buffer []byte, r record) []byte {
	c := snap.NewWriter(append(append(buffer[:0], byte(r.kind())), make([]byte, headSize-1)...))
	r.transfer(c)
	return c.Data()
}

func setTick(data []byte, now int64) { binary.LittleEndian.PutUint64(data[1:], uint64(now)) }

func decode(data []byte) (k kind, now int64, body *snap.Coder, err error) {
	if len(data) < headSize {
		return 0, 0, nil, snap.ErrMalformed
	}
	if k = kind(data[0]); k == 0 {
		return 0, 0, nil, fmt.Errorf("%w: a record has no kind", snap.ErrMalformed)
	}
	return k, int64(binary.LittleEndian.Uint64(data[1:])), snap.NewReader(data[headSize:]), nil
}

func transferStrings(c *snap.Coder, list *[]string) { snap.List(c, list, c.String) }
