// Package task queues tasks and runs them. The queue, each task's state, its
// events and its inbox live in NATS JetStream, so that they outlast the process:
// embedded by default, or on a cluster that a fleet of nodes shares. Every front
// door creates the same task here. Start at Open, and at claim.go for who may run
// a task. A Service is safe for concurrent use.
package task

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"browseragent/files"
	"browseragent/secret"
)

const (
	// How many tasks may wait or run, in one service and in a fleet.
	longestQueue, longestSharedQueue = 1000, 10_000
	// keyLife is how long a caller's key finds its task.
	keyLife        = 24 * time.Hour
	wantedReplicas = 3
)

// store is the streams and buckets.
type store struct {
	shared  bool // with other nodes
	format  int
	server  *server.Server
	conn    *nats.Conn
	lock    *flock.Flock
	js      jetstream.JetStream
	seal    *secret.Seal
	reserve reserve

	open         context.Context // ends all tries
	giveUp       context.CancelFunc
	failingSince atomic.Pointer[time.Time]

	queue   jetstream.Stream // queue.ID, or queue.ID.HASH in a conversation, holds that id until the task is settled
	log     jetstream.Stream // events.ID and, sealed, inbox.ID
	tasks   bucket           // task.ID is a Task and alias.HASH an id; progress.ID, hooks.ID and bundles.ID are sealed
	keys    bucket           // callers' keys, sealed, until they go stale
	jobs    objects          // requests (ID) that are not in their states, and browser state (ID.storage), until their tasks end
	threads objects          // conversations, until they go stale
	runs    objects          // a fleet's trajectories and files (ID/BUNDLE/PART)
}

func openStore(ctx context.Context, dir, key string, cluster Cluster) (s *store, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s = newStore(key, cluster.URL != "")
	// Two servers on one folder would silently lose writes.
	s.lock, s.reserve.dir = flock.New(filepath.Join(dir, "lock")), dir
	owner := filepath.Join(dir, "owner")
	if locked, err := s.lock.TryLock(); err != nil || !locked {
		pid, _ := os.ReadFile(owner)
		return nil, cmp.Or(err, fmt.Errorf("another `browser-agent serve` (process %s) is using the task store in %s; end it, or set DATA_DIR to another folder", pid, dir))
	}
	s.reserve.adjust()
	if err = files.Replace(owner, []byte(strconv.Itoa(os.Getpid()))); err == nil && s.shared {
		err = s.join(ctx, cluster)
	} else if err == nil {
		err = s.embed(dir)
	}
	if err == nil {
		err = s.declare(ctx)
	}
	if err == nil {
		return s, nil
	}
	if s.close(); s.shared {
		return nil, cluster.blame(err)
	}
	return nil, fmt.Errorf("the task store in %s cannot be opened: %w", dir, err)
}

func (s *store) close() {
	if s.giveUp(); s.conn != nil {
		s.conn.Close()
	}
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	if s.lock != nil {
		_ = s.lock.Unlock() // exiting would free it too
	}
}
