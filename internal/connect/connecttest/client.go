package connecttest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
)

var client = &http.Client{Timeout: patience}

// Do makes a request, and leaves it to the caller to judge the outcome. Any goroutine may call it, but not during a restart.
func (s *Service) Do(method, path, body string) (status int, answer string, err error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func (s *Service) must(method, path, body string) string {
	s.t.Helper()
	status, answer, err := s.Do(method, path, body)
	if err != nil || status/100 != 2 {
		s.t.Fatalf("%s %s: %d %s, %v", method, path, status, answer, err)
	}
	return answer
}

// Get returns the answer at a path.
func (s *Service) Get(path string) string {
	s.t.Helper()
	return s.must(http.MethodGet, path, "")
}

// Post sends a body, such as rows in CSV or NDJSON, and returns the answer.
func (s *Service) Post(path, body string) string {
	s.t.Helper()
	return s.must(http.MethodPost, path, body)
}

// GetJSON decodes the answer at a path.
func (s *Service) GetJSON(path string, into any) {
	s.t.Helper()
	check(s.t, json.Unmarshal([]byte(s.Get(path)), into))
}

// Results returns the row of each result that is kept for a query, as JSON such as {"n":1}.
func (s *Service) Results(query string) []string {
	s.t.Helper()
	return s.rows("/v1/queries/" + query)
}

// ViewResults is [Service.Results] for a view.
func (s *Service) ViewResults(view string) []string {
	s.t.Helper()
	return s.rows("/v1/views/" + view)
}

func (s *Service) rows(path string) (rows []string) {
	s.t.Helper()
	for line := range strings.Lines(s.Get(path + "/results?after=0&follow=false")) {
		var result struct{ Row json.RawMessage }
		if err := json.Unmarshal([]byte(line), &result); err != nil || result.Row == nil {
			s.t.Fatalf("%s gave %s in place of a result", path, line)
		}
		rows = append(rows, string(result.Row))
	}
	return rows
}

// A RejectedRow is a row that was bad or late.
type RejectedRow struct{ Kind, Reason, Column, Row string }

// Rejected returns a stream's latest rejected rows.
func (s *Service) Rejected(stream string) []RejectedRow {
	s.t.Helper()
	var answer struct{ Rejected []RejectedRow }
	s.GetJSON("/v1/streams/"+stream+"/rejected", &answer)
	return answer.Rejected
}

// Metric returns the value of a series, written as /metrics has it: eddyq_sink_backlog{sink="ops"}.
func (s *Service) Metric(series string) float64 {
	s.t.Helper()
	_, rest, found := strings.Cut(s.Get("/metrics"), "\n"+series+" ")
	if !found {
		s.t.Fatalf("there is no series %s", series)
	}
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	check(s.t, err)
	return value
}

// A Status is what the API tells of a source or a sink.
type Status struct {
	Name, Kind, State string
	Failures          int
	LastError         string `json:"last_error"`

	Messages, Gaps, Lag, Partitions      int // a source's
	Backlog, Delivered, Dropped, Refused int // a sink's
}

// Source returns the status of the source of a stream or table.
func (s *Service) Source(name string) Status {
	s.t.Helper()
	return s.status("sources", name)
}

// Sink returns the status of a sink.
func (s *Service) Sink(name string) Status {
	s.t.Helper()
	return s.status("sinks", name)
}

func (s *Service) status(list, name string) Status {
	s.t.Helper()
	var answer map[string][]Status
	s.GetJSON("/v1/"+list, &answer)
	for _, status := range answer[list] {
		if status.Name == name {
			return status
		}
	}
	s.t.Fatalf("%q is not among the %s: %+v", name, list, answer[list])
	return Status{}
}

// A Refusal is a result that a sink has set aside.
type Refusal struct{ Reason, Result string }

// Refused returns the latest results that a sink has set aside, oldest first.
func (s *Service) Refused(sink string) []Refusal {
	s.t.Helper()
	var answer struct{ Refused []Refusal }
	s.GetJSON("/v1/sinks/"+sink+"/refused", &answer)
	return answer.Refused
}
