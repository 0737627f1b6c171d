package vault

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

// offsetHeader tells where in its object a chunk lies, so that one which was stored twice counts once.
const offsetHeader = "Eddyq-Offset"

// An object is a file in the cluster's object store. Its name is never used again.
type object struct {
	Name   string `json:"name"`
	Size   uint64 `json:"size"`
	Digest string `json:"digest"`
}

// objects are a partition's part of the object store, named checkpoint.PARTITION.EPOCH.SERIAL.
//
// They are laid out as any NATS client expects, but not through the client's own calls. Those start a file again after
// an election, may read from a replica that is behind, and leave for ever the chunks of a node that dies as it writes.
// Here the chunks' subject ends in the object's name, so whatever a partition has left can be listed.
type objects struct {
	source
	chunks, metas string // how their subjects begin
	prefix        string // of the names
	epoch, serial uint64
	held          func() bool
	isSwept       bool // ever, by this owner
}

func newObjects(c *cluster.Cluster, partition string, epoch uint64, held func() bool) *objects {
	bucket := c.StreamName("objects")
	return &objects{
		source: source{cluster: c, name: "OBJ_" + bucket}, chunks: "$O." + bucket + ".C.", metas: "$O." + bucket + ".M.",
		prefix: "checkpoint." + partition + ".", epoch: epoch, held: held,
	}
}

func (s *objects) meta(name string) string {
	return s.metas + base64.URLEncoding.EncodeToString([]byte(name))
}

// put stores a new object. One goroutine at a time calls it.
func (s *objects) put(ctx context.Context, contents io.Reader) (object, error) {
	s.serial++
	o := object{Name: fmt.Sprintf("%s%d.%d", s.prefix, s.epoch, s.serial)}
	buffer, sum, chunks := make([]byte, chunkSize(s.cluster)), sha256.New(), uint32(0)
	for ; ; chunks++ {
		n, err := io.ReadFull(contents, buffer)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return o, err
		}
		offset := strconv.FormatUint(o.Size, 10)
		header := nats.Header{offsetHeader: {offset}, jetstream.MsgIDHeader: {o.Name + "@" + offset}}
		if err := s.send(ctx, &nats.Msg{Subject: s.chunks + o.Name, Header: header, Data: buffer[:n]}); err != nil {
			return o, err
		}
		sum.Write(buffer[:n])
		o.Size += uint64(n)
	}
	o.Digest = jetstream.GetObjectDigestValue(sum)
	info, _ := json.Marshal(jetstream.ObjectInfo{ // it holds nothing that can fail
		ObjectMeta: jetstream.ObjectMeta{Name: o.Name}, Bucket: s.cluster.StreamName("objects"), NUID: o.Name, Size: o.Size, Chunks: chunks, Digest: o.Digest,
	})
	if o.Size == 0 { // with no chunk, sweep would never find it
		return o, nil
	}
	return o, s.send(ctx, &nats.Msg{Subject: s.meta(o.Name), Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}, Data: info})
}

func (s *objects) send(ctx context.Context, m *nats.Msg) error {
	return refused(cluster.Retry(ctx, func(ctx context.Context) error {
		if !s.held() {
			return errNotHeld
		}
		_, err := publish(ctx, s.cluster, m)
		return err
	}))
}

// get copies an object to a writer, which may alter what it is given.
func (s *objects) get(ctx context.Context, o object, to io.Writer) error {
	if o.Size == 0 {
		return nil
	}
	sum, size := sha256.New(), uint64(0)
	err := source{s.cluster, s.name, s.chunks + o.Name}.scan(ctx, 1, func(m message) error {
		if offset, err := strconv.ParseUint(m.header.Get(offsetHeader), 10, 64); err != nil || offset < size {
			return err
		} else if offset > size {
			return errSkipped
		}
		sum.Write(m.data)
		size += uint64(len(m.data))
		if _, err := to.Write(m.data); err != nil || size < o.Size {
			return err
		}
		return errEnough
	})
	if err == nil && jetstream.GetObjectDigestValue(sum) != o.Digest {
		err = errors.New("it fails its checksum: restore JetStream's storage from a backup")
	}
	if err != nil {
		return fmt.Errorf("cannot copy the object %s of %s: %w", o.Name, s.cluster.StreamName("objects"), err)
	}
	return nil
}

// sweep deletes the objects, whole or not, that are neither needed nor a later owner's.
func (s *objects) sweep(ctx context.Context, needed map[string]bool) error {
	names, err := s.list(ctx)
	if err != nil {
		return err
	}
	for name := range names {
		var epoch uint64
		if _, err := fmt.Sscanf(name, s.prefix+"%d.", &epoch); err != nil || epoch > s.epoch || needed[name] {
			continue
		}
		for _, subject := range []string{s.meta(name), s.chunks + name} {
			if err := s.purge(ctx, jetstream.StreamPurgeRequest{Subject: subject}); err != nil {
				return err
			}
		}
	}
	s.isSwept = true
	return nil
}

// list returns the names of the partition's objects, and perhaps of others. An old owner may have described one
// whose chunks were already swept. To find those takes a list of the whole store's, so an owner does it only once.
func (s *objects) list(ctx context.Context) (map[string]bool, error) {
	names := map[string]bool{}
	return names, cluster.Retry(ctx, func(ctx context.Context) error {
		state, err := s.state(ctx, jetstream.WithSubjectFilter(s.chunks+s.prefix+">"))
		for subject := range state.Subjects {
			names[strings.TrimPrefix(subject, s.chunks)] = true
		}
		if err != nil || s.isSwept {
			return err
		}
		state, err = s.state(ctx, jetstream.WithSubjectFilter(s.metas+">"))
		for subject := range state.Subjects {
			if name, err := base64.URLEncoding.DecodeString(strings.TrimPrefix(subject, s.metas)); err == nil {
				names[string(name)] = true
			}
		}
		return err
	})
}
