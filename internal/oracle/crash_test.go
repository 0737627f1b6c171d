package oracle

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/wal"
)

var crashCount = flag.Int("crashes", 50, "the number of scenarios that are run with crashes")

// TestCrashes gives a scenario to two services in step. One runs unbroken. The other takes checkpoints, fills its
// disk, and loses power at random steps of that. They must give the same answers and results, and after each recovery
// hold the same.
func TestCrashes(t *testing.T) {
	t.Parallel()
	met := map[string]int{}
	for _, seed := range seeds(*crashCount) {
		size := scale{rows: 24, queries: 3, churn: 4, keys: 3, window: 6, minWindow: 1, items: someItems, instances: 8, run: 5, rich: 80}
		if seed%25 == 0 {
			size.rows, size.queries, size.churn = 70, 5, 16
		}
		s := &simulation{Rand: rand.New(rand.NewPCG(seed, 5)), met: met}
		if err := s.run(randomScenario(seed, size, false)); err != nil {
			if *onlySeed != 0 {
				t.Log(strings.Join(s.story, "\n"))
			}
			t.Errorf("to repeat this: go test ./internal/oracle -run Crashes -seed %d\nafter: %.300s\n%v", seed, s.story[len(s.story)-1], err)
		}
	}
	t.Log(met)
	for _, event := range []string{
		inCommand, inCatchUp, inCheckpoint, inRecovery, keptUnanswered, lostUnanswered, fullCommands, fullCheckpoints, autoRestarts, copiedRows,
		"results", "checkpoints", "backups",
	} {
		if met[event] == 0 && *onlySeed == 0 && !testing.Short() {
			t.Errorf("the scenarios have no %s", event)
		}
	}
}

// What a simulation counts.
const (
	inCommand      = "crashes in a command"
	inCatchUp      = "crashes while a query or view works through history"
	inCheckpoint   = "crashes in a checkpoint"
	inRecovery     = "crashes in a recovery"
	keptUnanswered = "unanswered commands that were kept"
	lostUnanswered = "unanswered commands that were lost"

	fullCommands    = "commands that a full disk refused"
	fullCheckpoints = "checkpoints that a full disk refused"
	autoRestarts    = "views that auto_restart rebuilt"
	copiedRows      = "rows that were read from completed streams"
)

type simulation struct {
	*rand.Rand
	steady, shaky *node
	story         []string
	met           map[string]int
}

func (s *simulation) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf(format, args...))
}

func (s *simulation) run(sc *scenario) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	s.tell("start")
	s.steady, s.shaky = &node{settings: sc.settings, now: start}, &node{settings: sc.settings, now: start, isShaky: true}
	defer s.steady.close()
	defer s.shaky.close()
	defer func() {
		s.met[autoRestarts] += s.shaky.autoRestarts
		s.met[copiedRows] += s.steady.copiedRows
	}()
	if _, err := s.steady.open(faulty.New(0)); err != nil {
		return err
	}
	if err := s.recover(faulty.New(sc.seed), nil); err != nil {
		return err
	}
	script := newScript(sc, s.Rand)
	for _, a := range script.actions {
		if err := s.act(a); err != nil {
			return err
		}
		if a.check != nil {
			if err := a.check(s.steady); err != nil {
				return err
			}
		}
		if err := s.upset(); err != nil {
			return err
		}
	}
	s.tell("crash at the end")
	if err := s.restart(); err != nil {
		return err
	}
	return s.shaky.countsOnce(script.sent)
}

// act gives an action to both services. If the shaky one crashes first, its client does what a careful one would.
func (s *simulation) act(a action) error {
	s.tell("%s", a.text)
	for n := s.shaky; ; {
		before := n.store.Log().End()
		if n.shown = false; !a.ticks && s.IntN(40) == 0 {
			n.fs.SetRoom(s.IntN(60))
			n.wasFull = true
		}
		got := a.do(n)
		if n.fs.SetRoom(-1); strings.Contains(got, machine.ErrNotLogged.Error()) {
			if err := s.afterFullDisk(a); err != nil {
				return err
			}
			continue
		}
		if !n.fs.Crashed() {
			want, wanted := a.do(s.steady), s.steady.news()
			s.story[len(s.story)-1] += " => " + want
			s.met["results"] += len(wanted)
			s.met[[]string{"commands", "refusals"}[rank(strings.HasPrefix(want, refused))]]++
			if got != want {
				return fmt.Errorf("the answer is %s, want %s", got, want)
			}
			return sameLines("the new results", n.news(), wanted)
		}
		s.tell("crash in that")
		if s.met[inCommand]++; s.steady.machine.Stats().Lagging > 0 {
			s.met[inCatchUp]++
		}
		after, wasShown, end := n.store.Log().End(), n.shown, before
		if err := s.recover(n.fs.Reboot(), &end); err != nil {
			return err
		}
		isKept := end == after && after > before
		if wasShown && end == before {
			return errors.New("readers saw results of a command that was lost")
		}
		if a.source != "" && isKept != (n.machine.Recall(a.source, a.key) != nil) {
			return fmt.Errorf("the rows were kept: %t, but their idempotency key says otherwise", isKept)
		}
		if isKept {
			s.met[keptUnanswered]++
			a.do(s.steady)
			return s.compareAll()
		}
		s.met[lostUnanswered]++
		if err := s.compareAll(); err != nil {
			return err
		}
	}
}

