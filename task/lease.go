package task

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// This file keeps a worker's actions inside the time in which its ticket cannot go to another.

const (
	// ticketLife is how soon the task of a worker that has died is handed on.
	ticketLife = 6 * time.Second
	renewal    = ticketLife / 3
	// leaseLife ends before the ticket does.
	leaseLife = ticketLife - 500*time.Millisecond
	// aftermath is how long after a lapse a run's failure is blamed on it. A process that thaws finds all its deadlines passed.
	aftermath = 15 * time.Second
)

// renew keeps a ticket from other workers until stop is called, and ends a claim that has gone stale.
func (s *Service) renew(ticket jetstream.Msg, id string, c *claim) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for next := renewal; pause(ctx, next); {
			var sent time.Time
			err := s.try(ctx, func(ctx context.Context) error {
				sent = time.Now()
				// The client's InProgress does not wait for an answer.
				_, err := s.conn.RequestWithContext(ctx, ticket.Reply(), []byte("+WPI"))
				return err
			})
			// JetStream renews a ticket for whoever has had it.
			if err == nil && c.taken.Load() {
				err = s.verify(ctx, id, c)
			}
			if next = renewal; err == nil {
				c.noteLapse()
				c.lease.Store(new(sent.Add(leaseLife)))
				next -= time.Since(sent)
			} else if errors.Is(err, errStale) {
				_ = c.lose(err)
				return
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

func (c *claim) noteLapse() {
	if now := time.Now(); now.After(*c.lease.Load()) {
		c.lapsed.Store(&now)
	}
}

// lapsedSince reports whether the lease has been out at any moment after one.
func (c *claim) lapsedSince(moment time.Time) bool {
	c.noteLapse()
	lapsed := c.lapsed.Load()
	return lapsed != nil && lapsed.After(moment)
}

// permit lets an action begin once its checkpoint has been written within one lease. A process that was frozen meanwhile must write it again.
func (c *claim) permit(write func() error) error {
	for began := time.Now(); time.Since(began) < patience; {
		if lease := *c.lease.Load(); time.Until(lease) > renewal/2 {
			if err := write(); err != nil {
				return err
			} else if now := time.Now(); now.Before(lease) {
				c.acting.Store(&now)
				return nil
			}
		} else if !pause(c.held, 50*time.Millisecond) {
			return context.Cause(c.held)
		}
	}
	return c.lose(errLapsed)
}

// checkAction stops a run whose action has outlasted the lease, so that its outcome counts as unknown.
// Between actions a lapse does no harm, and the run waits at its next one.
func (c *claim) checkAction(since *time.Time) {
	if since != nil && c.lapsedSince(*since) {
		_ = c.lose(errLapsed)
	}
}

func (c *claim) endAction() { c.checkAction(c.acting.Swap(nil)) }

// watchLease breaks off an action as the lease runs out.
func (c *claim) watchLease(ctx context.Context) {
	for pause(ctx, max(time.Until(*c.lease.Load()), 50*time.Millisecond)) {
		c.checkAction(c.acting.Load())
	}
}
