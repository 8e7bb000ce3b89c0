package task

import "sync"

// errands is a WaitGroup for work that may begin while the service closes, which a plain one forbids.
type errands struct {
	mu      sync.Mutex
	closing bool
	group   sync.WaitGroup
}

func (e *errands) start(errand func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing {
		go errand()
	} else {
		e.group.Go(errand)
	}
}

// finish waits for the errands that have begun. Later ones still run, but may find the store closed.
func (e *errands) finish() {
	e.mu.Lock()
	e.closing = true
	e.mu.Unlock()
	e.group.Wait()
}
