package agent

import (
	"fmt"
	"regexp"
	"strings"

	"browseragent/model"
	"browseragent/trajectory"
)

// This file decides what the model is shown of an action's result.

// outputChars bounds what all the actions of one step may show the model.
const outputChars = 45000

// report returns an action's outcome for the history, and sets its long output aside for the next call.
func (r *run) report(d deed, moved bool) string {
	result := d.result
	outcome := "ok"
	if result.IsError {
		outcome = "error: " + gist(r.vault.Redact(result.Message), 600)
	} else if d.Name == "scroll" || d.Name == "save_pdf" {
		outcome = result.Message
	}
	if moved && result.Tab != nil {
		outcome += "; a new page, at " + gist(r.vault.Redact(result.Tab.URL), 200)
	}
	for _, note := range result.Notes {
		outcome += "; " + gist(r.vault.Redact(note), 600)
	}
	content := r.vault.Redact(result.Content)
	if result.Image != nil && r.Config.Vision {
		name := fmt.Sprintf("output_%d.png", len(r.outputs))
		r.folder.Write(trajectory.Turn(r.modelSteps()+1, name), result.Image.Data)
		r.outputs = append(r.outputs, model.Part{Text: "The picture from " + d.Name + ":"}, model.Part{Image: result.Image.Data, ImageName: name})
	}
	if content == "" || d.Name == "ask_user" {
		return outcome
	}
	kept := 200
	if d.Name == "extract" {
		kept = 2000 // the model asked for just this
	}
	if len(content) > kept || strings.Contains(content, "\n") {
		r.showOnce("Output of "+gist(d.label(), 200), content)
	}
	// A uid in the history would be taken for one of the current page.
	return outcome + ": " + gist(uidMarks.ReplaceAllString(content, ""), kept)
}

var uidMarks = regexp.MustCompile(`\[uid=\d+\] `)

// showOnce puts a long text beside the page in the next call.
func (r *run) showOnce(title, content string) {
	room := outputChars
	for _, part := range r.outputs {
		room -= len(part.Text)
	}
	if len(content) > room {
		content = strings.ToValidUTF8(content[:max(room, 0)], "") + "\n(cut here: too much was read in one step)"
	}
	r.outputs = append(r.outputs, model.Part{Text: "Shown only this once:\n" + fenced(title+":\n"+content)})
}
