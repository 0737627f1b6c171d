package engine_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

// TestScripts runs each case of the scripts under every policy. See testdata/README.md for their form.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	for _, path := range paths {
		for _, c := range readCases(t, path) {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+c.title, func(t *testing.T) {
				for policy, batch := range map[eddy.Policy]int{eddy.Adaptive: 0, eddy.Lottery: 2, eddy.Static: 1, eddy.Random: 3} {
					c.run(t, machine.Options{Policy: policy, Batch: batch})
				}
			})
		}
	}
}

type scriptCase struct {
	title    string
	commands []command
}

type command struct {
	place      string
	verb, rest string
	want       []string
}

func readCases(t *testing.T, path string) (cases []*scriptCase) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var c *scriptCase
	for n, line := range strings.Split(string(text), "\n") {
		words := strings.Join(strings.Fields(line), " ")
		switch verb, rest, _ := strings.Cut(words, " "); {
		case verb == "" || verb == "#":
		case verb == "==":
			c = &scriptCase{title: rest}
			cases = append(cases, c)
		case line[0] == ' ':
			last := &c.commands[len(c.commands)-1]
			last.want = append(last.want, words)
		default:
			c.commands = append(c.commands, command{place: fmt.Sprintf("%s:%d", path, n+1), verb: verb, rest: rest})
		}
	}
	return cases
}

// A player runs the commands of one case.
type player struct {
	machine *machine.Machine
	now     int64
	output  map[string][]string // by query and instance, since the order among those is free
}

func (c *scriptCase) run(t *testing.T, o machine.Options) {
	p := &player{now: int64(1000 * time.Second), output: map[string][]string{}}
	o.Replay, o.Deliver, o.Now = c.commands[0].verb == "replay", p.deliver, func() time.Time { return time.Unix(0, p.now) }
	p.machine, _ = machine.New(nil, o)
	for _, cmd := range c.commands {
		if err := p.play(cmd.verb, cmd.rest); err != nil {
			t.Fatalf("%s: %v", cmd.place, err)
		}
		var got []string
		for _, name := range slices.Sorted(maps.Keys(p.output)) {
			got = append(got, p.output[name]...)
		}
		if clear(p.output); !slices.Equal(got, cmd.want) {
			t.Fatalf("%s: under the %v policy, got:\n\t%s\nwant:\n\t%s", cmd.place, o.Policy, strings.Join(got, "\n\t"), strings.Join(cmd.want, "\n\t"))
		}
	}
}

func (p *player) play(verb, rest string) (err error) {
	m := p.machine
	name, argument, _ := strings.Cut(rest, " ")
	switch verb {
	case "stream", "table":
		_, err = m.Define("script", fmt.Appendf(nil, "%ss: {%s: %s}", verb, name, argument), "")
	case "query":
		_, err = m.Define("script", fmt.Appendf(nil, "queries: [{name: %s, sql: %q}]", name, argument), "")
	case "drop":
		err = m.RemoveQuery(name)
	case "put":
		err = p.put(name, argument)
	case "remove":
		_, err = m.RemoveInstances(name, argument)
	case "push", "delete":
		err = p.push(name, argument, verb == "delete")
	case "tick":
		p.now, err = literal.ParseInterval([]byte(rest))
		m.Tick()
	case "begin", "reach", "until":
		var t int64
		t, err = literal.ParseInterval([]byte(rest))
		map[string]func(int64){"begin": m.Begin, "reach": m.Reach, "until": m.StopAt}[verb](t)
	case "end":
		m.EndStream(m.Source(name).Stream)
	case "finish":
		m.Finish()
	case "replay":
	default:
		err = fmt.Errorf("unknown command %q", verb)
	}
	return err
}

func (p *player) put(template, text string) error {
	var names []string
	rows := column.NewBatch()
	for instance := range strings.SplitSeq(text, "|") {
		for c, word := range strings.Fields("id=" + strings.TrimSpace(instance)) {
			name, cell, _ := strings.Cut(word, "=")
			if rows.Len == 0 {
				names, rows.Columns = append(names, name), append(rows.Columns, column.Vector{Type: column.String})
			}
			rows.Columns[c].AppendValue(column.Value{Type: column.String, Text: cell, Null: cell == "NULL"})
		}
		rows.Len++
	}
	return p.machine.AddInstances(template, names, rows)
}

func (p *player) push(name, text string, deletes bool) error {
	in := machine.Input{Source: p.machine.Source(name)}
	in.Rows = column.NewBatch(in.Source.Plan().Types()...)
	for row := range strings.SplitSeq(text, "|") {
		cells := strings.Fields(row)
		if len(cells) != len(in.Rows.Columns) {
			return fmt.Errorf("%s has %d columns, not %d", name, len(in.Rows.Columns), len(cells))
		}
		for c, cell := range cells {
			v := &in.Rows.Columns[c]
			value, err := literal.Parse(v.Type, []byte(cell))
			if cell == "NULL" {
				value = column.Null(v.Type)
			} else if err != nil {
				return fmt.Errorf("%s: %w", cell, err)
			}
			v.AppendValue(value)
		}
		in.Rows.Len, in.Deletes = in.Rows.Len+1, append(in.Deletes, deletes)
	}
	if receipt := p.machine.Push(in); receipt.Late > 0 {
		p.output[""] = []string{fmt.Sprint(receipt.Late, " late, lateness ", literal.FormatDuration(receipt.Lateness), " needed")}
	}
	return nil
}

func (p *player) deliver(results *engine.Results) {
	for _, r := range results.List {
		q := results.Query(r.Query)
		name := strings.TrimSuffix(q.Name+"/"+string(q.InstanceID(r.Instance)), "/")
		line := fmt.Appendf(nil, "%s @%s %s", name, literal.AppendInterval(nil, r.Instant), map[bool]string{false: "+", true: "-"}[r.Removed])
		for c := range results.Rows.Columns {
			switch v, row := &results.Rows.Columns[c], int(r.Row); {
			case v.IsNull(row):
				line = append(line, " NULL"...)
			case v.Type == column.Timestamp:
				line = literal.AppendInterval(append(line, ' '), v.Int(row))
			default:
				line = literal.AppendText(append(line, ' '), v, row)
			}
		}
		p.output[name] = append(p.output[name], string(line))
	}
}
