package vault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/wal"
)

const pointerName = "checkpoint.0"

// bulk returns rows that each get a mark of their own.
func bulk(letters string) (rows []string) {
	for letter := range strings.SplitSeq(letters, "") {
		rows = append(rows, long(letter, markEvery))
	}
	return rows
}

// expectOnlyNeeded checks that the object store holds just the owner's checkpoint, as any client can read it.
func (o *owner) expectOnlyNeeded() {
	o.t.Helper()
	want := []string{o.pointer.Index.Name}
	for _, file := range o.files {
		if file.Size > 0 {
			want = append(want, file.Name)
		}
	}
	if slices.Sort(want); !slices.Equal(o.stored(), want) {
		o.t.Fatalf("the objects are %v, not %v", o.stored(), want)
	}
	listed, err := o.Objects.List(o.t.Context())
	if o.must(err); len(listed) != len(want) {
		o.t.Fatalf("%d objects are listed, not %d", len(listed), len(want))
	}
	_, err = o.Objects.GetBytes(o.t.Context(), o.files["checkpoint"].Name)
	o.must(err)
}

func TestACheckpointSendsOnlyNewFilesAndLeavesNoOthers(t *testing.T) {
	s := newSite(t)
	first := s.open()
	first.send("a")
	s.must(first.machine.Checkpoint())
	next := s.open()
	next.send("b")
	s.must(next.machine.Checkpoint())
	next.expectOnlyNeeded()
	kept := 0
	for name, before := range first.files {
		if now, isThere := next.files[name]; isThere && (now == before) != store.NeverChanges(name) {
			t.Errorf("%s was %s, and is %s", name, before.Name, now.Name)
		} else if now == before {
			kept++
		}
	}
	if kept == 0 {
		t.Error("the checkpoints have no file in common")
	}
	last := s.open()
	if last.expect("echo", "a", "b"); last.machine.StorageStats().Replayed != 0 {
		t.Error("records from before the checkpoint were applied again")
	}
}

func TestTheLogIsKeptForAsLongAsItsHistory(t *testing.T) {
	s := newSite(t)
	o := s.open()
	o.send(bulk("abc")...)
	o.pass(45 * time.Minute)
	o.send(bulk("de")...)
	s.must(o.machine.Checkpoint())
	o.send("f")

	o = s.open()
	<-o.past.done
	o.pass(30 * time.Minute)
	s.must(o.machine.Checkpoint())
	if size := s.log().CachedInfo().State.Bytes; size > 4*markEvery || o.machine.StorageStats().LogSize > 3*markEvery {
		t.Errorf("the stream has %d bytes and the log %d, for two rows of %d", size, o.machine.StorageStats().LogSize, markEvery)
	}
	o = s.open()
	s.must(o.startFromHistory())
	o.expect("again", append(bulk("de"), "f")...)

	o = s.open() // which reads the history to apply the log
	o.expect("again", append(bulk("de"), "f")...)
	o.pass(2 * time.Hour)
	s.must(o.machine.Checkpoint())
	if messages := s.log().CachedInfo().State.Msgs; messages != 2 { // the last group, and the fence after it
		t.Errorf("the stream has %d messages, with no history", messages)
	}
	s.open().expect("echo", append(bulk("abcde"), "f")...)
}

func TestHistoryThatIsGoneFailsOnlyItsReaders(t *testing.T) {
	s := newSite(t)
	o := s.open()
	o.send("a", "b")
	s.must(o.machine.Checkpoint())
	s.must(s.log().Purge(t.Context(), jetstream.WithPurgeKeep(1)))
	o = s.open()
	s.must(o.startFromHistory())
	if d, _ := o.machine.Describe("again"); !strings.Contains(d.Query.Reason, "JetStream no longer has it") {
		t.Errorf("the query is %+v", d.Query)
	}
	o.send("c")
	o.expect("echo", "a", "b", "c")
}

// The next owner could read the history, so a query must not fail because this one cannot.
func TestHistoryThatCannotBeCopiedEndsTheTurn(t *testing.T) {
	s := newSite(t)
	o := s.open()
	o.send("a")
	s.must(o.machine.Checkpoint())
	o = s.open()
	<-o.past.done
	s.must(o.options.Store.FS.RemoveAll("scratch/" + pastDir))
	s.expectError(o.startFromHistory(), machine.ErrLogLost)
	<-o.Lost()
	s.expectError(o.machine.Checkpoint(), machine.ErrLogLost)
	o = s.open()
	s.must(o.machine.CatchUp(t.Context(), "again"))
	o.expect("again", "a")
}

