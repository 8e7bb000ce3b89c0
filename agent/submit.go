package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/cdp/outline"
)

// postsForm reports whether an action is known beforehand to send a POST form.
func (r *run) postsForm(ctx context.Context, name string, arguments map[string]any) (posts bool) {
	byEnter, on := name != "click", arguments
	switch key := strings.ToLower(textOf(arguments["key"])); {
	case name == "click", name == "type" && arguments["pressEnter"] == true, name == "press_key" && (strings.HasSuffix(key, "enter") || key == "return"):
	case name == "press_key" && (key == "space" || key == " "):
		byEnter = false
	case name == "fill_form" && arguments["submit"] == true:
		if fields, _ := arguments["fields"].([]any); len(fields) > 0 {
			on, _ = fields[len(fields)-1].(map[string]any)
		}
	default:
		return false
	}
	r.withElement(ctx, on, func(element cdp.Element) { posts = element.PostsForm(ctx, byEnter) })
	return posts
}

// withElement finds the element that arguments name, by default the focused one. The tool reports one that is missing.
func (r *run) withElement(ctx context.Context, arguments map[string]any, use func(cdp.Element)) {
	if at, ok := arguments["at"].(map[string]any); ok {
		arguments = at
	}
	target := cdp.Target{UID: textOf(arguments["uid"]), Selector: textOf(arguments["selector"])}
	if _, typed := arguments["pressEnter"]; target.IsZero() && !typed {
		target.Text = textOf(arguments["text"])
	}
	tab, err := r.session.Workspace.TabOf(target.UID)
	if err != nil {
		tab, err = r.session.Workspace.Tab(ctx, textOf(arguments["tabId"]))
	}
	if err != nil {
		return
	}
	release, err := tab.Hold(ctx)
	if err != nil {
		return
	}
	defer release()
	var element cdp.Element
	var point cdp.Point
	switch {
	case !target.IsZero():
		element, err = tab.Find(ctx, target)
	case arguments["x"] != nil && json.Unmarshal(plan.JSON(arguments), &point) == nil:
		element, err = tab.ElementAt(ctx, point)
	default:
		element, err = tab.Focused(ctx)
	}
	if err == nil {
		use(element)
	}
}

// yes is a plain consent. One with a condition, such as "yes, but cheaper", goes to the model instead.
var yes = regexp.MustCompile(`(?i)^\s*(y|yes|yep|yeah|ok|okay|sure|approved?|confirm(ed)?|proceed|go ahead|do it)([\s,.!]+(yes|approved?|proceed|go ahead|do it|please|thanks))*[\s.!]*$`)

// intentOf counts as a possible submit whatever presses something, since a script may send on any press. Following a link does not count.
func (r *run) intentOf(d deed, submit bool) intent {
	doing := intent{Label: d.label(), Control: family(d.Name) + " " + d.steps[len(d.steps)-1].Targets[""].Name, MaySubmit: submit}
	switch d.Name {
	case "click":
		doing.MaySubmit = submit || !slices.ContainsFunc(r.page.snapshot.Lines, func(line outline.Line) bool {
			return line.Role == "link" && strings.ContainsAny(line.State, "/.#") && strconv.Itoa(line.UID) == textOf(d.Arguments["uid"])
		})
	case "press_key", "handle_dialog", "evaluate", "upload":
		doing.MaySubmit = true
	case "type", "fill_form", "move_pointer":
		doing.MaySubmit = submit || d.Arguments["pressEnter"] == true || d.Arguments["submit"] == true || d.Arguments["mouseButton"] != nil
	}
	return doing
}

// clearSubmit says why an action must not happen now, if so; submit tells that it is known to be one. An error ends the run.
func (r *run) clearSubmit(ctx context.Context, d deed, doing *intent, submit bool) (refusal, err error) {
	j, reason := r.journey, ""
	switch {
	case doing.MaySubmit && j.Doubt != nil:
		reason = fmt.Sprintf("The task was interrupted during %s, which may have been sent. ", r.fill(j.Doubt.Label))
	case doing.MaySubmit && slices.Contains(j.Earlier, doing.Control):
		reason = "This was already sent once before the task was interrupted. "
	case !submit:
		return nil, nil
	}
	if r.mail.hasMessages() {
		return errors.New("not done, because the user has just sent a message; read it first"), nil
	}
	if r.replay != nil && r.repeats(d) {
		return errors.New("not done, because this was already sent in this run; check the page, and finish with done"), nil
	}
	if !r.Task.Approve && reason == "" {
		return nil, nil
	}
	address := ""
	if tab, err := r.session.Workspace.Tab(ctx, ""); err == nil {
		address = tab.Info().URL
	}
	answer, err := r.ask(ctx, r.vault.Redact(fmt.Sprintf("%sApprove %s at %s? Answer yes or no.", reason, r.fill(d.label()), gist(address, 200))), false)
	if doing.approved = yes.MatchString(answer); err != nil || doing.approved {
		return nil, err
	}
	r.mail.putBack(answer)
	return errors.New("the user did not approve this; do not try it again unless their message asks for it"), nil
}
