package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

// What a task may hold, at most.
const (
	// LongestText bounds, in bytes, each text that goes into the prompt.
	LongestText   = 200_000
	mostFiles     = 100
	mostSecrets   = 100
	deepestSchema = 64
)

func (t Task) checkSizes() error {
	variables := 0
	for name, value := range t.Variables {
		variables += len(name) + len(value)
	}
	for _, limit := range []struct {
		what       string
		size, most int
	}{
		{"bytes of text; send long material as a file", len(t.Task), LongestText},
		{"bytes of instructions", len(t.Instructions), LongestText},
		{"bytes of variables", variables, LongestText},
		{"bytes of schema", len(t.Schema), LongestText},
		{"levels of nesting in its schema", depthOf(t.Schema), deepestSchema},
		{"files", len(t.Files), mostFiles},
		{"secrets", len(t.Secrets), mostSecrets},
	} {
		if limit.size > limit.most {
			return fmt.Errorf("a task may have at most %d %s", limit.most, limit.what)
		}
	}
	return nil
}

func depthOf(value json.RawMessage) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	for depth := 0; deepest <= deepestSchema; deepest = max(deepest, depth) {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return deepest
}

// limitError ends a run that has used up its steps, time or money.
type limitError string

func (e limitError) Error() string { return string(e) }

// clock is a task's time limit, which stands still while the task waits for a person.
type clock struct {
	timer *time.Timer
	due   time.Time
}

func startClock(limit time.Duration, expire func()) *clock {
	return &clock{time.AfterFunc(limit, expire), time.Now().Add(limit)}
}

func (c *clock) left() time.Duration { return time.Until(c.due) }

func (c *clock) suspend() (resume func()) {
	c.timer.Stop()
	left := c.left()
	return func() {
		c.due = time.Now().Add(left)
		c.timer.Reset(left)
	}
}

func (r *run) checkLimits() error {
	if limit := cmp.Or(r.Task.MaxSteps, r.Config.MaxSteps); r.modelSteps() >= limit {
		return limitError(fmt.Sprintf("it reached its limit of %d steps; raise MAX_STEPS or maxSteps to give it more", limit))
	}
	return r.checkCost()
}

// checkCost lets a task lower the operator's limit, but not raise it.
func (r *run) checkCost() error {
	limit := cmp.Or(r.Task.MaxCost, r.Config.MaxCost)
	if r.Config.MaxCost > 0 {
		limit = min(limit, r.Config.MaxCost)
	}
	switch usage := r.result.Usage.Add(r.turnUsage); {
	case limit == 0 || usage.Calls == 0:
	case usage.Cost == nil:
		return limitError("it has a cost limit, but the model's price is unknown; set VLM_PRICE, or drop MAX_COST and maxCost")
	case *usage.Cost >= limit:
		return limitError(fmt.Sprintf("it reached its cost limit of $%g; raise MAX_COST or maxCost to give it more", limit))
	}
	return nil
}
