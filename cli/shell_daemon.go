package cli

import (
	"context"
	"fmt"
	"os"

	"browseragent/daemon"
	"browseragent/settings"
)

type statusCommand struct {
	JSON bool `help:"Print it as JSON."`
}

func (c *statusCommand) Run(s *settings.Browser) error {
	status, err := (&daemon.Client{Settings: *s}).Status()
	switch {
	case err != nil:
		return err
	case c.JSON:
		return outputJSON(status)
	case status.Running:
		output(fmt.Sprintf("Running as process %d on %s; browser: %s, tabs: %d, clients: %d.", status.PID, status.Profile, status.Browser, status.Tabs, status.Sessions))
	default:
		output("Not running; the next command starts it on " + status.Profile + ".")
	}
	return nil
}

type stopCommand struct{}

func (stopCommand) Run(s *settings.Browser) error { return (&daemon.Client{Settings: *s}).Stop() }

type daemonCommand struct{}

func (daemonCommand) Run(ctx context.Context) error { return daemon.Run(ctx, os.Stdin) }
