package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"browseragent/agent/plan"
	"browseragent/graph"
	"browseragent/secret"
)

// This file hands a recorded step to the model, and finds where the recording goes on.

const healingTries = 3

// heal asks the model to do the next step alone.
func (r *run) heal(why string) graph.Node {
	p := r.replay
	if p.tries++; p.tries > healingTries {
		return r.leavePlan("The recording of this task no longer fits the site. Go on with the task from here by yourself.")
	}
	p.healing = true
	step := p.steps[p.next]
	r.result.Healed = r.result.Healed || !step.Judgement
	r.tell(Event{Type: EventNote, Text: fmt.Sprintf("Recorded step %d %s.", p.next+1, why)})
	return r.handToModel(fmt.Sprintf("You are repeating a recording of this task. Its next step %s. The step was:\n%s\nDo only this step, or what must come before it; the recording then goes on by itself.",
		why, fenced(step.String()+"\nIts purpose: "+step.Reasoning)))
}

// handToModel also shows what the replay has read, the newest first in case not all of it fits.
func (r *run) handToModel(notice string) graph.Node {
	r.notify(notice)
	for _, kept := range slices.Backward(r.replay.readings) {
		r.showOnce(kept.title, kept.content)
	}
	return checkUpdates
}

// healedBy moves the replay past the steps that the model has done.
func (r *run) healedBy(ctx context.Context, deeds []deed) {
	p := r.replay
	var done []plan.Step
	for _, d := range deeds {
		for i, step := range d.accomplished() {
			step.Commits = d.Submit && i == len(d.steps)-1
			if done = append(done, step); step.Commits {
				p.sent = append(p.sent, step)
			}
		}
	}
	if !p.healing {
		return
	}
	p.healing = false
	wanted, before := p.steps[p.next], p.next
	if at := slices.IndexFunc(done, func(s plan.Step) bool { return r.sameStep(s, wanted) }); at >= 0 {
		p.next++
		r.recorder.inherit(wanted, len(done)-at)
	} else if at := r.lastOfKind(done, wanted, p.steps[p.next+1:]); at >= 0 {
		// If the recorded target is there now, the model has only cleared the way to it.
		if _, found := r.resolve(ctx, wanted, 0); wanted.Judgement || !found || done[at].Commits {
			p.next++
			r.recorder.inherit(wanted, len(done)-at)
		}
	}
	// The model may have gone further than it was asked to.
	for p.next > before && p.next < len(p.steps) && slices.ContainsFunc(done, func(s plan.Step) bool { return r.sameStep(s, p.steps[p.next]) && !r.sameStep(s, wanted) }) {
		p.next++
	}
	if sent := slices.IndexFunc(done, func(s plan.Step) bool { return s.Commits }); sent >= 0 && !slices.ContainsFunc(p.steps[before:p.next], plan.Step.Submits) {
		if at := slices.IndexFunc(p.steps[p.next:], func(s plan.Step) bool { return s.Submits() && r.sameStep(done[sent], s) }); at >= 0 {
			p.next += at + 1
		} else if slices.ContainsFunc(p.steps[p.next:], plan.Step.Submits) && deeds[len(deeds)-1].result.Effect.Navigated {
			r.leavePlan("You have sent something that the recording does not know, so it is no longer followed. Go on with the task from here, and send nothing twice.")
		}
	}
	if p.next > before {
		p.tries = 0
	}
}

// lastOfKind finds the deed that stands for a step: one of its kind that is not a later step of the plan.
func (r *run) lastOfKind(done []plan.Step, wanted plan.Step, later []plan.Step) int {
	for i, step := range slices.Backward(done) {
		if family(step.Action) == family(wanted.Action) && !slices.ContainsFunc(later, func(s plan.Step) bool { return r.sameStep(step, s) }) {
			return i
		}
	}
	return -1
}

// family groups the actions that can stand in for each other.
func family(action string) string {
	switch action {
	case "type", "fill_form", "select":
		return "enter"
	case "click", "navigate", "press_key", "open":
		return "go"
	}
	return action
}

func (r *run) sameStep(a, b plan.Step) bool {
	if len(a.Targets) == 0 || len(b.Targets) == 0 {
		return r.fill(a.String()) == r.fill(b.String())
	}
	return family(a.Action) == family(b.Action) && strings.EqualFold(r.fill(fmt.Sprint(a.Targets)), r.fill(fmt.Sprint(b.Targets)))
}

// inherit keeps the nature of a healed step in the one that replaces it, which lies some steps back in the recording.
func (rec *recorder) inherit(old plan.Step, back int) {
	if back > len(rec.steps) {
		return
	}
	step := &rec.steps[len(rec.steps)-back]
	step.Judgement, step.Reads, step.Commits = old.Judgement || step.Judgement, old.Reads, old.Commits || step.Commits
	// Callers know the old step's variable by its name, whatever the field is called now.
	oldName, newName := secret.Placeholder.FindStringSubmatch(old.String()), secret.Placeholder.FindStringSubmatch(string(plan.JSON(step.Arguments)))
	if oldName == nil || newName == nil || oldName[1] == newName[1] || rec.variables[oldName[1]] != rec.variables[newName[1]] || rec.variables[newName[1]] == "" {
		return
	}
	step.Arguments = plan.MapTexts(step.Arguments, func(text string) string { return strings.ReplaceAll(text, newName[0], oldName[0]) }).(map[string]any)
	if !slices.ContainsFunc(rec.steps, func(s plan.Step) bool { return strings.Contains(s.String(), newName[0]) }) {
		delete(rec.variables, newName[1])
	}
}
