package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
	"uuid"

	"browseragent/agent"
	"browseragent/cdp"
)

const (
	// mostWaiting is how many tasks may wait for a person without a slot. Each keeps its tabs, so further ones keep their slots too.
	mostWaiting = 64
	// closeDelay lets a task's result go out before its tabs are closed, which takes Chrome all the cores that it can get.
	closeDelay = 20 * time.Millisecond
)

// host is the service as one run of the agent sees it.
type host struct {
	*Service
	claim     *claim
	id        string
	state     *Task // as this run last wrote it
	resumes   bool
	job       func() (agent.Job, error) // waits until it has been read
	announced func() error              // waits until the run's first status is in the log
	folder    string
	archive   *archive // nil outside a fleet
	progress  uint64   // the revision of the last checkpoint
	hasSlot   bool
	waiting   func() // ends the run's stay in the waiting room; nil outside it
}

func (h *host) release() {
	if h.hasSlot {
		h.slots.Release(1)
	}
	if h.waiting != nil {
		h.waiting()
	}
	h.hasSlot, h.waiting = false, nil
}

// Yield also keeps a service that drains from waiting for a person.
func (h *host) Yield() func(context.Context) {
	seated := h.waitingRoom.TryAcquire(1)
	if seated {
		h.release()
	}
	stop := context.AfterFunc(h.draining, func() { h.claim.cancel(agent.ErrSuspended) })
	h.waiting = func() {
		if stop(); seated {
			h.waitingRoom.Release(1)
		}
	}
	return func(ctx context.Context) {
		if !h.hasSlot {
			h.hasSlot = h.slots.Acquire(ctx, 1) == nil
		}
		h.waiting()
		h.waiting = nil
	}
}

func (h *host) Show(workspace *cdp.Workspace) { h.workspaces.Store(h.id, workspace) }

func (h *host) Address() string { return h.options.ConsoleURL + "#/tasks/" + h.id }

// Workspace returns the tabs of a task that is being worked on, or nil.
func (s *Service) Workspace(id string) *cdp.Workspace {
	stored, _ := s.workspaces.Load(id)
	workspace, _ := stored.(*cdp.Workspace)
	return workspace
}

// checked suspends the run for a failure that says nothing of the task: the store is out of reach, or the task is no longer ours.
func (h *host) checked(err error) error {
	if errors.Is(err, errConflict) || errors.Is(err, ErrEnded) || errors.Is(err, ErrNotFound) {
		err = errStale
	}
	if errors.Is(err, errStale) || errors.Is(err, ErrUnreachable) {
		return h.claim.lose(err)
	}
	return err
}

// write is a write of the run's own, between two of its actions. None is tried once the run has been told to stop.
func (h *host) write(write func(context.Context) error) error {
	if h.claim.endAction(); h.claim.held.Err() != nil {
		return context.Cause(h.claim.held)
	}
	return h.checked(write(h.open))
}

func (h *host) Keep(checkpoint *agent.Checkpoint) error {
	if h.folder = checkpoint.Result.Trajectory; !h.reserve.adjust() {
		return errDiskFull
	}
	// The files come first, since the checkpoint names them.
	if err := h.write(func(ctx context.Context) error { return h.upload(ctx, h.folder) }); err != nil {
		return err
	}
	keep := func() error {
		return h.write(func(ctx context.Context) (err error) {
			h.progress, err = h.tasks.swap(ctx, "progress."+h.id, h.seal.Close(checkpoint), h.progress)
			return err
		})
	}
	if checkpoint.Pending == nil || !h.shared {
		return keep()
	}
	return h.claim.permit(keep)
}

func (h *host) KeepStorage(state *cdp.StorageState) error {
	return h.write(func(ctx context.Context) error { return h.jobs.put(ctx, h.id+".storage", state) })
}

// run returns an error if the task has not ended, or its end is not this worker's to report.
func (h *host) run() (*agent.Result, error) {
	job, err := h.prepare(h.open)
	if h.archive != nil {
		defer os.RemoveAll(h.archive.root)
	}
	if err = h.checked(err); errors.Is(err, agent.ErrSuspended) {
		return nil, err
	} else if err != nil {
		return &agent.Result{Status: agent.Failed, Error: err.Error()}, nil
	}
	result := h.runAgent(job)
	if !result.Status.Final() {
		return nil, cmp.Or(context.Cause(h.claim.held), agent.ErrSuspended)
	} else if result.Status == agent.Failed && h.shared && h.claim.lapsedSince(time.Now().Add(-aftermath)) {
		return nil, h.claim.lose(errLapsed)
	}
	return result, h.keepOutcome(result)
}

