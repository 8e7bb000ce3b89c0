package task

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"browseragent/agent"
)

// Who may run a task is settled in three layers.
//
//  1. JetStream hands a task's ticket to one worker, and to another if it is not renewed for ticketLife.
//  2. That one takes over only if the claim in the task's state does not answer, so an election among the servers moves no task.
//  3. Every write of state names its claim, and every checkpoint the revision of the one before. An action waits for its
//     checkpoint, so a worker that is cut off or has been replaced cannot act, whatever it believes.

var (
	errHeld   = errors.New("another worker has the task")
	errStale  = errors.New("another worker has taken the task over")
	errLapsed = errors.New("its claim could not be renewed")
)

// claim is one node's hold on a task.
type claim struct {
	name  string
	leave func() // stops answering for it
	// held ends, with a cause that is agent.ErrSuspended, when the run must stop.
	held   context.Context
	cancel context.CancelCauseFunc

	taken atomic.Bool // it is in the task's state

	lease  atomic.Pointer[time.Time] // until then, no other worker is handed the ticket
	lapsed atomic.Pointer[time.Time] // when the lease was last seen to have run out
	acting atomic.Pointer[time.Time] // since when an action is under way, if one is
}

func claimSubject(name string) string { return "claim." + name }

func (s *Service) newClaim(id string) *claim {
	c := &claim{name: rand.Text()}
	c.held, c.cancel = context.WithCancelCause(s.working)
	c.lease.Store(new(time.Now().Add(leaseLife)))
	leave := s.bePresent(claimSubject(c.name), s.admitter(c.held, id))
	c.leave = func() {
		leave()
		c.cancel(agent.ErrSuspended)
	}
	return c
}

// lose stops the run, so that it resumes from its checkpoint wherever the ticket goes.
func (c *claim) lose(why error) error {
	why = fmt.Errorf("%w: %w", agent.ErrSuspended, why)
	c.cancel(why)
	return why
}

// isHeld reports whether the node that last claimed a task still has it.
func (s *Service) isHeld(ctx context.Context, t *Task) bool {
	return t.claim != "" && s.isPresent(ctx, claimSubject(t.claim))
}

// take claims a task that nobody held when it was seen, and changes it in the same write. The caller announces it.
func (s *Service) take(ctx context.Context, seen *Task, c *claim, change func(*Task)) (*Task, error) {
	t, err := s.rewrite(ctx, seen, func(t *Task) error {
		if t.claim != seen.claim {
			return errHeld
		}
		t.claim = c.name
		change(t)
		return nil
	})
	c.taken.Store(err == nil)
	return t, err
}

// updateClaimed is update for a task's holder.
func (s *Service) updateClaimed(ctx context.Context, seen *Task, c *claim, change func(*Task)) (*Task, error) {
	return s.update(ctx, seen, func(t *Task) error {
		if t.claim != c.name {
			return errStale
		}
		change(t)
		return nil
	})
}

// verify returns errStale if a task has another claim, or is gone. An embedded store has no other worker.
func (s *Service) verify(ctx context.Context, id string, c *claim) error {
	if !s.shared {
		return nil
	}
	t, err := s.read(ctx, id)
	if errors.Is(err, ErrNotFound) || err == nil && t.claim != c.name {
		return errStale
	}
	return err
}
