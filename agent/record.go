package agent

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"browseragent/agent/plan"
	"browseragent/secret"
)

// recorder builds the plan of a run as it goes.
type recorder struct {
	steps     []plan.Step
	variables map[string]string
	answers   string // all that the user has answered
}

func newRecorder(variables map[string]string) recorder {
	r := recorder{variables: map[string]string{}}
	maps.Copy(r.variables, variables)
	return r
}

func (rec *recorder) add(record stepRecord, deeds []deed) {
	reads := record.Memory != ""
	for _, d := range deeds {
		if d.Name == "ask_user" {
			rec.answers += "\n" + d.result.Content
		}
		if d.Name == "done" || d.Name == "screenshot" || d.Name == "list_tabs" {
			continue
		}
		for i, step := range d.accomplished() {
			step.Reasoning, step.Reads = gist(record.Reasoning, 200), step.Reads || reads
			if reads = false; i == len(d.steps)-1 {
				effect := d.result.Effect
				step.Effect = plan.Effect{Navigates: effect.Navigated, Posts: effect.Submitted, Asks: effect.Dialog}
			}
			rec.nameValues(&step)
			rec.steps = append(rec.steps, step)
		}
	}
}

// accomplished returns the steps that were done: all, or those of a form before the field that failed.
func (d deed) accomplished() []plan.Step {
	if !d.Failed {
		return d.steps
	}
	filled, _ := d.result.Data["filled"].(int)
	return d.steps[:min(filled, max(len(d.steps)-1, 0))]
}

// nameValues turns what a step enters into a variable, named after its field.
func (rec *recorder) nameValues(step *plan.Step) {
	key := map[string]string{"type": "text", "fill_form": "value", "select": "values", "search": "query", "handle_dialog": "promptText"}[step.Action]
	entered := step.Arguments[key]
	if list, ok := entered.([]any); ok && len(list) == 1 {
		entered = list[0]
	}
	value, ok := entered.(string)
	if step.Arguments = maps.Clone(step.Arguments); !ok {
		return
	}
	step.Arguments[key] = value
	if len(value) > 2 && strings.Contains(rec.answers, value) {
		step.Judgement = true // it came from the user, who will be asked again
	}
	if step.Judgement || value == "" || secret.Placeholder.MatchString(value) {
		return
	}
	target := step.Targets[""]
	stem := cmp.Or(plan.Slug(target.Name), plan.Slug(target.Near), plan.Slug(key))
	name := stem
	for n := 2; rec.variables[name] != "" && rec.variables[name] != value; n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	rec.variables[name], step.Arguments[key] = value, "{{"+name+"}}"
}

// recordedPlan is the run as it can be repeated.
func (r *run) recordedPlan() *plan.Plan {
	rec, t := r.recorder, r.Task
	p := &plan.Plan{Format: plan.Format, Variables: map[string]string{}, Steps: []plan.Step{}, Secrets: r.vault.Listed(),
		Task: r.vault.Redact(plan.Abstract(t.Task, rec.variables)), StartURL: r.vault.Redact(cmp.Or(r.givenStartURL, r.startedAt))}
	t.Instructions = r.vault.Redact(t.Instructions)
	if options := plan.JSON(t.Shape); string(options) != "{}" {
		p.Options = options
	}
	for name, value := range rec.variables {
		if r.vault.Has(name) {
			continue
		}
		p.Variables[name] = r.vault.Redact(value)
	}
	for _, file := range t.Files {
		p.Files = append(p.Files, file.Name)
	}
	// A control that shows what was entered before it, such as a suggestion, follows that value.
	entered := maps.Clone(t.Variables)
	if entered == nil {
		entered = map[string]string{}
	}
	for _, step := range rec.steps {
		step.Targets = maps.Clone(step.Targets)
		for key, target := range step.Targets {
			if step.Action == "click" || step.Action == "move_pointer" {
				target.Name = plan.Abstract(target.Name, entered)
			}
			target.Near = plan.Abstract(target.Near, entered)
			step.Targets[key] = target
		}
		for _, used := range secret.Placeholder.FindAllStringSubmatch(string(plan.JSON(step.Arguments)), -1) {
			if value, ok := rec.variables[used[1]]; ok {
				entered[used[1]] = value
			}
		}
		p.Steps = append(p.Steps, step)
	}
	return p
}
