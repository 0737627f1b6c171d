package connecttest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

var client = &http.Client{Timeout: patience}

// A Client calls an eddyq. Its methods fail the test on any error.
type Client struct {
	URL string
	t   testing.TB
}

// NewClient returns a client of the eddyq at a URL.
func NewClient(t testing.TB, url string) *Client { return &Client{URL: url, t: t} }

// Do makes a request, and leaves it to the caller to judge the outcome. Any goroutine may call it, but not during a restart.
func (c *Client) Do(method, path, body string) (status int, answer string, err error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, strings.NewReader(body))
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

func (c *Client) must(method, path, body string) string {
	c.t.Helper()
	status, answer, err := c.Do(method, path, body)
	if err != nil || status/100 != 2 {
		c.t.Fatalf("%s %s: %d %s, %v", method, path, status, answer, err)
	}
	return answer
}

// Get returns the answer at a path.
func (c *Client) Get(path string) string {
	c.t.Helper()
	return c.must(http.MethodGet, path, "")
}

// Post sends a body, such as rows in CSV or NDJSON, and returns the answer.
func (c *Client) Post(path, body string) string {
	c.t.Helper()
	return c.must(http.MethodPost, path, body)
}

// GetJSON decodes the answer at a path.
func (c *Client) GetJSON(path string, into any) {
	c.t.Helper()
	check(c.t, json.Unmarshal([]byte(c.Get(path)), into))
}

// Results returns the row of each result that is kept for a query, as JSON such as {"n":1}.
func (c *Client) Results(query string) []string {
	c.t.Helper()
	return c.rows("/v1/queries/" + query)
}

// ViewResults is [Client.Results] for a view.
func (c *Client) ViewResults(view string) []string {
	c.t.Helper()
	return c.rows("/v1/views/" + view)
}

func (c *Client) rows(path string) (rows []string) {
	c.t.Helper()
	for line := range strings.Lines(c.Get(path + "/results?after=0&follow=false")) {
		var result struct{ Row json.RawMessage }
		if err := json.Unmarshal([]byte(line), &result); err != nil || result.Row == nil {
			c.t.Fatalf("%s gave %s in place of a result", path, line)
		}
		rows = append(rows, string(result.Row))
	}
	return rows
}

// A RejectedRow is a row that was bad or late.
type RejectedRow struct{ Kind, Reason, Column, Row string }

// Rejected returns a stream's latest rejected rows.
func (c *Client) Rejected(stream string) []RejectedRow {
	c.t.Helper()
	var answer struct{ Rejected []RejectedRow }
	c.GetJSON("/v1/streams/"+stream+"/rejected", &answer)
	return answer.Rejected
}

// Metric returns the value of a series, written as /metrics has it: eddyq_sink_backlog{sink="ops"}.
func (c *Client) Metric(series string) float64 {
	c.t.Helper()
	_, rest, found := strings.Cut(c.Get("/metrics"), "\n"+series+" ")
	if !found {
		c.t.Fatalf("there is no series %s", series)
	}
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	check(c.t, err)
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
func (c *Client) Source(name string) Status {
	c.t.Helper()
	return c.status("sources", name)
}

// Sink returns the status of a sink.
func (c *Client) Sink(name string) Status {
	c.t.Helper()
	return c.status("sinks", name)
}

func (c *Client) status(list, name string) Status {
	c.t.Helper()
	var answer map[string][]Status
	c.GetJSON("/v1/"+list, &answer)
	for _, status := range answer[list] {
		if status.Name == name {
			return status
		}
	}
	c.t.Fatalf("%q is not among the %s: %+v", name, list, answer[list])
	return Status{}
}

// A Refusal is a result that a sink has set aside.
type Refusal struct{ Reason, Result string }

// Refused returns the latest results that a sink has set aside, oldest first.
func (c *Client) Refused(sink string) []Refusal {
	c.t.Helper()
	var answer struct{ Refused []Refusal }
	c.GetJSON("/v1/sinks/"+sink+"/refused", &answer)
	return answer.Refused
}
