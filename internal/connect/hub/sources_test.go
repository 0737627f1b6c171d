package hub_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func reading(b broker, spread string) string {
	return fmt.Sprintf(`
streams:
  s: {columns: {k: string, n: int}, source: {%s, start: latest}, %s}
queries:
  - {name: q, sql: SELECT k FROM s}
`, b.source, spread)
}

// awaitStart returns once each partition has logged where it starts, and a broker of MQTT has its subscription.
func (all parts) awaitStart(b broker) {
	for _, p := range all {
		connecttest.Eventually(p.t, "the source to start", func() bool {
			if strings.HasPrefix(b.source, "mqtt") {
				b.publish("") // which holds no rows
				return p.hub.Sources()[0].Messages > 0
			}
			return len(p.Marks("s")) > 0
		})
	}
}

func TestEachMessageCountsOnce(t *testing.T) {
	eachBroker(t, func(t *testing.T, b broker) {
		b.publish(rowsOf("before the start"))
		all := newParts(t, reading(b, "partition_by: [k]"))
		all.awaitStart(b)
		var keys []string
		publish := func() { // messages for one partition, and one for all
			from := len(keys)
			for i := range 20 {
				keys = append(keys, fmt.Sprint("k", from+i))
			}
			for _, key := range keys[from : from+10] {
				b.publish(rowsOf(key))
			}
			b.publish(`{"n":"bad"}`)
			b.publish(rowsOf(keys[from+10:]...))
		}
		all[1].handOver(all[1].disk, publish) // before it has read a row, so only its logged start finds these
		all.expectEach(keys)
		all[0].handOver(all[0].disk, publish)
		publish()
		all.expectEach(keys)
		var bad []int
		for _, p := range all {
			bad = append(bad, len(p.Rejected("s")))
			if s := p.hub.Sources()[0]; s.Failures > 0 || s.Gaps > 0 {
				t.Errorf("partition %d: %+v", p.index, s)
			}
		}
		expect(t, "the bad rows", bad, 3, 0, 0)
	})
}

func TestUnsureOwnerDoesNotConnect(t *testing.T) {
	eachBroker(t, func(t *testing.T, b broker) {
		all := newParts(t, reading(b, "partition_by: [k]"))
		all.awaitStart(b)
		p := all[2]
		p.handOver(p.disk, func() { p.unsure.Store(true) })
		b.publish(rowsOf(p.own(0)))
		p.awaitRefusals()
		if s := p.hub.Sources()[0]; s.State != connect.Starting {
			t.Errorf("%+v", s)
		}
		p.expect()
		p.unsure.Store(false)
		p.expect(p.own(0))
	})
}

func TestSpreadOfAStream(t *testing.T) {
	t.Parallel()
	b := startKafka(t)
	all := newParts(t, reading(b, ""))
	all[:1].awaitStart(b)
	if n := len(all[1].hub.Sources()); n > 0 {
		t.Errorf("partition 1 has %d sources for a stream with no key", n)
	}
	a, z := all[0].own(0), all[2].own(0)
	b.publish(rowsOf(a, z))
	all[0].expect(a, z)

	all.load(reading(b, "partition_by: [k]"))
	all.awaitStart(b)
	b.publish(rowsOf(z, a))
	all[0].expect(a, z, a)
	all[2].expect(z)
}

func TestEveryPartitionHasTablesAndBroadcasts(t *testing.T) {
	t.Parallel()
	b := startKafka(t)
	b.publish(rowsOf("a", "b", "c", "d"))
	all := newParts(t, fmt.Sprintf(`
streams:
  s: {columns: {k: string, n: int}, partition_by: [k]}
  news: {columns: {k: string}, broadcast: true, source: {%[1]s}}
tables:
  known: {columns: {k: string}, key: [k], source: {%[1]s}}
queries:
  - {name: q, sql: "SELECT known.k FROM s [NOW], known, news [ROWS 10] WHERE news.k = known.k"}
`, b.source))
	for _, p := range all {
		connecttest.Eventually(t, "both sources", func() bool {
			p.Tick()
			return p.hub.Sources()[0].Messages+p.hub.Sources()[1].Messages == 2
		})
		p.push(p.own(0), 0)
		connecttest.Eventually(t, "the join", func() bool { return len(p.results()) >= 4 })
		expect(t, "the join", slices.Compact(slices.Sorted(slices.Values(p.results()))), "a", "b", "c", "d")
	}
}

func TestOthersRowsCostFewRecords(t *testing.T) {
	eachBroker(t, func(t *testing.T, b broker) {
		all := newParts(t, reading(b, "partition_by: [k]"))
		all.awaitStart(b)
		const messages = 10
		p := all[1]
		records, read := p.StorageStats().Records, p.hub.Sources()[0].Messages
		for i := range uint64(messages) {
			b.publish(rowsOf(all[0].own(0)))
			connecttest.Eventually(t, "the message", func() bool { return p.hub.Sources()[0].Messages > read+i })
		}
		connecttest.Eventually(t, "the mark", func() bool { return p.hub.Sources()[0].Lag == 0 && p.Marks("s")[0].Next >= messages })
		if n := p.StorageStats().Records - records; n >= messages {
			t.Errorf("%d messages for another partition cost %d records", messages, n)
		}
	})
}

func TestTopicMadeDuringAHandOver(t *testing.T) {
	t.Parallel()
	fake, b := startFake(t)
	check(t, fake.DeleteTopic("in"))
	p := newParts(t, reading(b, "partition_by: [k]"))[1]
	connecttest.Eventually(t, "the missing topic", func() bool { return p.hub.Sources()[0].Failures > 0 })
	p.handOver(p.disk, func() {
		check(t, fake.CreateTopic("in", 1, nil))
		b.publish(rowsOf(p.own(0)))
	})
	p.expect(p.own(0))
}
