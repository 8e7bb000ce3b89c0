package cdp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"browseragent/cdp/outline"
)

const (
	defaultSnapshotChars = 8000
	// largestOverrun bounds how far the viewport's controls may take a snapshot past its budget, in bytes.
	largestOverrun = 200000
)

// Look says what a snapshot should hold. The zero value is the screen and what lies nearest.
type Look struct {
	Root        *Element
	Interactive bool
	Find        string
	Offset      int
}

// Snapshot is what a person can see and operate in a tab.
type Snapshot struct {
	Text    string
	Lines   []outline.Line // all that was walked, which may be more than Text shows
	Marks   []Mark         // the elements on screen that have a uid
	Overlay bool           // something covers the page
}

// Mark is an element of a snapshot with its place in the viewport.
type Mark struct {
	UID  int    `json:"uid"`
	Role string `json:"role"`
	Name string `json:"name"`
	Box  Box    `json:"box"`
}

// view is the library's snapshot of one document.
type view struct {
	Title, Type string
	Suspects    int
	Overlay     bool
	Lines       []viewLine
}

type viewLine struct {
	outline.Line
	world *world
	ID    int
	Box   *Box
	Frame *struct {
		placement
		ID   int
		View Box
	}
}

// Snapshot walks the page and its frames.
func (t *Tab) Snapshot(ctx context.Context, look Look) (*Snapshot, error) {
	budget := cmp.Or(t.browser.options.SnapshotChars, defaultSnapshotChars)
	options := map[string]any{"budget": budget, "whole": look.Offset > 0 && look.Find == "", "find": look.Find}
	if look.Interactive {
		options["budget"] = budget * 5 // most of what is walked is then left out
	}
	top := t.main
	if look.Root != nil {
		top, options["root"] = look.Root.world.frame, look.Root.id
	}
	page, err := top.view(ctx, options, nil)
	if look.Root != nil {
		err = look.Root.explain(err)
	}
	if err != nil {
		return nil, err
	}
	if top == t.main {
		t.browser.mu.Lock()
		t.title = page.Title
		t.browser.mu.Unlock()
	}
	if page.Type == pdfType {
		return &Snapshot{Text: "This is a PDF document; read it with get_text."}, nil
	}
	snapshot := &Snapshot{Overlay: page.Overlay}
	lines := make([]outline.Line, len(page.Lines))
	for i, line := range page.Lines {
		if line.ID != 0 {
			line.UID = t.browser.locked(func() int { return line.world.uid(line.ID) })
		}
		lines[i] = line.Line
		if line.Box != nil && !line.Covered && line.Gap == 0 {
			snapshot.Marks = append(snapshot.Marks, Mark{line.UID, cmp.Or(line.Role, "text"), line.Name, *line.Box})
		}
	}
	snapshot.Lines = lines
	budget -= utf8.RuneCountInString(t.Info().Heading()) + 1
	snapshot.Text = outline.Render(slices.Clone(lines), outline.Options{Budget: budget, Interactive: look.Interactive, Find: look.Find, Offset: look.Offset})
	if limit := utf8.UTFMax*max(budget, 0) + largestOverrun; len(snapshot.Text) > limit {
		whole := snapshot.Text[:strings.LastIndexByte(snapshot.Text[:limit], '\n')+1]
		snapshot.Text = whole + "The screen holds more than a snapshot can; use selector or find."
	}
	return snapshot, nil
}

// Heading is the line that names a tab in a result.
func (info TabInfo) Heading() string {
	title := []rune(outline.Defuse(info.Title))
	if len(title) > 0 {
		title = append(title[:min(len(title), 150)], ' ')
	}
	return "tab " + info.ID + ": " + string(title) + "(" + outline.Defuse(shortURL(info.URL)) + ")"
}

// view returns the frame's lines with those of its frames in place. shown is the part of its viewport that is on screen; nil for all.
func (f *frame) view(ctx context.Context, options map[string]any, shown *Box) (*view, error) {
	if options = maps.Clone(options); shown != nil {
		options["view"] = shown
	}
	var page *view
	var w *world
	for more := true; more; {
		var err error
		var encoded string
		if w, err = f.call(ctx, "snapshotJSON", &encoded, options); err != nil {
			return nil, err
		}
		page = &view{}
		if err = json.Unmarshal([]byte(encoded), page); err != nil {
			return nil, err
		}
		if more = page.Suspects > 0; more {
			more, _ = w.learnRoots(ctx)
		}
	}
	delete(options, "root")
	own, inner := page.Lines, make([][]viewLine, len(page.Lines))
	var owners []int
	for i := range own {
		if own[i].world = w; own[i].Frame != nil {
			owners = append(owners, i)
		}
	}
	concurrently(len(owners), framesAtOnce, func(n int) {
		i := owners[n]
		inner[i], own[i].State = w.viewChild(ctx, own[i], options)
	})
	page.Lines = nil
	for i, line := range own {
		page.Lines = append(append(page.Lines, line), inner[i]...)
	}
	return page, nil
}

// viewChild returns the lines of the frame in an element, or else what keeps it from being read.
func (w *world) viewChild(ctx context.Context, owner viewLine, options map[string]any) (lines []viewLine, state string) {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	t, at := w.frame.tab, owner.Frame
	child := w.child(ctx, at.ID)
	if child == nil {
		return nil, ""
	}
	if t.browser.locked(func() bool { l := t.activity.loading(child.id); return l != nil && !l.committed }) {
		return nil, "loading"
	}
	shown := at.inward(at.View)
	if owner.Gap > 0 {
		shown = Box{Right: 1e6, Bottom: 1e6}
	}
	page, err := child.view(ctx, options, &shown)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, "not answering"
	case err != nil:
		return nil, "unreadable"
	case page.Type == pdfType:
		return nil, "PDF; read it with get_text"
	}
	for i := range page.Lines {
		line := &page.Lines[i]
		line.Depth += owner.Depth + 1
		line.Gap += owner.Gap
		line.Covered = line.Covered || owner.Covered
		if line.Box != nil {
			line.Box = new(at.outward(*line.Box))
		}
	}
	return page.Lines, ""
}
