package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"browseragent/cdp"
)

// Host keeps a run's progress where it outlasts the process, and shares the machine among runs.
type Host interface {
	Keep(*Checkpoint) error
	KeepStorage(*cdp.StorageState) error
	// Show is given the run's tabs whenever they are made anew, for a person to watch at Address. The host closes the last of them.
	Show(*cdp.Workspace)
	Address() string
	// Yield gives up the run's turn while it waits for a person.
	Yield() (reclaim func(context.Context))
}

// shownChars is how much of the page after a submit is kept.
const shownChars = 3000

// ErrSuspended, as the cause of a run's context, ends it with no result, to be resumed from its last checkpoint.
var ErrSuspended = errors.New("the task was suspended")

// Checkpoint is what a run needs to go on in another process. It is stored, so its JSON is part of the task store's format.
type Checkpoint struct {
	Began   time.Time
	Spent   time.Duration // of the time limit
	Result  Result
	History history
	Steps   []stepRecord
	Read    int // how many of the inbox's messages
	journey
}

// Resumption continues a run that was cut off.
type Resumption struct {
	Checkpoint
	Storage *cdp.StorageState
	Waiting bool // its question is still open
}

// journey is the part of a run's state that exists only to survive a crash.
type journey struct {
	Tabs []cdp.Bookmark
	// Shown is the page after the last submit, which reopening may not bring back.
	Shown string
	// Unrepeatable are the addresses whose loading by GET was a submit.
	Unrepeatable []string

	Open     openStep
	Pending  *intent // the action under way
	Question string  // that waits for its answer

	Sent     []string // the controls that have submitted since the last interruption
	Earlier  []string // and before it
	Doubt    *intent  // an interrupted action that may have been a submit
	Restarts int      // since the last finished step
	Resumed  bool     // it was interrupted after it had acted

	storageKept bool // in this life
}

// openStep is a step as far as it has got.
type openStep struct {
	Record   stepRecord
	Outcomes []string
}

// intent is an action as it is told again after a crash, when its uids mean nothing.
type intent struct {
	Label     string
	Control   string // the action and its target's name
	MaySubmit bool
	approved  bool
}

// keep writes a checkpoint. A run that has lost its browser or is ending leaves the last one as it is.
func (r *run) keep(ctx context.Context) error {
	if r.acted {
		if err := r.keepBrowserState(ctx); err != nil {
			return err
		}
	}
	if r.browserLost() || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), errBrowserLost)
	}
	return r.writeCheckpoint()
}

func (r *run) writeCheckpoint() error {
	if r.Host == nil {
		return nil
	}
	result := r.result
	result.Trajectory, result.Files, result.Usage = r.folder.Dir, r.downloads(), result.Usage.Add(r.turnUsage)
	return unkept(r.Host.Keep(&Checkpoint{Began: r.began, Spent: r.Config.TaskTimeout - r.clock.left(), Result: result,
		History: r.history, Steps: r.steps, Read: r.mail.read(), journey: r.journey}))
}

func unkept(err error) error {
	if err != nil {
		return fmt.Errorf("its progress cannot be stored: %w", err)
	}
	return nil
}

func (r *run) keepBrowserState(ctx context.Context) error {
	workspace := r.session.Workspace
	tabs := workspace.Bookmarks()
	if r.browserLost() {
		return nil
	}
	r.acted, r.journey.Tabs = false, tabs
	// The kept profile's cookies are never stored.
	if !r.workspace.Isolated {
		return nil
	}
	if state, err := workspace.OpenStorage(ctx); err == nil {
		// What the task was given has not been stored as its own yet, even if nothing has changed.
		state = state.Over(r.storage)
		if nothing := state.IsEmpty() && r.storage.IsEmpty(); !nothing && (!r.journey.storageKept || !reflect.DeepEqual(state, r.storage)) {
			if r.storage, r.journey.storageKept = state, true; r.Host != nil {
				return unkept(r.Host.KeepStorage(&state))
			}
		}
	}
	return nil
}

// takeOver loads a checkpoint into a new run.
func (r *run) takeOver(from *Resumption) {
	from.Result.Relocate(r.Config.TrajectoryDir)
	r.began, r.result, r.history, r.steps, r.journey = from.Began, from.Result, from.History, from.Steps, from.journey
	if r.mail.taken, r.mail.skip = from.Read, from.Read; from.Storage != nil {
		r.storage = *from.Storage
	}
}

// downloads lists the run's files, those of earlier lives first.
func (r *run) downloads() []string {
	return slices.Concat(r.result.Files, r.session.Workspace.Downloads())
}

// keepIntent journals an action before it is done.
func (r *run) keepIntent(ctx context.Context, doing intent) (err error) {
	r.journey.Pending = &doing
	if err = r.keep(ctx); err != nil {
		r.journey.Pending = nil
	}
	return err
}

// noteOutcome remembers of an action what a resumed run must not repeat.
func (r *run) noteOutcome(ctx context.Context, d deed, done intent) {
	j := &r.journey
	if r.acted = true; !d.Submit {
		return
	}
	if j.Sent = append(j.Sent, done.Control); done.approved {
		j.Doubt, j.Earlier = nil, slices.DeleteFunc(j.Earlier, func(control string) bool { return control == done.Control })
		r.postsFree.Store(!r.Task.Approve)
	}
	if effect := d.result.Effect; d.Commits && effect.Status != 0 && !effect.Submitted && effect.Tab != nil {
		if mark := effect.Tab.Bookmark(); !mark.Redirected {
			j.Unrepeatable = append(j.Unrepeatable, mark.URL)
		}
	}
	if !d.result.Effect.Dialog && !d.result.Effect.Waiting {
		j.Shown = r.pageReading(ctx, shownChars)
	}
}

// canReopen keeps a submit's own address from being loaded again.
func (r *run) canReopen(tab cdp.Bookmark) bool {
	return strings.HasPrefix(tab.URL, "http") && !tab.Posted && !slices.Contains(r.journey.Unrepeatable, tab.URL)
}

func (r *run) answersSubmit(ctx context.Context, tabID string) bool {
	tab, err := r.session.Workspace.Tab(ctx, tabID)
	return err == nil && strings.HasPrefix(tab.Info().URL, "http") && !r.canReopen(tab.Bookmark())
}
