package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/cdp/outline"
	"browseragent/graph"
)

const (
	// targetPatience is how long a recorded target may take to appear. The recording had a model's thinking between its steps.
	targetPatience = 2 * time.Second
	// readingChars is how much of an earlier page is kept for the fresh answer.
	readingChars = 6000
)

// replay is the progress through a recorded plan.
type replay struct {
	steps    []plan.Step
	next     int         // past the end once the model has taken over
	healing  bool        // the model has been asked to do the next step
	tries    int         // how often, for this step
	sent     []plan.Step // the submits that have happened
	readings []reading
}

type reading struct{ title, content string }

func (p *replay) following() bool { return !p.healing && p.next <= len(p.steps) }

// leavePlan leaves the rest of the task to the model.
func (r *run) leavePlan(why string) graph.Node {
	p := r.replay
	if p == nil || p.next > len(p.steps) {
		return checkUpdates
	}
	p.next, p.healing = len(p.steps)+1, false
	return r.handToModel(why)
}

// followPlan does the next recorded step, or hands it to the model.
func (r *run) followPlan(ctx context.Context) (graph.Node, error) {
	p := r.replay
	if p.next == len(p.steps) {
		return r.leavePlan("The steps above were repeated from a recording of this task, with this run's values. Check the page, then give a fresh answer with done, or finish what is missing."), nil
	}
	step := p.steps[p.next]
	r.declineCookies(ctx)
	r.page = observation{notes: r.page.notes}
	if step.Judgement {
		return r.heal("depends on what the page says today, so decide it afresh"), nil
	}
	a, found := r.resolve(ctx, step, targetPatience)
	if !found {
		return r.heal("no longer fits, because its target was not found"), ctx.Err()
	}
	if step.Reads {
		r.keepReading(ctx)
	}
	r.journey.Open = openStep{Record: stepRecord{Replayed: true, URL: r.page.tab.URL, Reasoning: step.Reasoning}}
	d, err := r.perform(ctx, a)
	if d.result == nil {
		return graph.End, err
	}
	d.steps[0].Reads = step.Reads
	// What was read is for the fresh answer.
	if r.outputs = nil; d.result.Content != "" && d.Name != "ask_user" {
		p.readings = append(p.readings, reading{"Output of " + gist(d.label(), 200), uidMarks.ReplaceAllString(r.vault.Redact(d.result.Content), "")})
	}
	problem := missingEffect(step, d)
	happened := d.result.Effect.Submitted || d.Submit && problem == ""
	if happened {
		p.sent = append(p.sent, d.steps...)
	}
	if problem != "" && !d.Failed {
		d.Failed, d.Outcome = true, d.Outcome+"; but "+problem
	}
	r.finishStep([]deed{d}, 0)
	switch {
	case err != nil:
		return graph.End, err
	case problem == "":
		p.next, p.tries = p.next+1, 0
	case happened:
		r.leavePlan("The last recorded step was sent, but did not have its usual effect. Do not send it again. See what the page says, and go on or finish from there.")
	default:
		return r.heal("did not work: " + problem), nil
	}
	return checkUpdates, nil
}

func missingEffect(step plan.Step, d deed) string {
	switch effect := d.result.Effect; {
	case d.Failed:
		return "it failed"
	case effect.Status >= 400:
		return fmt.Sprintf("the server answered %d", effect.Status)
	case step.Effect.Navigates && !effect.Navigated:
		return "it led to no new page, as it did in the recording"
	case step.Effect.Asks != effect.Dialog:
		return "a dialog came or stayed away, unlike in the recording"
	// Pages also post in the background, so only a step that was meant to send must do so.
	case step.Effect.Posts && !effect.Submitted && (step.Commits || d.Submit):
		return "it sent nothing, as it did in the recording"
	}
	return ""
}

// resolve turns a step into an action on today's page.
func (r *run) resolve(ctx context.Context, step plan.Step, patience time.Duration) (a action, found bool) {
	a = action{Name: step.Action, Commits: step.Commits, Arguments: map[string]any{}}
	maps.Copy(a.Arguments, step.Arguments)
	if step.Action == "extract" {
		a.Name, a.Arguments = "get_text", map[string]any{} // the call for the answer does the extracting
	}
	r.page.tabs, _ = r.session.Workspace.Tabs(ctx)
	if at := slices.IndexFunc(r.page.tabs, func(tab cdp.TabInfo) bool { return tab.Current }); at >= 0 {
		r.page.tab = r.page.tabs[at]
		r.page.tab.URL = r.vault.Redact(r.page.tab.URL)
	}
	for deadline := time.Now().Add(patience); !r.findTargets(ctx, step, a.Arguments); {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return a, false
		}
		time.Sleep(100 * time.Millisecond)
	}
	if step.Action == "fill_form" {
		field := a.Arguments
		if a.Arguments = (map[string]any{"fields": []any{field}}); field["submit"] == true {
			a.Arguments["submit"] = true
		}
		delete(field, "submit")
	}
	return a, true
}

func (r *run) findTargets(ctx context.Context, step plan.Step, arguments map[string]any) bool {
	if len(step.Targets) > 0 {
		// A rival of the same name may lie anywhere on the page.
		if r.page.snapshot.Lines = r.pageLines(ctx, false); slices.ContainsFunc(r.page.snapshot.Lines, func(l outline.Line) bool { return l.Unread }) {
			r.page.snapshot.Lines = r.pageLines(ctx, true)
		}
	}
	for key, target := range step.Targets {
		if key == "tabId" {
			if target.Place < 1 || target.Place > len(r.page.tabs) {
				return false
			}
			arguments[key] = r.page.tabs[target.Place-1].ID
			continue
		}
		target.Name, target.Near = r.fill(target.Name), r.fill(target.Near)
		uid := target.Find(r.page.snapshot.Lines)
		if uid == 0 {
			return false
		} else if key == "" {
			arguments["uid"] = strconv.Itoa(uid)
		} else {
			arguments[key] = map[string]any{"uid": strconv.Itoa(uid)}
		}
	}
	return true
}

func (r *run) keepReading(ctx context.Context) {
	r.replay.readings = append(r.replay.readings, reading{fmt.Sprintf("The page before step %d", len(r.steps)+1), r.pageReading(ctx, readingChars)})
}

// pageReading is the start of the current page, to be shown when its uids no longer hold.
func (r *run) pageReading(ctx context.Context, chars int) string {
	var text []rune
	_ = r.withTab(ctx, func(tab *cdp.Tab) error {
		snapshot, err := tab.Snapshot(ctx, cdp.Look{})
		if err == nil {
			text = []rune(uidMarks.ReplaceAllString(r.vault.Redact(tab.Info().Heading()+"\n"+snapshot.Text), ""))
		}
		return err
	})
	return string(text[:min(len(text), chars)])
}

// repeats reports whether a submit has already happened as often as the plan has it.
func (r *run) repeats(d deed) bool {
	step := d.steps[len(d.steps)-1]
	count := func(steps []plan.Step) int {
		return len(slices.DeleteFunc(slices.Clone(steps), func(other plan.Step) bool { return !r.sameStep(step, other) }))
	}
	return count(r.replay.sent) >= max(count(r.replay.steps), 1)
}
