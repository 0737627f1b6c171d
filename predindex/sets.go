package predindex

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
)

// sets are the patterns of IN lists. A pattern is its members in order, each after its length.
type sets struct {
	typ     column.Type
	negated bool
	holders map[string][]int32 // for each member, the sets that have it, in order
}

func (s *sets) encode(pattern []byte, t *term, constants []column.Vector, i int) ([]byte, bool) {
	members := make([][]byte, 0, len(constants))
	for c := range constants {
		if constants[c].IsNull(i) {
			if t.kind == notInSet {
				return pattern, false
			}
		} else if member, possible := s.member(&constants[c], i); possible {
			members = append(members, member)
		}
	}
	slices.SortFunc(members, bytes.Compare)
	for _, member := range slices.CompactFunc(members, bytes.Equal) {
		pattern = append(binary.AppendUvarint(pattern, uint64(len(member))), member...)
	}
	return pattern, len(members) > 0 || t.kind == notInSet
}

// member returns a constant as the subject's type has it, if some value of that type equals it.
func (s *sets) member(constant *column.Vector, i int) ([]byte, bool) {
	if s.typ.HasBytes() {
		return constant.Text(i), true
	}
	word := constant.Words[i]
	if constant.Type != s.typ {
		p := locate(s.typ, constant, i)
		if !p.exact {
			return nil, false
		}
		if word = uint64(p.floor); s.typ == column.Double {
			word = math.Float64bits(float64(constant.Int(i)))
		}
	}
	return binary.LittleEndian.AppendUint64(nil, word), true
}

func eachMember(pattern []byte, visit func(member string)) {
	for len(pattern) > 0 {
		length, size := binary.Uvarint(pattern)
		pattern = pattern[size:]
		visit(string(pattern[:length]))
		pattern = pattern[length:]
	}
}

func (s *sets) add(id int32, pattern []byte) {
	eachMember(pattern, func(member string) {
		at, _ := slices.BinarySearch(s.holders[member], id)
		s.holders[member] = slices.Insert(s.holders[member], at, id)
	})
}

func (s *sets) remove(id int32, pattern []byte) {
	eachMember(pattern, func(member string) {
		at, _ := slices.BinarySearch(s.holders[member], id)
		if s.holders[member] = slices.Delete(s.holders[member], at, at+1); len(s.holders[member]) == 0 {
			delete(s.holders, member)
		}
	})
}

func (s *sets) holding(values *column.Vector, i int) []int32 {
	if s.typ.HasBytes() {
		return s.holders[string(values.Text(i))]
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], values.Words[i])
	return s.holders[string(word[:])]
}

func (s *sets) finder([]uint64, func(int32) []byte) finder { return s }

func (s *sets) match(ids []int32, values *column.Vector, i int, _ *worker) ([]int32, eddy.Work) {
	return append(ids, s.holding(values, i)...), eddy.Work{Cost: 2 * lookupCost}
}

func (s *sets) test(id int32, _ []byte, values *column.Vector, i int, _ *worker) (bool, float64) {
	_, found := slices.BinarySearch(s.holding(values, i), id)
	return !values.IsNull(i) && found != s.negated, lookupCost
}
