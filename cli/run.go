package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"browseragent/agent"
	"browseragent/cdp"
	"browseragent/daemon"
	"browseragent/settings"
	"browseragent/trajectory"
)

type runCommand struct {
	Task []string `arg:"" optional:"" help:"What to do, in plain words."`
	Plan string   `placeholder:"RUN_FOLDER" help:"Follow this run's plan, as replay does."`

	taskFlags `embed:""`
}

func (c *runCommand) Run(ctx context.Context, s *settings.Browser) error {
	job, err := c.job(s)
	if job.Task.Task = strings.Join(c.Task, " "); err == nil && c.Plan != "" {
		err = job.Follow(c.Plan)
	}
	if err != nil {
		return err
	}
	return c.runOnce(ctx, s, job)
}

func (f *taskFlags) runOnce(ctx context.Context, s *settings.Browser, job agent.Job) error {
	r, err := f.newRunner(ctx, s, &job)
	if err != nil {
		return err
	}
	defer r.close()
	result, err := r.run(ctx, job, func(event agent.Event) { tellUser(event.String()) })
	if err != nil {
		return err
	}
	for _, path := range result.Files {
		tellUser("Downloaded: " + path)
	}
	if result.Steps > 0 {
		tellUser(fmt.Sprintf("%d steps in %.1f s; %s.", result.Steps, float64(result.DurationMs)/1000, result.Usage))
	}
	if result.Steps > 0 || result.Status == agent.Canceled {
		tellUser("Trajectory: " + result.Trajectory)
	}
	if f.JSON {
		err = outputJSON(result)
	} else if result.Status == agent.Completed {
		output(result.AnswerText())
	}
	if result.Status == agent.Completed {
		return err
	}
	tellUser(result.Report())
	return errReported
}

// runner does jobs in a throwaway browser of its own, or in the kept profile's.
type runner struct {
	flags    *taskFlags
	settings *settings.Browser
	browser  *cdp.Browser
	client   *daemon.Client // nil unless the jobs use the profile
	typed    chan agent.Command
}

// newRunner reports all that is wrong with a job before a browser is started.
func (f *taskFlags) newRunner(ctx context.Context, s *settings.Browser, job *agent.Job) (*runner, error) {
	if s.Attaches() && job.Task.Profile == nil && job.Task.StorageState == nil {
		job.Task.Profile = new(true)
	}
	_, err := job.Check()
	if err == nil {
		job.Config.Model, err = job.Config.Model.Resolve(ctx)
	}
	if err != nil {
		return nil, err
	}
	options, err := s.Options("")
	r := &runner{flags: f, settings: s, browser: cdp.New(options), typed: make(chan agent.Command)}
	if job.UsesProfile() && !s.Attaches() {
		r.client = &daemon.Client{Settings: *s}
	}
	if job.Attended {
		go r.readTerminal()
	}
	return r, err
}

// readTerminal makes each typed line a message. It ends with the process, because a read of stdin cannot be broken off.
func (r *runner) readTerminal() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if text := strings.TrimSpace(lines.Text()); text != "" {
			r.typed <- agent.Command{Kind: agent.CommandMessage, Text: text}
		}
	}
	for {
		r.typed <- agent.Command{Kind: agent.CommandHangUp}
		time.Sleep(time.Second) // for the next job
	}
}

func (r *runner) run(ctx context.Context, job agent.Job, journal agent.Journal) (result *agent.Result, err error) {
	kept := keptConversation{r.settings.DataDir, r.flags.Conversation}
	if kept.name != "" {
		if job.Conversation, err = kept.load(); err != nil {
			return nil, err
		}
	}
	if r.client == nil {
		result = agent.Run(ctx, r.browser, job, r.typed, journal)
	} else if result, err = r.client.RunTask(ctx, job, r.typed, journal); err != nil {
		return nil, err
	}
	if result.Conversation != nil {
		if err := kept.save(result.Conversation); err != nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf("The conversation could not be kept: %v.", err))
			tellUser(result.Warnings[len(result.Warnings)-1])
		}
	}
	if job.Config.KeepFor > 0 {
		if err := trajectory.Prune(job.Config.TrajectoryDir, time.Now().Add(-job.Config.KeepFor)); err != nil {
			tellUser(fmt.Sprintf("Old trajectories could not be removed: %v.", err))
		}
	}
	if r.flags.Webhook != "" {
		if err := r.browser.Policy().Deliver(context.WithoutCancel(ctx), r.flags.Webhook, result, nil); err != nil {
			tellUser(fmt.Sprintf("The webhook was not delivered: %v.", err))
		}
	}
	return result, nil
}

func (r *runner) close() {
	if r.browser.Stop(); r.client != nil {
		r.client.Close()
	}
}
