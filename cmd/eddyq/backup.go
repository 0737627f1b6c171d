package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/store"
)

type backupCommand struct {
	Folder string `arg:"" help:"Where the copy goes. It must be new or empty."`

	URL string `name:"url" default:"http://127.0.0.1:8339" placeholder:"URL" help:"The service (default: ${default}). It may hold a user and password."`
}

// Help implements [kong.HelpProvider].
func (*backupCommand) Help() string {
	return `The copy is a data folder, with all that was acknowledged before the command began. The service keeps running.
If it needs a token, put one that has the admin role in EDDYQ_TOKEN.

Example:

	eddyq backup backups/monday
	cp -r backups/monday restored && eddyq serve rules.yaml --storage.path restored`
}

func (c *backupCommand) Run(con *console) error {
	ctx, stop := untilSignal()
	defer stop()
	if !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	service, err := url.Parse(c.URL)
	if err != nil || service.Host == "" || service.Scheme != "http" && service.Scheme != "https" {
		return usageError{errors.New("--url: expected an address such as http://127.0.0.1:8339")}
	}
	if err := store.Vacant(vfs.Default, c.Folder); err != nil {
		return usageError{err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, service.JoinPath("v1", "backup").String(), nil)
	if err != nil {
		return err
	}
	if token := strings.TrimSpace(os.Getenv("EDDYQ_TOKEN")); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%w\nname the service with --url; the folder of one that has stopped can simply be copied", err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("%s refused: %s", service.Redacted(), reason(answer))
	}
	size, err := store.Unpack(vfs.Default, c.Folder, answer.Body)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w\nnothing was kept; the service's log has the cause", err)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	con.tell(fmt.Sprintf("Copied %.1f MiB to %s", float64(size)/(1<<20), c.Folder))
	return nil
}

func reason(answer *http.Response) string {
	var refusal struct{ Error string }
	_ = json.NewDecoder(io.LimitReader(answer.Body, 1<<16)).Decode(&refusal) // a proxy may answer in any form
	text := cmp.Or(refusal.Error, answer.Status)
	if answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden {
		text += "\nput a token that has the admin role in EDDYQ_TOKEN"
	}
	return text
}
