package console_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/server/console/browser"
	"github.com/eddyq/eddyq/internal/service"
)

func TestMain(m *testing.M) {
	defer browser.Quit()
	m.Run()
}

// markup would add an element, and fail to load an image, if a page took it for HTML.
const markup = `<img src=x onerror=alert(1)><b>bold</b>`

const (
	readToken  = "token-that-only-reads"
	adminToken = "token-that-does-it-all"
)

// A rig is a service on loopback, and a page for its console.
type rig struct {
	*browser.Page
	t       *testing.T
	service *service.Service

	partitions []*rig // of a cluster, which has no service; they have no page
}

// newRig starts a service that keeps nothing on disk. The page is blank until it is opened.
func newRig(t *testing.T, rules string, change ...func(*service.Config)) *rig {
	s := serve(t, rules, change...)
	return &rig{Page: browser.New(t, s.URL()), t: t, service: s}
}

func serve(t *testing.T, rules string, change ...func(*service.Config)) *service.Service {
	address, err := service.ParseAddress("127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	config := service.Config{Rules: rules, Address: address, Log: slog.New(slog.DiscardHandler)}
	for _, apply := range change {
		apply(&config)
	}
	s, err := service.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context())) // it must outlast the page
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return s
}

func withTokens(t *testing.T) func(*service.Config) {
	return func(c *service.Config) {
		path := filepath.Join(t.TempDir(), "tokens")
		err := os.WriteFile(path, []byte("viewer read "+readToken+"\nowner admin "+adminToken+"\n"), 0o600)
		if err == nil {
			c.Access, err = service.LoadAccess("", path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// call sends "METHOD PATH" to the service, and returns the answer, which must be 200.
func (r *rig) call(call, body string) string {
	r.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.service.URL()+path, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		r.t.Fatalf("%s: %s %s %v", call, response.Status, text, err)
	}
	return string(text)
}
