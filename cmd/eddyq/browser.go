package main

import (
	"os/exec"
)

// browserCommand returns the command that shows a page on this system's desktop, or nil if the user is not at one.
func browserCommand(system string, getenv func(string) string, url string) []string {
	switch {
	case getenv("SSH_CONNECTION") != "" || getenv("CI") != "":
		return nil
	case system == "darwin":
		return []string{"open", url}
	case system == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler", url}
	case getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open", url}
	}
	return nil
}

// launch starts a command, and does not wait for it.
func launch(command []string) error {
	cmd := exec.Command(command[0], command[1:]...) //nolint:noctx // the browser outlives the demo
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // the guide has the address, should it fail
	return nil
}
