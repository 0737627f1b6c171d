package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

func TestSourceResumesFromItsMarks(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"2.4": kversion.V2_4_0(), "3.0": kversion.V3_0_0(), "latest": kversion.Stable()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, kfake.SeedTopics(2, "t", "u"), kfake.MaxVersions(versions))
			c.produce("t", 0, "gone", "a", "b")
			must(t, c.DeleteRecords("t", 0, 1))
			in := newInlet(t, c.settings(), "u", "t", "u").start()
			in.reaches("t/0[a b]@3+0 t/1[]@0+0 u/0[]@0+0 u/1[]@0+0")
			in.stop()
			c.produce("t", 0, "c")
			c.ShufflePartitionLeaders()
			in.start()
			c.produce("u", 1, "d")
			in.reaches("t/0[a b c]@4+0 t/1[]@0+0 u/0[]@0+0 u/1[d]@1+0")
		})
	}
}

// The feed finds its place within a message of several rows by the message's offset and epoch.
func TestAMessageHasOneEpochHoweverItIsFetched(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, "t"))
	c.produce("t", 0, "a")
	apart := newInlet(t, c.settings(), "t").start()
	apart.reaches("t/0[a]@1+0")
	c.ShufflePartitionLeaders()
	c.produce("t", 0, "b")
	apart.reaches("t/0[a b]@2+0")
	together := newInlet(t, c.settings(), "t").start()
	together.reaches("t/0[a b]@2+0")
	if !slices.Equal(apart.epochs, together.epochs) || apart.epochs[0] == apart.epochs[1] {
		t.Errorf("apart %q, together %q", apart.epochs, together.epochs)
	}
}

func TestSourceReadsEveryCompression(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, "t"))
	long := strings.Repeat("a", 500)
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		produceWith(t, c.connect(kgo.ProducerBatchCompression(codec)), "t", 0, long)
	}
	newInlet(t, c.settings(), "t").start().reaches("t/0[" + strings.Repeat(long+" ", 4) + long + "]@5+0")
}

func TestSourceReadsOnlyWhatIsCommitted(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, "t"))
	writer := c.connect(kgo.TransactionalID("w"))
	begin := func(values ...string) {
		must(t, writer.BeginTransaction())
		produceWith(t, writer, "t", 0, values...)
	}
	begin("a", "b")
	must(t, writer.EndTransaction(t.Context(), kgo.TryCommit))
	begin("aborted")
	must(t, writer.EndTransaction(t.Context(), kgo.TryAbort))
	begin("c")
	c.produce("t", 0, "d")
	in, late := newInlet(t, c.settings(), "t").start(), newInlet(t, c.settings(), "t")
	late.source.latest = true
	in.reaches("t/0[a b]@5+0")
	late.start().reaches("t/0[]@5+0")
	must(t, writer.EndTransaction(t.Context(), kgo.TryCommit))
	in.reaches("t/0[a b c d]@8+0")
	late.reaches("t/0[c d]@8+0")
}

func TestSourceStartsAtTheLatestOnlyOnce(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, "t"))
	c.produce("t", 0, "old")
	in := newInlet(t, c.settings(), "t", "u")
	in.source.latest = true
	in.start().reaches("t/0[]@1+0")
	in.stop()
	if want := "the brokers have no topic u: it will be read once it is made"; !slices.Equal(in.warnings, []string{want}) {
		t.Errorf("warned %q", in.warnings)
	}
	c.grow("t", 2)
	must(t, c.CreateTopic("u", 1, nil))
	c.produce("t", 0, "a")
	c.produce("t", 1, "b")
	c.produce("u", 0, "c")
	in.start().reaches("t/0[a]@2+0 t/1[b]@1+0 u/0[c]@1+0")
}

func TestSourceFollowsTheCluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	in := newInlet(t, c.settings(), "t", "u").start()
	in.fails("no topic t or u")
	must(t, c.CreateTopic("t", 1, nil))
	in.start().reaches("t/0[]@0+0")
	c.grow("t", 2)
	must(t, c.CreateTopic("u", 1, nil))
	c.produce("t", 1, "a")
	c.produce("u", 0, "b")
	in.reaches("t/0[]@0+0 t/1[a]@1+0 u/0[b]@1+0")
	must(t, c.MoveTopicPartition("t", 1, (c.LeaderFor("t", 1)+1)%3))
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Err: kerr.NotLeaderForPartition, Count: 2})
	c.produce("t", 1, "c")
	in.reaches("t/0[]@0+0 t/1[a c]@2+0 u/0[b]@1+0")
	c.Close()
	in.fails("cannot ")
	in.start().fails("cannot use the brokers at " + c.brokers[0])
}

func TestSourceTellsOfErrorsThatLast(t *testing.T) {
	for _, code := range []*kerr.Error{kerr.TopicAuthorizationFailed, kerr.KafkaStorageError} {
		t.Run(code.Message, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, kfake.SeedTopics(4, "t"))
			c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Partitions: []int32{2}, Err: code, Count: -1})
			newInlet(t, c.settings(), "t").start().fails("partition 2 of the topic t: " + code.Message)
		})
	}
}

func TestSourcePausesACrowdedPartition(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.NumBrokers(1), kfake.SeedTopics(2, "t"))
	c.produce("t", 0, "a", "b")
	in := newInlet(t, c.settings(), "t")
	in.crowded["kafka/t/0"] = true
	in.start()
	c.produce("t", 1, "c")
	in.reaches("t/0[]@0+2 t/1[c]@1+0")
	in.change(func() { clear(in.crowded) })
	in.reaches("t/0[a b]@2+0 t/1[c]@1+0")
}

func TestSourceReportsGaps(t *testing.T) {
	// kfake never loses the end of a log, so the marks are changed to those of a reader of the log that was lost.
	readFurther := func(in *inlet, next int64) {
		mark := in.marks["kafka/t/0"]
		mark.Next = next
		in.marks[mark.Partition] = mark
	}
	for name, test := range map[string]struct {
		harm       func(c *cluster, in *inlet)
		gap, after string
	}{
		"retention": {func(c *cluster, _ *inlet) {
			c.produce("t", 0, "c", "d", "e")
			must(c.t, c.DeleteRecords("t", 0, 4))
		}, "offsets 2 to 3 of partition 0 of the topic t were deleted before they were read", "t/0[a b e]@5+0"},
		"made again": {func(c *cluster, _ *inlet) {
			must(c.t, c.DeleteTopic("t"))
			must(c.t, c.CreateTopic("t", 1, nil))
			c.produce("t", 0, "x", "y", "z")
		}, "partition 0 of the topic t was deleted and made again, after it had been read up to offset 2", "t/0[a b x y z]@3+0"},
		"cut back": {func(_ *cluster, in *inlet) {
			readFurther(in, 7)
		}, "partition 0 of the topic t was cut back to offset 2, after it had been read up to offset 7", "t/0[a b]@2+0"},
		"cut back and written over": {func(c *cluster, in *inlet) {
			readFurther(in, 4)
			c.ShufflePartitionLeaders()
			c.produce("t", 0, "x", "y", "z")
		}, "partition 0 of the topic t was cut back to offset 2, after it had been read up to offset 4", "t/0[a b x y z]@5+0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, kfake.SeedTopics(1, "t"))
			c.produce("t", 0, "a", "b")
			in := newInlet(t, c.settings(), "t").start()
			in.reaches("t/0[a b]@2+0")
			in.stop()
			test.harm(c, in)
			in.start().fails("messages are missing: " + test.gap)
			in.skips = true
			in.start().reaches(test.after)
			in.stop()
			in.start().reaches(test.after)
			if in.stop(); !slices.Equal(in.gaps, []string{test.gap}) {
				t.Errorf("skipped %q", in.gaps)
			}
		})
	}
}

func TestSourceReportsAGapWhileItRuns(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, "t"))
	c.produce("t", 0, "a", "b")
	in := newInlet(t, c.settings(), "t")
	in.crowded["kafka/t/0"] = true
	in.start().reaches("t/0[]@0+2")
	must(t, c.DeleteRecords("t", 0, 1))
	in.change(func() { clear(in.crowded) })
	in.fails("offsets 0 to 0 of partition 0")
}
