package gateway

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
)

// A cursor is a reader's place in every partition. Its text is the URL-safe base64 of
//
//	version  scope  one uvarint for each partition  CRC-32C of all that
//
// The version makes the text begin with a letter, so it is never taken for a number.
type cursor struct {
	scope  scope
	places []uint64
	packed []byte // reused from one text to the next
}

const cursorVersion = 1

// A scope is what a cursor's places count.
type scope byte

const (
	oneQuery scope = iota
	manyQueries
	oneSelect
)

var scopeNames = [...]string{
	oneQuery:    "one query's or view's results",
	manyQueries: "GET /v1/results",
	oneSelect:   "a SELECT with no name",
}

var (
	cursorEncoding = base64.RawURLEncoding.Strict()
	castagnoli     = crc32.MakeTable(crc32.Castagnoli)
)

func (c *cursor) appendTo(dst []byte) []byte {
	packed := append(c.packed[:0], cursorVersion, byte(c.scope))
	for _, place := range c.places {
		packed = binary.AppendUvarint(packed, place)
	}
	c.packed = binary.BigEndian.AppendUint32(packed, crc32.Checksum(packed, castagnoli))
	return cursorEncoding.AppendEncode(dst, c.packed)
}

func (c *cursor) String() string { return string(c.appendTo(nil)) }

var errDamaged = errors.New("it is not a cursor, or a part of it is lost or changed")

// parsePlaces returns the place in each partition that a value of after stands for.
func parsePlaces(text string, want scope, partitions int) (places []uint64, err error) {
	if number, err := strconv.ParseUint(text, 10, 64); err == nil && number == 0 {
		return make([]uint64, partitions), nil
	} else if err == nil {
		return nil, errors.New("in a cluster each partition has its own seq")
	}
	packed, err := cursorEncoding.DecodeString(text)
	end := len(packed) - crc32.Size
	switch {
	case err != nil || end < 2 || crc32.Checksum(packed[:end], castagnoli) != binary.BigEndian.Uint32(packed[end:]):
		return nil, errDamaged
	case packed[0] != cursorVersion || int(packed[1]) >= len(scopeNames):
		return nil, errors.New("it is a cursor of another version of eddyq")
	case scope(packed[1]) != want:
		return nil, fmt.Errorf("it is a cursor for %s, and not for %s", scopeNames[packed[1]], scopeNames[want])
	}
	for rest := packed[2:end]; len(rest) > 0; {
		place, size := binary.Uvarint(rest)
		if size <= 0 {
			return nil, errDamaged
		}
		places, rest = append(places, place), rest[size:]
	}
	if len(places) != partitions {
		return nil, fmt.Errorf("it is a cursor of a cluster with %d partitions, and this one has %d", len(places), partitions)
	}
	return places, nil
}