// The partition is taken over just before each write of a checkpoint in turn, whose owner does not know.
func TestAnOldOwnerTakesNothingThatTheNextNeeds(t *testing.T) {
	s := newSite(t)
	old, fenced := s.open(), 0
	var rows []string
	for at := 1; ; at++ {
		rows = append(rows, fmt.Sprint(at))
		old.send(fmt.Sprint(at))
		old.pass(2 * time.Hour) // so it would purge
		var next *owner
		var first uint64
		writes := 0
		old.interfere(func(subject string, write func() error) error {
			if writes++; next == nil && (writes == at || at > 3 && subject == pointerName) {
				next = s.open()
				s.must(next.machine.Checkpoint())
				first = s.log().CachedInfo().State.FirstSeq
			}
			if subject == pointerName && next != nil {
				fenced++
			}
			return write()
		})
		s.expectError(old.machine.Checkpoint(), ErrFenced)
		// What it had set out to do before it knew may still arrive.
		s.must(old.objects.sweep(t.Context(), old.needed()))
		s.must(old.Vault.stream.purgeBefore(t.Context(), old.pointer.First))
		if now := s.log().CachedInfo().State.FirstSeq; now != first {
			t.Fatalf("the log was purged from %d to %d", first, now)
		}
		old = s.open()
		if old.expect("echo", rows...); at > 3 {
			break
		}
	}
	s.must(old.machine.Checkpoint())
	if old.expectOnlyNeeded(); fenced != 4 {
		t.Errorf("old owners tried to move the pointer %d times, not 4", fenced)
	}
}

func TestAnOldOwnerPurgesNothing(t *testing.T) {
	s := newSite(t)
	old := s.open()
	old.send(bulk("ab")...)
	s.must(old.machine.Checkpoint())
	s.open()
	s.expectError(sharedLog{old.Vault}.Drop(uint64(old.store.Log().End())), ErrFenced)
	next := s.open()
	s.must(next.startFromHistory())
	next.expect("again", bulk("ab")...)
}

func TestNothingIsSavedWithoutTheLease(t *testing.T) {
	s := newSite(t)
	o := s.open()
	o.expired.Store(true)
	if s.expectError(o.machine.Checkpoint(), errNotHeld); s.stored() != nil {
		t.Errorf("it stored %v", s.stored())
	}
	_, err := Open(t.Context(), Options{Cluster: s.Cluster, Held: func() bool { return false }})
	s.expectError(err, errNotHeld)
	o.expired.Store(false)
	o.send("a")
	s.must(o.machine.Checkpoint())
}

func TestACheckpointWithNoRoomLeavesTheLast(t *testing.T) {
	s := newSite(t)
	o := s.open()
	o.send("a")
	s.must(o.machine.Checkpoint())
	o.send(bulk("b")...)
	objects := s.stream("OBJ_eddyq_objects")
	s.limit(objects, int64(objects.CachedInfo().State.Bytes)+markEvery/2)
	if err := o.machine.Checkpoint(); !strings.Contains(fmt.Sprint(err), "JetStream has no room") || errors.Is(err, machine.ErrLogLost) {
		t.Fatal(err)
	}
	o.expectOnlyNeeded()
	s.open().expect("echo", "a", bulk("b")[0])
}

func TestANewerFormatIsRefusedAndFencesNobody(t *testing.T) {
	s := newSite(t)
	o := s.open()
	_, err := s.State.PutString(t.Context(), pointerName, fmt.Sprintf(`{"version": %d, "resume": "unlike today's"}`, store.Version+1))
	s.must(err)
	want := fmt.Sprintf("cannot take over partition 0: its data has format version %d, and this eddyq reads only up to %d: run a newer eddyq", store.Version+1, store.Version)
	if _, err := s.tryOpen(); fmt.Sprint(err) != want {
		t.Errorf("the error is %v", err)
	}
	o.send("a")
}

// BenchmarkTakeOver shows that retained history does not hold a take-over up.
func BenchmarkTakeOver(b *testing.B) {
	s := newSite(b)
	o, record := s.open(), make([]byte, 1<<20)
	log := sharedLog{o.Vault}
	var end uint64
	for range 256 {
		var err error
		end, err = log.Append(record)
		s.must(errors.Join(err, log.Sync()))
	}
	s.must(log.WriteCheckpoint(end, nil))
	for _, until := range []string{"served", "history"} {
		b.Run(until, func(b *testing.B) {
			for b.Loop() {
				v, err := Open(b.Context(), Options{Cluster: s.Cluster, Store: store.Options{Path: b.TempDir()}})
				if s.must(err); until == "history" {
					s.must(v.past.await(wal.Position(end - 1)))
				}
				b.StopTimer()
				s.must(v.Close())
				b.StartTimer()
			}
		})
	}
}
