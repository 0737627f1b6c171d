package control

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	maxChunk = 256 << 10
	// slowest is the rate, in bytes a second, that the first try at storing an object allows for.
	slowest = 8 << 20
)

// errNotStored passes, as any replica may answer for an object, and that one may be behind.
var errNotStored = errors.New("the object store lacks it")

func (c *Client) objectStream(ctx context.Context) (jetstream.Stream, error) {
	return c.cluster.JS.Stream(ctx, "OBJ_"+c.cluster.StreamName("objects"))
}

func (c *Client) objectSubject(tail string) string {
	return "$O." + c.cluster.StreamName("objects") + "." + tail
}

// putObject reads back what it has stored. During an election Put may send chunks again out of order, and still succeed.
func (c *Client) putObject(ctx context.Context, name string, body []byte) error {
	meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(maxChunk, c.cluster.Conn.MaxPayload()/2))}}
	return persist(ctx, time.Duration(1+len(body)/slowest)*time.Second, func(ctx context.Context) error {
		_, err := c.cluster.Objects.Put(ctx, meta, bytes.NewReader(body))
		if err == nil {
			var stored []byte
			if stored, err = c.fetchObject(ctx, name); err == nil && !bytes.Equal(stored, body) {
				err = errNotStored
			}
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	})
}

// fetchObject reads an object chunk by chunk. The store's own Get makes a consumer, which JetStream may put on a server
// that has just died.
func (c *Client) fetchObject(ctx context.Context, name string) (body []byte, err error) {
	read := func(exchange func(context.Context) error) error {
		return persist(ctx, 0, func(ctx context.Context) error {
			err := exchange(ctx)
			if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
				return fmt.Errorf("the object %s: %w", name, errNotStored)
			}
			return err
		})
	}
	var info *jetstream.ObjectInfo
	var stream jetstream.Stream
	err = read(func(ctx context.Context) (err error) {
		if info, err = c.cluster.Objects.GetInfo(ctx, name); err == nil {
			stream, err = c.objectStream(ctx)
		}
		return err
	})
	for next := uint64(1); err == nil && uint64(len(body)) < info.Size; {
		err = read(func(ctx context.Context) error {
			chunk, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(c.objectSubject("C."+info.NUID)))
			if err == nil {
				body, next = append(body, chunk.Data...), chunk.Sequence+1
			}
			return err
		})
	}
	return body, err
}

// erase deletes an object, and then the marker that would stay in its place for good.
func (c *Client) erase(ctx context.Context, name string) error {
	if err := c.cluster.Objects.Delete(ctx, name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	stream, err := c.objectStream(ctx)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(c.objectSubject("M."+base64.URLEncoding.EncodeToString([]byte(name)))))
}
