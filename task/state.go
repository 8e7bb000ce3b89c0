package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"browseragent/agent"
)

// record is a task as it is stored.
type record struct {
	*Task
	Job     []byte    `json:"job,omitempty"`
	Claim   string    `json:"claim,omitempty"`
	Changed time.Time `json:"changed,omitzero"`
}

func encode(t *Task) []byte {
	state, _ := json.Marshal(record{t, t.job, t.claim, t.changed}) // it is plain data
	return state
}

// Get returns a task by its id or its alias.
func (s *Service) Get(ctx context.Context, id string) (*Task, error) {
	t, err := s.read(ctx, id)
	if !errors.Is(err, ErrNotFound) {
		return t, err
	}
	aliased, _, err := s.tasks.get(ctx, "alias."+keyOf(id))
	if err != nil {
		return nil, err
	}
	return s.read(ctx, string(aliased))
}

func (s *Service) read(ctx context.Context, id string) (*Task, error) {
	if !isID(id) {
		return nil, ErrNotFound
	}
	state, revision, err := s.tasks.get(ctx, "task."+id)
	if err != nil {
		return nil, err
	} else if state == nil {
		return nil, ErrNotFound
	}
	return s.decode(state, revision)
}

func (s *Service) decode(state []byte, revision uint64) (*Task, error) {
	r := record{Task: &Task{revision: revision}}
	if err := json.Unmarshal(state, &r); err != nil {
		return nil, err
	}
	if r.job, r.claim, r.changed = r.Job, r.Claim, r.Changed; !s.shared {
		r.Relocate(s.options.Agent.TrajectoryDir)
	}
	return r.Task, nil
}

// update is rewrite, and announces a new status.
func (s *Service) update(ctx context.Context, seen *Task, change func(*Task) error) (*Task, error) {
	var before agent.Status
	t, err := s.rewrite(ctx, seen, func(t *Task) error {
		before = t.Status
		return change(t)
	})
	if err == nil && t.Status != before {
		err = s.announce(context.WithoutCancel(ctx), t)
	}
	return t, err
}

// rewrite changes a task that has not ended. It begins with the task as it was last seen, and again if another write has come since.
func (s *Service) rewrite(ctx context.Context, seen *Task, change func(*Task) error) (*Task, error) {
	ctx = context.WithoutCancel(ctx)
	for {
		if seen.Status.Final() {
			return seen, ErrEnded
		}
		t := new(*seen)
		if err := change(t); err != nil {
			return t, err
		}
		err := s.replace(ctx, seen, t)
		if err == nil {
			return t, nil
		} else if errors.Is(err, errConflict) {
			seen, err = s.read(ctx, t.ID)
		}
		if err != nil {
			return nil, err
		}
	}
}

// replace stores a task's next state, or returns errConflict.
func (s *Service) replace(ctx context.Context, before, t *Task) (err error) {
	if t.Updated = time.Now(); t.Status != before.Status {
		// The log must have the statuses in their order, and whoever stored the last one may not have logged it yet.
		if t.changed, t.logged = t.Updated, false; !before.logged && time.Since(before.changed) < time.Minute {
			err = s.logStatus(ctx, before)
		}
	}
	if s.shared {
		moveTo("", &t.Result) // a worker's paths mean nothing elsewhere
	}
	state := encode(t)
	if err == nil {
		t.revision, err = s.tasks.swap(ctx, "task."+t.ID, state, before.revision)
	}
	if err != nil || t.Status == before.Status {
		return err
	}
	if s.observe(t); t.Status.Final() {
		_ = s.conn.Publish(endSubject(t.ID), state) // the log tells of it too, one write later
	}
	return nil
}

// abandon makes sure that a task whose creation seems to have failed never begins. If it exists after all, it is returned.
func (s *Service) abandon(ctx context.Context, id string) (*Task, error) {
	for {
		state, revision, err := s.tasks.get(ctx, "task."+id)
		if state != nil {
			return s.read(ctx, id)
		} else if err == nil {
			_, err = s.tasks.swap(ctx, "task."+id, nil, revision)
		}
		if !errors.Is(err, errConflict) {
			return nil, cmp.Or(err, ErrNotFound)
		}
	}
}
