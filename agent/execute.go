package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/graph"
	"browseragent/model"
	"browseragent/tools"
)

// stepRecord is a step as run.json keeps it.
type stepRecord struct {
	Step       int            `json:"step"`
	Turn       *int           `json:"turn,omitempty"` // its folder; a replayed step has none
	Replayed   bool           `json:"replayed,omitempty"`
	URL        string         `json:"url"`
	Reasoning  string         `json:"reasoning,omitempty"`
	Memory     string         `json:"memory,omitempty"`
	Actions    []actionRecord `json:"actions"`
	Usage      model.Usage    `json:"usage"`
	DurationMs int64          `json:"durationMs"`
}

type actionRecord struct {
	action
	Outcome string `json:"outcome"`
	Failed  bool   `json:"failed,omitempty"`
	Submit  bool   `json:"submit,omitempty"`
}

// deed is an action that was tried.
type deed struct {
	actionRecord
	steps  []plan.Step // as a plan would keep it
	result *tools.Result
	ends   bool // the batch
}

// label names the action by its targets, since uids mean nothing later.
func (d deed) label() string {
	var parts []string
	for _, s := range d.steps {
		parts = append(parts, s.String())
	}
	if d.Name == "done" || len(parts) == 0 {
		return d.Name
	}
	return clipped(strings.Join(parts, "; "), 600) // typed spaces matter
}

func (d deed) line() string { return d.label() + " → " + d.Outcome }

// runsUnseen reports whether the action was meant for a page that the model has not seen, and may be done there.
func (a action) runsUnseen() bool {
	return a.NextPage && !a.Commits && a.Name != "done" && a.Name != "ask_user"
}

// executeAction runs the reply's batch.
func (r *run) executeAction(ctx context.Context) (graph.Node, error) {
	record := stepRecord{Turn: new(r.modelSteps()), URL: r.page.tab.URL, Reasoning: r.reply.Reasoning, Memory: r.reply.Memory}
	r.journey.Open = openStep{Record: record}
	var deeds []deed
	var err error
	unseen := false // the batch has left the page that the model saw
	for _, a := range r.reply.Actions {
		if unseen && !a.runsUnseen() {
			break
		}
		var d deed
		if d, err = r.perform(ctx, a); errors.Is(err, errBrowserLost) {
			return recoverRun, nil
		} else if d.result != nil {
			deeds = append(deeds, d)
		}
		if err != nil || d.ends {
			break
		}
		if d.result.Effect.Navigated {
			unseen, r.page.screen = true, nil
		}
	}
	r.finishStep(deeds, len(r.reply.Actions)-len(deeds))
	if err != nil || r.result.Status != "" {
		return graph.End, err
	}
	err = r.watchForLoop(deeds)
	if r.replay != nil {
		r.healedBy(ctx, deeds)
	}
	return checkUpdates, err
}

// finishStep enters the open step in the history and the records.
func (r *run) finishStep(deeds []deed, skipped int) {
	record := r.journey.Open.Record
	var outcomes []string
	record.Actions = nil
	for _, d := range deeds {
		record.Actions = append(record.Actions, d.actionRecord)
		outcomes = append(outcomes, d.line())
	}
	r.enterStep(record, outcomes, skipped)
	r.journey.Open, r.journey.Restarts = openStep{}, 0
	for _, d := range deeds {
		if d.Name == "ask_user" && !d.Failed {
			r.history.addMessage(d.result.Content)
		}
	}
	r.recorder.add(record, deeds)
}

func (r *run) enterStep(record stepRecord, outcomes []string, skipped int) {
	lines := []string{fenced(strings.Join(outcomes, "\n"))}
	if skipped > 0 {
		lines = append(lines, fmt.Sprintf("The %d action(s) after that were not run, because of that outcome.", skipped))
	}
	record.Step, record.Usage = len(r.steps)+1, r.turnUsage
	record.DurationMs, r.stepBegan = time.Since(r.stepBegan).Milliseconds(), time.Now()
	r.steps = append(r.steps, record)
	r.result.Usage, r.turnUsage, r.turnCalls = r.result.Usage.Add(r.turnUsage), model.Usage{}, 0
	r.history.addStep(record.Step, record.Reasoning, record.Memory, lines)
}

// perform does one action, after the checks that stand between any two. An error ends the run.
func (r *run) perform(ctx context.Context, a action) (d deed, err error) {
	if _, err := r.holdIfPaused(ctx); err != nil {
		return d, err
	}
	d.action = a
	arguments := plan.MapTexts(a.Arguments, r.fill).(map[string]any)
	d.steps = r.describe(ctx, a)
	if kind := ownAction(a.Name); r.mail.wasTouched() {
		d.result = tools.Failure(errTouched)
	} else if kind != nil {
		d.result, err = kind.run(r, ctx, arguments)
	} else {
		d.result, d.Submit, err = r.useTool(ctx, d, arguments)
	}
	if errors.Is(err, errBrowserLost) {
		return deed{}, err
	} else if d.result == nil {
		d.result = tools.Failure(err)
	}
	result, effect := d.result, d.result.Effect
	if errors.As(result.Err, new(*cdp.StartError)) {
		err = result.Err
	}
	if d.Submit {
		r.result.Submits++
	}
	d.Failed = result.IsError
	newTab := result.Tab != nil && r.page.tab.ID != "" && result.Tab.ID != r.page.tab.ID
	// The page that answers a commit, or reports an error, must be seen.
	mustBeSeen := effect.Navigated && (a.Commits || effect.Status >= 400)
	// The next action could break off a request that is still under way.
	unanswered := effect.Waiting || effect.Overdue && d.Submit && !effect.Navigated
	d.ends = result.IsError || mustBeSeen || unanswered || effect.Dialog || newTab || a.Name == "done" || a.Name == "ask_user" || a.Name == "close_tab"
	d.Outcome = r.vault.Redact(r.report(d, effect.Navigated || newTab))
	if a.Name != "done" || d.Failed {
		r.tell(Event{Type: EventAction, Step: len(r.steps) + 1, Text: d.line()})
	}
	open := &r.journey.Open
	open.Record.Actions, open.Outcomes = append(open.Record.Actions, d.actionRecord), append(open.Outcomes, d.line())
	return d, err
}
