package agent

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"browseragent/agent/plan"
	"browseragent/cdp"
	"browseragent/tools"
)

// This file runs a tool for the model, inside the checks on secrets and submits.

func (r *run) callTool(ctx context.Context, name string, arguments map[string]any) *tools.Result {
	return r.session.Call(ctx, name, plan.JSON(arguments))
}

// useTool runs a tool for the model, and reports whether that was a submit.
func (r *run) useTool(ctx context.Context, d deed, arguments map[string]any) (result *tools.Result, submit bool, err error) {
	if refusal := r.objection(ctx, d.Name, arguments); refusal != nil {
		return tools.Failure(refusal), false, nil
	}
	if err := r.aimByPixels(ctx, d.Name, arguments); err != nil {
		return tools.Failure(err), false, nil
	}
	var doing intent
	for submit = d.Commits || r.postsForm(ctx, d.Name, arguments); ; submit = true {
		doing = r.intentOf(d, submit)
		if refusal, err := r.clearSubmit(ctx, d, &doing, submit); refusal != nil || err != nil {
			return tools.Failure(cmp.Or(refusal, err)), false, err
		}
		if r.mail.wasTouched() {
			return tools.Failure(errTouched), false, nil
		} else if err := r.keepIntent(ctx, doing); err != nil {
			return nil, false, err
		}
		r.postAllowed.Store(submit)
		r.postHeld.Store(false)
		result = r.callAimed(ctx, d.Name, arguments)
		if r.postAllowed.Store(false); r.browserLost() {
			return nil, false, errBrowserLost
		}
		// The page's script sent a form that we had not foreseen. It was held back, and the action is done again once it is approved.
		if r.journey.Pending = nil; submit || !r.postHeld.Load() {
			break
		}
	}
	r.annotate(result.Point)
	refused := errors.As(result.Err, new(*cdp.TargetError))
	d.result, d.Submit = result, submit && !refused || result.Effect.Submitted
	r.noteOutcome(ctx, d, doing)
	return result, d.Submit, nil
}

var clipboardKeys = regexp.MustCompile(`(?i)\+\s*(key)?(c|x|insert|del(ete)?)\s*$`)

// objection keeps the model from ways around the secrets' origins and masks, and from sending a form again by a reload.
func (r *run) objection(ctx context.Context, name string, arguments map[string]any) error {
	switch {
	case findKind(r.actions, name) == nil || name == "wait_for" && r.guarded() && arguments["expression"] != nil:
		return errors.New("scripts cannot be run in this task")
	case name == "reload" && r.answersSubmit(ctx, textOf(arguments["tabId"])):
		return errors.New("this page is the answer to a submit, which a reload would send again; navigate instead")
	case !r.vault.Conceals():
	case name == "press_key" && clipboardKeys.MatchString(textOf(arguments["key"])), name == "move_pointer" && arguments["mouseButton"] == "middle":
		return errors.New("nothing can be copied in a task with secrets; type the text instead")
	case name == "screenshot":
		return errors.New("each step comes with a picture; no other can be taken in a task with secrets")
	}
	return nil
}

func (r *run) annotate(at *cdp.Point) {
	if at == nil || r.page.screen == nil {
		return
	}
	r.page.pressed = append(r.page.pressed, *at)
	screen, pressed := r.page.screen, r.page.pressed
	r.folder.DrawSoon(r.turnFile("screenshot_annotated.png"), func() []byte {
		canvas := screen.Clone()
		for _, point := range pressed {
			canvas.Target(point.X, point.Y)
		}
		return canvas.PNG()
	})
}
