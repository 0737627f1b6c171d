package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/views"
)

// restartViews lets auto_restart act. Only a service that has crashed rebuilds the views that have not failed,
// so the other is told which those were. A hand-over rebuilds none.
func (s *script) restartViews() {
	var names []string
	s.actions = append(s.actions, action{text: "auto_restart", ticks: true, do: func(n *node) string {
		var err error
		if n.isShaky || n.share.InCluster() {
			names, err = n.machine.RestartViews()
			n.autoRestarts += len(names)
			return answer(names, err)
		}
		e := catalog.Edit{Verb: catalog.Restart}
		for _, name := range names {
			e.Text = append(e.Text, catalog.AlterView(name, catalog.Rebuild)...)
		}
		if n.machine.Tick(); names != nil {
			_, err = n.machine.Edit(e)
		}
		return answer(names, err)
	}})
}

// changeColumns puts a further column first in a stream, or takes it away again.
func (s *script) changeColumns(stream int) {
	const without, with = "{columns: {", "{columns: {extra: int, "
	from, to := without, with
	if strings.Contains(s.declared[stream], with) {
		from, to = with, without
	}
	s.declared[stream] = strings.Replace(s.declared[stream], from, to, 1)
	s.reload(s.declared[stream])
}

// completeView makes a query a view with live: false, and gives that two readers, until the next call.
// If it is a stream, the copy must have just what it has stored.
func (s *script) completeView(q *query) {
	s.statement("DROP VIEW IF EXISTS tally; DROP VIEW IF EXISTS copy; DROP VIEW IF EXISTS past")
	entry := fmt.Sprintf("{sql: %q, live: false%s}", q, pick(s.generator, "", ", retain: 2s"))
	s.edit("put view past "+entry, catalog.Edit{Verb: catalog.Put, Kind: "view", Name: "past", Text: []byte(entry)})
	s.statement("CREATE VIEW copy AS SELECT * FROM past")
	for _, bytes := range []int{100, machine.StepBytes, machine.StepBytes} {
		s.add(fmt.Sprint("step ", bytes), func(m *machine.Machine) (any, error) { return m.Step(bytes) })
	}
	s.actions[len(s.actions)-1].check = func(n *node) error {
		past, _ := n.machine.Describe("past")
		copied, _ := n.machine.Describe("copy")
		if past.View == nil || past.View.State != views.Completed || !past.Query.IsStream || copied.View.State != views.Idle {
			return nil
		}
		want := n.storedRows("past")
		n.copiedRows += len(want)
		return sameLines("the results of the copy", n.storedRows("copy"), want)
	}
	s.statement("CREATE VIEW tally AS SELECT count(*) AS n FROM %s [RANGE 2s], past [RANGE 3s]", s.scenario.sources[s.IntN(streamCount)].name)
}

// storedRows returns a view's results from their timestamps on, sorted.
func (n *node) storedRows(view string) (rows []string) {
	for _, line := range n.stored(view) {
		if _, rest, isResult := strings.Cut(line, `,"ts":`); isResult {
			rows = append(rows, rest)
		}
	}
	slices.Sort(rows)
	return rows
}
