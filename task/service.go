package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"browseragent/agent"
	"browseragent/cdp"
)

// handOverLimit is how long a service that has drained goes on trying a store that does not answer.
const handOverLimit = 5 * time.Second

// Options are a service's settings.
type Options struct {
	DataDir  string
	StoreKey string
	Cluster  Cluster
	// MaxTasks is 0 for a node that is only a door.
	MaxTasks int
	// DrainTimeout is how long running tasks may go on once the service is told to stop.
	DrainTimeout time.Duration
	Agent        agent.Config
	ConsoleURL   string
	// Payloads makes the bodies for hooks, by their format.
	Payloads map[string]Payload
}

// Service is the store with its workers.
type Service struct {
	*store
	options Options
	browser *cdp.Browser
	metrics *metrics
	index   index
	visit   atomic.Pointer[func(context.Context, string, *Line)]

	slots                    *semaphore.Weighted
	waitingRoom              *semaphore.Weighted
	deliveryTurns, copyTurns turns
	creations                sync.Map // by id, a channel for each task that this node is creating
	rows                     rows
	active                   sync.Map // of the ids whose tickets this node holds
	workspaces               sync.Map // of running tasks, by id
	workers                  sync.WaitGroup
	deliveries, visits       errands
	awaiting                 atomic.Int64 // calls of Await

	// The stages of stopping, in their order. Each context ends with its stage.
	draining, working, stopped, delivering context.Context
	drain, markStopped, endDeliveries      context.CancelFunc
	suspend                                context.CancelCauseFunc
}

// Open opens the store, in the data folder or on the cluster, and starts working on its queue.
func Open(ctx context.Context, browser *cdp.Browser, options Options) (*Service, error) {
	st, err := openStore(ctx, filepath.Join(options.DataDir, "store"), options.StoreKey, options.Cluster)
	if err != nil {
		return nil, err
	}
	s := &Service{store: st, browser: browser, options: options, slots: semaphore.NewWeighted(int64(options.MaxTasks)), waitingRoom: semaphore.NewWeighted(mostWaiting)}
	s.metrics, s.rows.seats = s.newMetrics(), map[string][]*seat{}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.working, s.suspend = context.WithCancelCause(context.Background())
	s.stopped, s.markStopped = context.WithCancel(context.Background())
	s.delivering, s.endDeliveries = context.WithCancel(context.Background())
	var consumer jetstream.Consumer
	if err = errors.Join(os.RemoveAll(s.runsDir()), s.loadIndex(ctx)); err == nil && !s.shared {
		err = s.inherit(ctx)
	}
	if err == nil {
		consumer, err = s.openQueue(ctx)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("the task store cannot be read: %w", err)
	}
	if options.MaxTasks > 0 {
		s.workers.Go(func() { s.pull(consumer) })
	}
	s.workers.Go(s.keepHouse)
	return s, nil
}

// inherit takes an embedded store over from its last owner, which is known to be gone, so that no ticket has to lapse first.
func (s *Service) inherit(ctx context.Context) error {
	// Under another key every waiting task would fail.
	if waiting := s.index.find(unfinished); len(waiting) > 0 {
		t, err := s.read(ctx, waiting[0].id)
		if err == nil {
			err = s.readJob(ctx, t, &struct{}{})
		}
		if err != nil {
			return err
		}
	}
	if err := s.queue.DeleteConsumer(ctx, consumerName); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	return nil
}

// Stop takes no more tasks, and lets the running ones finish within DrainTimeout. The rest are handed back, to go on at another node or the next start. It then ends all waits.
func (s *Service) Stop() {
	if s.stopped.Err() != nil {
		return
	}
	s.drain()
	timeout := time.AfterFunc(s.options.DrainTimeout, func() { s.suspend(agent.ErrSuspended) })
	lastTry := time.AfterFunc(s.options.DrainTimeout+handOverLimit, s.giveUp)
	s.workers.Wait()
	// Callers here may be waiting for other nodes' tasks.
	for s.shared && s.awaiting.Load() > 0 && pause(s.working, 50*time.Millisecond) {
	}
	timeout.Stop()
	lastTry.Stop()
	// Those who wait for a task that has just ended get a moment to hear of it.
	time.Sleep(100 * time.Millisecond)
	s.markStopped()
}

// Close is Stop, and then closes the store. Webhooks that are still undelivered after a moment are left to whoever gets their tickets.
func (s *Service) Close() {
	s.Stop()
	defer time.AfterFunc(2*time.Second, func() {
		s.endDeliveries()
		s.giveUp()
	}).Stop()
	s.deliveries.finish()
	s.visits.finish()
	s.close()
}
