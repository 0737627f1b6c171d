package rulefile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

// Limits bound what eddyq accepts. Sizes are in bytes.
type Limits struct {
	QueryText    int // the text of one query
	QueryDepth   int // its nesting
	InList       int // the values in one IN list
	RowSize      int // one row of input
	JSONDepth    int // its nesting
	RequestSize  int // one request body, after decompression
	RuleFileSize int // one rule file, after its aliases are expanded

	InstantResults int // the results of one instance in one instant
	AdvanceResults int // its results from one advance of its clock
	WaitingRows    int // the rows that wait behind one query's clock
	Memory         int // all state; 0 for half of what the process may use

	TimeAhead   time.Duration // an event's time, over the wall clock of the service
	ViewHistory time.Duration // the age of the changes of views' states that are kept
}

// DefaultLimits returns the limits that apply unless a rule file sets others.
func DefaultLimits() Limits {
	return Limits{
		QueryText: 1 << 20, QueryDepth: 200, InList: 100_000,
		RowSize: 1 << 20, JSONDepth: 100, RequestSize: 256 << 20,
		RuleFileSize:   256 << 20,
		InstantResults: 1_000_000, AdvanceResults: 10_000_000, WaitingRows: 10_000_000,
		TimeAhead: time.Hour, ViewHistory: 7 * 24 * time.Hour,
	}
}

const (
	mostDepth = 10_000 // deeper recursion could exhaust a stack
	mostSize  = math.MaxInt / 2
)

var limitsSection = section[Limits]{name: "limits", keys: []key[Limits]{
	limit("query_text", inBytes, mostSize, func(l *Limits) *int { return &l.QueryText }),
	limit("query_depth", inNumbers, mostDepth, func(l *Limits) *int { return &l.QueryDepth }),
	limit("in_list", inNumbers, mostSize, func(l *Limits) *int { return &l.InList }),
	limit("row_size", inBytes, column.MaxBytes, func(l *Limits) *int { return &l.RowSize }),
	limit("json_depth", inNumbers, mostDepth, func(l *Limits) *int { return &l.JSONDepth }),
	limit("request_size", inBytes, mostSize, func(l *Limits) *int { return &l.RequestSize }),
	limit("rule_file_size", inBytes, mostSize, func(l *Limits) *int { return &l.RuleFileSize }),
	limit("instant_results", inNumbers, mostSize, func(l *Limits) *int { return &l.InstantResults }),
	limit("advance_results", inNumbers, mostSize, func(l *Limits) *int { return &l.AdvanceResults }),
	limit("waiting_rows", inNumbers, mostSize, func(l *Limits) *int { return &l.WaitingRows }),
	limit("memory", inBytes, mostSize, func(l *Limits) *int { return &l.Memory }),
	timeLimit("time_ahead", func(l *Limits) *time.Duration { return &l.TimeAhead }),
	timeLimit("view_history", func(l *Limits) *time.Duration { return &l.ViewHistory }),
}}

// A measure is how a limit is written.
type measure struct {
	units map[string]float64 // in lower case
	hint  string
}

var (
	inNumbers = measure{map[string]float64{"": 1}, "expected a whole number, from 1"}
	inBytes   = measure{map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}, "expected a size, such as 4096, 64KiB or 2MiB"}

	amountSyntax = regexp.MustCompile(`^(\d[\d_]*(?:\.\d+)?) *([a-z]*)$`)
)

// parse returns a positive whole amount.
func (m measure) parse(text string) (float64, bool) {
	parts := amountSyntax.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(parts[1], "_", ""), 64)
	amount := number * m.units[parts[2]]
	return math.Round(amount), err == nil && amount >= 1 && (parts[2] != "" || amount == math.Round(amount))
}

func limit(name string, m measure, most int, field func(*Limits) *int) key[Limits] {
	return key[Limits]{name: name, read: func(d *decoder, limits *Limits, e entry) {
		text, ok := d.limitText(e)
		if !ok {
			return
		}
		switch amount, ok := m.parse(text.Value); {
		case !ok:
			d.fail(text.Place, name+" cannot be "+Quote(text.Value), m.hint)
		case amount > float64(most):
			d.fail(text.Place, name+" cannot be "+Quote(text.Value), fmt.Sprintf("the most is %d", most))
		default:
			*field(limits) = int(amount)
		}
	}}
}

func timeLimit(name string, field func(*Limits) *time.Duration) key[Limits] {
	return key[Limits]{name: name, read: func(d *decoder, limits *Limits, e entry) {
		if text, ok := d.limitText(e); ok {
			if nanos, ok := d.duration(name, text); ok {
				*field(limits) = time.Duration(nanos)
			}
		}
	}}
}

// limitText returns the value of a limit, unless it has been set already.
func (d *decoder) limitText(e entry) (Text, bool) {
	name := e.key.Value
	if first, repeated := d.limitsAt[name]; repeated {
		d.fail(e.key.Place, fmt.Sprintf("the limit %q is already set at %s", name, first.Position()),
			"a limit applies to all the files, so set it once")
		return Text{}, false
	}
	d.limitsAt[name] = e.key.Place
	return d.text(e)
}

func (d *decoder) limits(e entry) {
	if !isNull(e.value) {
		entries, _ := d.mapping(e.value, "limits", "")
		limitsSection.read(d, entries, &d.rules.Limits, e.key.Place)
	}
}

func formatSize(size int) string {
	unit := "bytes"
	for _, next := range []string{"KiB", "MiB", "GiB"} {
		if size%1024 != 0 {
			break
		}
		size, unit = size/1024, next
	}
	return fmt.Sprintf("%d %s", size, unit)
}
