package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/cluster"
)

// Frames go to the subject node.ID.in, with their own address as the subject for a reply.
//
// A message to such an address is a refusal: the link is over, and neither that frame nor a later one will be taken.
// NATS itself sends one, which is empty, if nobody listens. A node's has a reason in words.
//
// Whatever the format, a node's message begins with it, in two bytes, and a refusal is as above.
const inlet = "in"

// An address names one frame: node.SENDER.LINK.NUMBER.
type address struct {
	node         string
	link, number uint64
}

func (a address) subject(prefix string) string {
	return prefix + a.node + "." + strconv.FormatUint(a.link, 36) + "." + strconv.FormatUint(a.number, 36)
}

func parseAddress(prefix, subject string) (a address, ok bool) {
	rest, ok := strings.CutPrefix(subject, prefix)
	a.node, rest, _ = strings.Cut(rest, ".")
	link, number, _ := strings.Cut(rest, ".")
	var badLink, badNumber error
	a.link, badLink = strconv.ParseUint(link, 36, 64)
	a.number, badNumber = strconv.ParseUint(number, 36, 64)
	return a, ok && badLink == nil && badNumber == nil
}

type kind byte

const (
	requestPiece kind = iota
	requestEnd        // with the last piece
	answerPiece
	answerEnd    // with the last piece
	answerBroken // in place of answerEnd
	credit       // the caller has read grantSize more bytes of an answer
	cancel       // the caller has left
	ping
	pong // also sent only to tell what has been taken
)

func (k kind) isRequest() bool { return k <= requestEnd }

// isMetered reports whether such a frame counts against its link's window. The others must never wait.
func (k kind) isMetered() bool { return k <= answerBroken }

type frame struct {
	kind  kind
	call  uint64
	taken uint64 // the cost of all the frames that the sender has taken from this link
	piece []byte
	more  []byte // is sent as part of piece, which saves joining a head and a body
}

const (
	formatSize = 2
	headerSize = formatSize + 1 + 8 + 8
)

var order = binary.BigEndian

// cost is about what NATS holds for the frame, with its subjects.
func (f frame) cost() uint64 {
	if !f.kind.isMetered() {
		return 0
	}
	return uint64(len(f.piece)+len(f.more)) + 256
}

func (f frame) encode() []byte {
	data := order.AppendUint16(make([]byte, 0, headerSize+len(f.piece)+len(f.more)), cluster.Format)
	data = order.AppendUint64(order.AppendUint64(append(data, byte(f.kind)), f.call), f.taken)
	return append(append(data, f.piece...), f.more...)
}

func decodeFrame(data []byte) (f frame, ok bool) {
	if len(data) < headerSize || order.Uint16(data) != cluster.Format {
		return f, false
	}
	data = data[formatSize:]
	f = frame{kind: kind(data[0]), call: order.Uint64(data[1:]), taken: order.Uint64(data[9:]), piece: data[17:]}
	return f, f.kind <= pong
}

// A head is its size, and then strings with theirs: a request's method and target or an answer's status, and each
// header's name and value. It is among its call's bytes, so it may be larger than a frame.
const (
	sizeSize = 4
	maxHead  = 64 << 20
)

var errHead = errors.New("the head of the message is malformed or too large")

func encodeHead(header http.Header, first ...string) []byte {
	head := make([]byte, sizeSize, 256)
	add := func(s string) { head = append(binary.AppendUvarint(head, uint64(len(s))), s...) }
	for _, s := range first {
		add(s)
	}
	for name, values := range header {
		for _, value := range values {
			add(name)
			add(value)
		}
	}
	order.PutUint32(head, uint32(len(head)-sizeSize))
	return head
}

func readHead(r io.Reader, first ...*string) (http.Header, error) {
	var size [sizeSize]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return nil, err
	} else if order.Uint32(size[:]) > maxHead {
		return nil, errHead
	}
	head := make([]byte, order.Uint32(size[:]))
	_, err := io.ReadFull(r, head)
	next := func() (s string) {
		n, width := binary.Uvarint(head)
		if width <= 0 || n > uint64(len(head)-width) {
			head, err = nil, errHead
			return ""
		}
		s, head = string(head[width:][:n]), head[width:][n:]
		return s
	}
	if err != nil {
		return nil, err
	}
	for _, s := range first {
		*s = next()
	}
	header := http.Header{}
	for len(head) > 0 {
		header.Add(next(), next())
	}
	return header, err
}
