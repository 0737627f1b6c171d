// Package why tells why a query gives a result, or gives none, in the words of its text.
//
// The engine shares all that it can, and so keeps no trace of one query's way through it. A trial therefore runs one
// instance's plan again, beside the engine, from its clock up to one instant. It starts from the engine's own rows, and
// uses the engine's own expressions, windows and operators, on copies. What it adds is only the joining of a block, by
// plain search. A teller then follows the rows of that instant through the trial, and says what became of each.
//
// The plan is made again for this, with marks that tie its parts to the text. All work counts against a budget,
// and an answer that would pass it says that it cannot tell.
package why

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// An Answer is what a query does at one instant, and why.
type Answer struct {
	Query   string   `json:"query"`
	ID      string   `json:"id,omitempty"`
	At      string   `json:"at"`
	Verdict Verdict  `json:"verdict"`
	Summary string   `json:"summary"`
	Late    bool     `json:"late"`
	Results []Result `json:"results"`
	Steps   []Step   `json:"steps"`
}

// A Verdict is an answer in one word.
type Verdict string

// The verdicts.
const (
	GivesResult Verdict = "result"
	NoResult    Verdict = "no_result"
	Waiting     Verdict = "waiting" // for a clock, a window's boundary or delay, or an alert's time
	Unknown     Verdict = "unknown"
)

// A Result is a row that the query gives.
type Result struct {
	Op  string          `json:"op"`
	Row json.RawMessage `json:"row"`
}

// A Step is one thing that happens on the way to a result.
type Step struct {
	Stage   string  `json:"stage"`
	Text    string  `json:"text"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
	Steps   []Step  `json:"steps"`
}

// An Outcome is how a step ends.
type Outcome string

// The outcomes.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	Null Outcome = "null"
	Wait Outcome = "wait"
	Info Outcome = "info"
)

// MarshalJSON writes an empty list, and not null, for a step with no steps of its own.
func (s Step) MarshalJSON() ([]byte, error) {
	type fields Step
	if s.Steps == nil {
		s.Steps = []Step{}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(fields(s))
	return text.Bytes(), err
}

// String returns the answer as text: the summary, and then a line or two for each step.
func (a *Answer) String() string {
	var text strings.Builder
	text.WriteString(a.Summary + "\n")
	if len(a.Steps) > 0 {
		text.WriteString("\n")
	}
	writeSteps(&text, a.Steps, "")
	return text.String()
}

func writeSteps(text *strings.Builder, steps []Step, indent string) {
	for _, s := range steps {
		outcome := string(s.Outcome)
		switch s.Outcome {
		case Info:
			outcome = ""
		case Fail, Null, Wait:
			outcome = strings.ToUpper(outcome)
		}
		line := strings.TrimSpace(s.Stage + " " + s.Text)
		if s.Detail != "" {
			line += ": " + s.Detail
		}
		fmt.Fprintf(text, "%-4s  %s%s\n", outcome, indent, line)
		writeSteps(text, s.Steps, indent+"  ")
	}
}
