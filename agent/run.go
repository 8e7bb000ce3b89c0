package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/graph"
	"browseragent/guard"
	"browseragent/model"
	"browseragent/model/pixels"
	"browseragent/tools"
	"browseragent/trajectory"
)

// The loop's nodes.
const (
	setUp          graph.Node = "set_up"
	recoverRun     graph.Node = "recover"
	followPlan     graph.Node = "follow_plan"
	takeScreenshot graph.Node = "take_screenshot"
	callVLM        graph.Node = "call_vlm"
	executeAction  graph.Node = "execute_action"
	checkUpdates   graph.Node = "check_updates"
)

var steps = map[graph.Node]graph.Step[*run]{
	setUp: step((*run).setUp), recoverRun: step((*run).recover), followPlan: step((*run).followPlan), takeScreenshot: step((*run).takeScreenshot),
	callVLM: step((*run).callVLM), executeAction: step((*run).executeAction), checkUpdates: step((*run).checkUpdates),
}

// step sends a run whose browser has died to its recovery, from whichever node.
func step(method func(*run, context.Context) (graph.Node, error)) graph.Step[*run] {
	return func(ctx context.Context, r *run) (graph.Node, error) {
		next, err := method(r, ctx)
		if next != graph.End && next != setUp && err == nil && r.browserLost() || errors.Is(err, errBrowserLost) {
			return recoverRun, nil
		}
		return next, err
	}
}

func exit(ctx context.Context, r *run, err error) {
	if errors.Is(err, ErrSuspended) {
		r.result = Result{Status: Running}
		_ = r.folder.Finish() // the resumed run reports a folder that cannot be written
		return
	}
	r.generateSummary(ctx, err)
}

// run is the state of the loop.
type run struct {
	prepared
	result    Result
	began     time.Time
	startedAt string // the first page, given or taken over from the conversation
	journal   Journal
	mail      mailbox
	clock     *clock
	folder    *trajectory.Writer
	browser   *cdp.Browser
	life      <-chan struct{} // closed when the browser that has the run's tabs ends
	session   *tools.Session
	model     *model.Client
	locator   *pixels.Locator // nil if there is none, or it is down
	actions   []*actionKind

	history   history
	loops     loopDetector
	recorder  recorder
	replay    *replay // nil without a plan
	steps     []stepRecord
	stepBegan time.Time
	journey   journey
	storage   cdp.StorageState // as last seen
	acted     bool             // since then

	page        observation
	reply       reply
	turnCalls   int         // model calls in this turn
	turnUsage   model.Usage // and what they took
	notices     []string    // for the next model call only
	outputs     []model.Part
	declined    map[string]int // cookie banners, by page
	waiting     atomic.Bool    // for a person
	postsFree   atomic.Bool    // no form needs approval
	postAllowed atomic.Bool
	postHeld    atomic.Bool
}

// Run does a job in tabs of its own, and returns when its trajectory is complete. inbox may be nil.
// A run that was suspended returns the status Running.
func Run(ctx context.Context, browser *cdp.Browser, job Job, inbox <-chan Command, journal Journal) *Result {
	r := &run{began: time.Now(), stepBegan: time.Now(), journal: journal, browser: browser, mail: mailbox{arrived: make(chan struct{}, 1)}, declined: map[string]int{}}
	var err error
	if r.prepared, err = job.prepare(); err == nil {
		err = r.connect(ctx, browser)
	}
	loop, timeLeft := graph.Graph[*run]{Start: setUp, Steps: steps, Exit: exit}, job.Config.TaskTimeout
	if from := job.Resume; err == nil && from != nil {
		r.takeOver(from)
		loop.Start, timeLeft = recoverRun, timeLeft-from.Spent
		r.folder, err = trajectory.Reopen(r.result.Trajectory)
	} else if err == nil {
		r.folder, err = trajectory.Create(r.Config.TrajectoryDir)
	}
	if err != nil {
		return &Result{Status: Failed, Error: err.Error()}
	}
	if r.openWorkspace(); r.Host == nil {
		defer func() { r.session.Workspace.Close() }()
	}
	r.actions = r.offeredActions()
	r.recorder = newRecorder(r.Task.Variables)
	if r.Plan != nil {
		r.replay = &replay{steps: r.Plan.Steps}
	}
	if start, err := guard.ParseURL(r.Task.StartURL); err == nil && r.OwnStartURL {
		defer browser.Policy().Exempt(start)()
	}

	var collecting sync.WaitGroup
	defer collecting.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	collecting.Go(func() { r.mail.collect(ctx, inbox, cancel) })
	r.clock = startClock(timeLeft, func() {
		cancel(limitError(fmt.Sprintf("it ran out of time; raise TASK_TIMEOUT (%s) to give it more", r.Config.TaskTimeout)))
	})
	defer r.clock.timer.Stop()
	loop.Run(ctx, r)
	return &r.result
}

// checkUpdates drains the inbox, waits out a pause and checks the limits.
func (r *run) checkUpdates(ctx context.Context) (graph.Node, error) {
	// First, so that a crash during a pause loses no step.
	if err := r.keep(ctx); err != nil {
		return graph.End, err
	}
	if paused, err := r.holdIfPaused(ctx); err != nil {
		return graph.End, err
	} else if paused {
		r.notify("The task was paused for a while, and the page may have changed.")
	}
	r.readMessages()
	r.noteTakeover()
	if r.replay != nil && r.replay.following() {
		return followPlan, nil
	}
	return takeScreenshot, r.checkLimits()
}

func (r *run) modelSteps() (n int) {
	for _, record := range r.steps {
		if !record.Replayed {
			n++
		}
	}
	return n
}

func (r *run) tell(event Event) {
	event.Text = r.vault.Redact(event.Text)
	r.journal(event)
}

// notify tells the model something in its next call.
func (r *run) notify(notice string) {
	if !slices.Contains(r.notices, notice) {
		r.notices = append(r.notices, notice)
	}
}

// warn tells the user of something that the task goes on without.
func (r *run) warn(warning string) {
	if warning = r.vault.Redact(warning); !slices.Contains(r.result.Warnings, warning) {
		r.result.Warnings = append(r.result.Warnings, warning)
		r.tell(Event{Type: EventNote, Text: warning})
	}
}

// fill puts the variables' values into a text.
func (r *run) fill(text string) string { return plan.Fill(text, r.Task.Variables) }