// afterFullDisk checks that nothing has come of a command that was refused, nor does after a crash.
func (s *simulation) afterFullDisk(a action) error {
	s.tell("the disk was full")
	if s.met[fullCommands]++; s.shaky.fs.Crashed() || a.stamps || s.IntN(3) == 0 {
		s.tell("crash after that")
		return s.restart()
	}
	return sameLines("the contents after a refusal", s.shaky.everything(), s.steady.everything())
}

// checkpointWhenFull ends with a crash, as the database would only try again after a wait.
func (s *simulation) checkpointWhenFull() error {
	s.tell("checkpoint on a full disk, and crash")
	fs := s.shaky.fs
	if fs.SetRoom(s.IntN(3000)); s.shaky.checkpoint() != nil {
		s.met[fullCheckpoints]++
	}
	left := fs.Reboot()
	fs.SetRoom(-1)
	if err := s.recover(left, nil); err != nil {
		return err
	}
	return s.compareAll()
}

// upset does, between two actions, what only the shaky service goes through.
func (s *simulation) upset() error {
	n := s.shaky
	if s.IntN(16) == 0 {
		if s.IntN(4) == 0 {
			n.fs.CrashBefore(1 + s.IntN(25))
		}
		s.tell("checkpoint")
		taken := n.machine.StorageStats().Checkpoints
		if err := n.checkpoint(); n.isStillWaiting(err) {
			return s.restart()
		} else if err != nil {
			return err
		}
		if s.met["checkpoints"] += int(n.machine.StorageStats().Checkpoints - taken); n.fs.Crashed() {
			s.tell("crash in that")
			s.met[inCheckpoint]++
			return s.restart()
		}
	}
	if s.IntN(150) == 0 {
		return s.checkpointWhenFull()
	}
	if s.IntN(300) == 0 {
		s.tell("restore a backup")
		s.met["backups"]++
		restored, err := n.backUp(faulty.New(s.Uint64()))
		if n.isStillWaiting(err) {
			return s.restart()
		} else if err == nil {
			err = s.recover(restored, nil)
		}
		if err != nil {
			return err
		}
		return s.compareAll()
	}
	return nil
}

func (s *simulation) restart() error {
	if err := s.recover(s.shaky.fs.Reboot(), nil); err != nil {
		return err
	}
	return s.compareAll()
}

// recover starts the shaky service on a disk, perhaps with more crashes, and arranges its next one.
// It tells where the log ended on that disk, unless found is nil.
func (s *simulation) recover(fs *faulty.FS, found *wal.Position) error {
	for ; ; fs, found = fs.Reboot(), nil {
		if s.IntN(4) == 0 {
			fs.CrashBefore(1 + s.IntN(30))
		}
		end, err := s.shaky.open(fs)
		if err != nil {
			return err
		}
		if found != nil {
			*found = end
		}
		if fs.CrashBefore(0); !fs.Crashed() {
			fs.CrashBefore(1 + s.IntN(160))
			return nil
		}
		s.tell("crash in the recovery")
		s.met[inRecovery]++
	}
}

// compareAll follows a recovery. That ended with a tick, so the steady service gets one too.
func (s *simulation) compareAll() error {
	s.steady.now = s.shaky.now
	s.steady.machine.Tick()
	s.steady.news()
	s.shaky.news()
	return sameLines("the contents after recovery", s.shaky.everything(), s.steady.everything())
}

func sameLines(what string, got, want []string) error {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same == len(got) && same == len(want) {
		return nil
	}
	next := func(lines []string) string { return strings.Join(lines[same:min(same+4, len(lines))], "\n\t") }
	return fmt.Errorf("%s have %d lines, want %d. After %d that agree, got:\n\t%s\nwant:\n\t%s", what, len(got), len(want), same, next(got), next(want))
}
