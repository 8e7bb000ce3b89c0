package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"browseragent/agent"
)

const (
	// pullLife is shorter than ticketLife, so that a frozen worker's request cannot take back the tickets that it has lost.
	pullLife = 3 * time.Second
	// creationLimit is how long a ticket waits for its task's state.
	creationLimit = 2 * patience
	// stepBack is how long a task that waits for a person lets interrupted ones go first.
	stepBack = 500 * time.Millisecond
)

var (
	errNoRoom    = errors.New("the worker has no room")
	errStepsBack = errors.New("others go first")
)

// pull asks for a ticket whenever there is room, and the task before has got its slot or waits for something else.
func (s *Service) pull(consumer jetstream.Consumer) {
	for s.slots.Acquire(s.draining, 1) == nil {
		// The slot is not kept meanwhile, since a task that has got its answer may need it.
		if s.slots.Release(1); !s.reserve.adjust() {
			pause(s.draining, pullLife)
			continue
		}
		waiting, cancel := context.WithTimeout(s.draining, pullLife)
		ticket, err := consumer.Next(jetstream.FetchContext(waiting))
		cancel()
		idle := errors.Is(err, nats.ErrTimeout)
		if s.noteHealth(err == nil || idle); err == nil {
			placed := make(chan struct{})
			s.workers.Go(func() { s.hold(ticket, sync.OnceFunc(func() { close(placed) })) })
			<-placed
		} else if !idle && pause(s.draining, 100*time.Millisecond) && !errors.Is(err, context.DeadlineExceeded) {
			_, _ = s.openQueue(s.draining) // it may have been deleted
		}
	}
}

// hold works on a ticket's task, and then settles the ticket or hands it back.
func (s *Service) hold(ticket jetstream.Msg, placed func()) {
	defer placed()
	id := string(ticket.Data())
	// A ticket may lapse while the machine sleeps, or the cluster elects.
	if _, mine := s.active.LoadOrStore(id, true); mine {
		return
	}
	c := s.newClaim(id)
	stop := s.renew(ticket, id, c)
	release := func() {
		stop()
		c.leave()
		s.active.Delete(id)
	}
	t, err := s.work(ticket, c, placed)
	settle := func(done bool) {
		defer release()
		if done {
			_ = s.try(s.open, ticket.DoubleAck) // or else it comes again
		}
	}
	if placed(); errors.Is(err, ErrNotFound) {
		settle(s.erase(s.open, id) == nil)
		return
	} else if err == nil {
		if err = s.dropWork(s.open, id); err == nil {
			s.deliver(t, settle)
			return
		}
	}
	// An answer for the claim would keep the next worker away.
	release()
	switch {
	case errors.Is(err, errHeld):
	case errors.Is(err, errStepsBack):
		_ = ticket.NakWithDelay(stepBack) // each of these only hastens the ticket's return
	case errors.Is(err, errNoRoom), s.draining.Err() != nil, errors.Is(err, agent.ErrSuspended):
		_ = ticket.Nak()
	default:
		slog.Error("a task is left to the next worker", "task", id, "error", err)
	}
}

// work waits for a task's turn, and runs it if there is room. It returns the task if that has ended.
func (s *Service) work(ticket jetstream.Msg, c *claim, placed func()) (*Task, error) {
	about, err := ticket.Metadata()
	if err != nil {
		return nil, err
	}
	t, err := s.awaitCreation(string(ticket.Data()), placed)
	if err == nil && t.Conversation != "" {
		t, err = s.awaitTurn(t, about.Sequence.Stream, placed)
	}
	if err != nil {
		return nil, err
	} else if s.isHeld(s.draining, t) {
		return nil, errHeld
	} else if t.Status.Final() {
		// A door may have canceled and settled it while the ticket was here.
		if left, err := s.last(s.open, s.queue, ticket.Subject()); left == nil {
			return nil, cmp.Or(err, errHeld)
		}
		return t, s.announceEnd(s.open, t)
	}
	// After a start, those that wait for a person must open their tabs again too, and may be many.
	if about.NumDelivered == 1 && t.Status != agent.Queued && t.Status != agent.Running {
		return nil, errStepsBack
	}
	h := &host{Service: s, claim: c, id: t.ID, hasSlot: s.slots.TryAcquire(1)}
	defer h.release()
	if placed(); !h.hasSlot {
		return nil, errNoRoom
	}
	if err = h.begin(t); errors.Is(err, ErrEnded) {
		return nil, errHeld // by the door that canceled it
	} else if err != nil {
		return nil, err
	}
	result, err := h.run()
	if err == nil {
		t, err = h.end(result)
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		t, err = h.end(&agent.Result{Status: agent.Failed, Error: fmt.Sprintf("its result cannot be stored: %v", err), Usage: result.Usage, Trajectory: result.Trajectory})
	}
	if err != nil {
		slog.Info("task suspended", "task", h.id, "reason", err)
		h.dropIfEnded()
	}
	return t, err
}

// awaitCreation returns a ticket's task once its state has been written, by this node or another. It calls placed if that takes time.
func (s *Service) awaitCreation(id string, placed func()) (*Task, error) {
	const moment = 100 * time.Millisecond
	began := time.Now()
	if created, here := s.creations.Load(id); here {
		select {
		case t := <-created.(chan *Task):
			if t != nil && s.draining.Err() == nil {
				return t, nil
			}
		case <-time.After(moment):
		}
	}
	for s.draining.Err() == nil {
		t, err := s.read(s.draining, id)
		waited := time.Since(began)
		if !errors.Is(err, ErrNotFound) {
			return t, err
		} else if waited >= creationLimit {
			return s.abandon(s.draining, id)
		}
		if pause(s.draining, min(waited/4+200*time.Microsecond, time.Second)); waited > moment {
			placed()
		}
	}
	return nil, ErrStopping
}