func (h *host) runAgent(job agent.Job) (result *agent.Result) {
	defer func() { h.closeTabs(result.Status.Final()) }()
	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, cancel := context.WithCancel(h.claim.held)
	defer cancel()
	inbox := make(chan agent.Command)
	parts.Go(func() { h.listen(ctx, inbox) })
	parts.Go(func() { h.claim.watchLease(ctx) })
	return agent.Run(ctx, h.browser, job, inbox, func(event agent.Event) {
		if err := h.write(func(ctx context.Context) error { return h.journal(ctx, event) }); err != nil && !errors.Is(err, agent.ErrSuspended) {
			slog.Error("a task's event could not be stored", "task", h.id, "error", err)
		}
	})
}

// closeTabs gives an ended task's result a head start. A suspended task's tabs close at once, because it may resume elsewhere.
func (h *host) closeTabs(ended bool) {
	workspace := h.Workspace(h.id)
	if h.workspaces.Delete(h.id); workspace == nil {
		return
	} else if !ended {
		workspace.Close()
		return
	}
	h.workers.Go(func() {
		pause(h.draining, closeDelay)
		workspace.Close()
	})
}

// keepOutcome stores what must be there by the time that a task is seen to have ended.
func (h *host) keepOutcome(result *agent.Result) error {
	if err := h.checked(h.verify(h.open, h.id, h.claim)); err != nil {
		return err
	}
	if err := h.checked(h.upload(h.open, result.Trajectory)); errors.Is(err, agent.ErrSuspended) {
		return err
	} else if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("The trajectory is incomplete: %v.", err))
	}
	if result.Conversation == nil {
		return nil
	}
	if err := h.checked(h.threads.put(h.open, keyOf(h.state.Conversation), result.Conversation)); errors.Is(err, agent.ErrSuspended) {
		return err
	} else if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("The conversation could not be kept: %v.", err))
	}
	return nil
}

// update changes the task's state.
func (h *host) update(ctx context.Context, change func(*Task)) (*Task, error) {
	_ = h.announced()
	t, err := h.updateClaimed(ctx, h.state, h.claim, change)
	if err == nil {
		h.state = t
	}
	return t, err
}

func (h *host) end(result *agent.Result) (*Task, error) {
	t, err := h.update(h.open, func(t *Task) { t.finish(result) })
	return t, h.checked(err)
}

// dropIfEnded removes what a stale run may have stored after its task had ended elsewhere.
func (h *host) dropIfEnded() {
	ctx, cancel := context.WithTimeout(h.open, tryLimit)
	defer cancel()
	if t, err := h.read(ctx, h.id); errors.Is(err, ErrNotFound) || err == nil && t.Status.Final() {
		_ = h.dropWork(ctx, h.id) // deleting the task does it too
	}
}

// listen passes on the whole inbox, from its first command. A resumed run skips what it has read.
func (h *host) listen(ctx context.Context, inbox chan<- agent.Command) {
	err := h.follow(ctx, "inbox."+h.id, 0, func(_ uint64, sealed []byte) bool {
		var command agent.Command
		if h.seal.Open(sealed, &command) == nil {
			select {
			case inbox <- command:
			case <-ctx.Done():
			}
		}
		return true
	})
	// A task that could not be canceled must not go on.
	if ctx.Err() == nil {
		_ = h.claim.lose(fmt.Errorf("its inbox cannot be read: %w", err))
	}
}

var statusAfter = map[string]agent.Status{agent.EventQuestion: agent.InputRequired, agent.EventPaused: agent.Paused, agent.EventResumed: agent.Running, agent.EventStep: agent.Running}

func (h *host) journal(ctx context.Context, event agent.Event) error {
	status, changes := statusAfter[event.Type]
	_ = h.announced()
	if err := h.record(ctx, h.id, event, ""); err != nil || !changes {
		return err
	}
	_, err := h.update(ctx, func(t *Task) {
		t.Trajectory = cmp.Or(t.Trajectory, h.folder)
		if t.Status, t.Question, t.Steps = status, "", max(t.Steps, event.Step); status == agent.InputRequired {
			t.Question = event.Text
			t.add(Message{uuid.New().String(), RoleAgent, event.Text})
		}
		if event.Usage != nil {
			t.Usage = t.Usage.Add(*event.Usage)
		}
	})
	return err
}
