package main

import (
	"strings"
	"testing"
)

func TestABrowserOpensOnlyAtADesktop(t *testing.T) {
	for _, test := range []struct{ system, set, want string }{
		{"linux", "", ""},
		{"linux", "DISPLAY", "xdg-open URL"},
		{"freebsd", "WAYLAND_DISPLAY", "xdg-open URL"},
		{"linux", "DISPLAY SSH_CONNECTION", ""},
		{"darwin", "", "open URL"},
		{"darwin", "CI", ""},
		{"windows", "", "rundll32 url.dll,FileProtocolHandler URL"},
	} {
		env := map[string]string{}
		for name := range strings.FieldsSeq(test.set) {
			env[name] = "1"
		}
		if got := strings.Join(browserCommand(test.system, func(name string) string { return env[name] }, "URL"), " "); got != test.want {
			t.Errorf("on %s with %q: got %q, want %q", test.system, test.set, got, test.want)
		}
	}
}
