package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"sync"
	"time"

	"browseragent/cdp"
	"browseragent/cdp/outline"
	"browseragent/graph"
	"browseragent/model/pixels"
	"browseragent/picture"
	"browseragent/tools"
	"browseragent/trajectory"
)

// observation is the page as the model is shown it. No secret is left in it.
type observation struct {
	tab       cdp.TabInfo
	tabs      []cdp.TabInfo
	notes     []string
	snapshot  cdp.Snapshot
	screen    *picture.Canvas   // nil if the page could not be photographed
	marked    []byte            // the picture for the model, at CSS size
	pressed   []cdp.Point       // in this step
	sightings int               // how often this step has asked the locator
	points    map[int]cdp.Point // of the uids that OmniParser found
}

// takeScreenshot looks at the current tab. A page that cannot be read is news for the model; only a browser that cannot be had ends the run.
func (r *run) takeScreenshot(ctx context.Context) (graph.Node, error) {
	r.declineCookies(ctx)
	page := observation{notes: r.page.notes}
	var shot *cdp.Picture
	err := r.withTab(ctx, func(tab *cdp.Tab) error {
		defer func() { page.tab = tab.Info() }()
		if dialog := tab.Dialog(); dialog != nil {
			return fmt.Errorf("a %s is open; answer it with handle_dialog", dialog)
		}
		var err error
		shot, err = r.capture(ctx, tab, &page)
		return err
	})
	if r.browserLost() {
		return recoverRun, nil
	} else if errors.As(err, new(*cdp.StartError)) || ctx.Err() != nil {
		return graph.End, cmp.Or(err, ctx.Err())
	} else if err != nil && page.snapshot.Text == "" {
		page.notes = append(page.notes, "The page cannot be read: "+err.Error()+".")
	}
	page.tabs, _ = r.session.Workspace.Tabs(ctx)
	page.notes = append(page.notes, r.session.Workspace.TakeNotes()...)
	r.page = page
	r.redactPage()
	if page.screen != nil {
		r.keepPictures(ctx, shot)
	}
	r.folder.WriteJSON(r.turnFile("elements.json"), append([]cdp.Mark{}, r.page.snapshot.Marks...))
	return callVLM, nil
}

func (r *run) turnFile(name string) string { return trajectory.Turn(r.modelSteps(), name) }

func (r *run) withTab(ctx context.Context, use func(*cdp.Tab) error) error {
	tab, err := r.session.Workspace.Tab(ctx, "")
	if err != nil {
		return err
	}
	release, err := tab.Hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	return use(tab)
}

// capture takes the picture and, while Chrome draws and packs that, the snapshot.
func (r *run) capture(ctx context.Context, tab *cdp.Tab, page *observation) (shot *cdp.Picture, err error) {
	if _, err := tab.Reach(ctx, cdp.Spot{}); err != nil {
		return nil, err
	}
	var shooting sync.WaitGroup
	shooting.Go(func() { shot, page.screen = r.photograph(ctx, tab) })
	// The walk would keep the page from handing over the picture's frame.
	tab.AwaitFrame(ctx)
	snapshot, err := tab.Snapshot(ctx, cdp.Look{})
	if shooting.Wait(); err == nil {
		page.snapshot = *snapshot
	}
	return shot, err
}

// photograph returns no picture rather than one that may show a secret. shot is nil if the picture has been drawn on.
func (r *run) photograph(ctx context.Context, tab *cdp.Tab) (shot *cdp.Picture, screen *picture.Canvas) {
	var masks []cdp.Box
	// Asked before and after, for a text that comes or goes meanwhile.
	findMasks := func() error {
		if !r.vault.Conceals() {
			return nil
		}
		texts, err := tab.ScreenTexts(ctx)
		for _, text := range texts {
			if text.Password || r.vault.Redact(text.Text) != text.Text {
				masks = append(masks, text.Box)
			}
		}
		return err
	}
	if findMasks() != nil {
		return nil, nil
	}
	shot, err := tab.Screenshot(ctx, cdp.Shot{})
	if err != nil || findMasks() != nil {
		return nil, nil
	}
	if screen, err = picture.Decode(shot.Data, picture.Rect(shot.Area)); err != nil {
		return nil, nil
	}
	for _, box := range masks {
		screen.Mask(picture.Rect(box))
		shot = nil
	}
	return shot, screen
}

func (r *run) redactPage() {
	if !r.vault.Conceals() {
		return
	}
	page, redact := &r.page, r.vault.Redact
	page.snapshot.Text = redact(page.snapshot.Text)
	for i := range page.snapshot.Marks {
		page.snapshot.Marks[i].Name = redact(page.snapshot.Marks[i].Name)
	}
	r.redactLines(page.snapshot.Lines)
	for i := range page.notes {
		page.notes[i] = redact(page.notes[i])
	}
	page.tab.URL, page.tab.Title = redact(page.tab.URL), redact(page.tab.Title)
	for i, tab := range page.tabs {
		page.tabs[i].URL, page.tabs[i].Title = redact(tab.URL), redact(tab.Title)
	}
}

func (r *run) redactLines(lines []outline.Line) {
	for i := 0; i < len(lines) && r.vault.Conceals(); i++ {
		lines[i].Name, lines[i].State = r.vault.Redact(lines[i].Name), r.vault.Redact(lines[i].State)
	}
}

func (r *run) keepPictures(ctx context.Context, shot *cdp.Picture) {
	page := &r.page
	plain := sync.OnceValue(page.screen.PNG)
	if shot != nil {
		plain = func() []byte { return shot.Data }
	}
	if r.Config.OmniParserURL != "" {
		r.addParsedElements(ctx, plain())
	}
	// At CSS size, a point that the model reads off the picture is one that it can click.
	area, screen, marks := page.screen.Area(), page.screen, page.snapshot.Marks
	marked := sync.OnceValue(func() []byte {
		canvas := screen.Resized(image.Pt(int(area.Right), int(area.Bottom))).Clone()
		tools.DrawMarks(canvas, marks)
		return canvas.PNG()
	})
	r.folder.Draw(r.turnFile("screenshot.png"), plain)
	r.folder.Draw(r.turnFile(markedPicture), marked)
	if r.Config.Vision {
		page.marked = marked()
	}
}

const markedPicture = "screenshot_marked.png"

// addParsedElements gives uids to what OmniParser sees and the snapshot lacks.
func (r *run) addParsedElements(ctx context.Context, png []byte) {
	page := &r.page
	elements, err := pixels.Parse(ctx, r.Config.OmniParserURL, png, page.screen.Area())
	if errors.Is(err, pixels.ErrNothingParsed) {
		r.warn("OmniParser failed on a screenshot, so that step went on without it.")
	} else if err != nil && ctx.Err() == nil {
		r.Config.OmniParserURL = ""
		r.warn(fmt.Sprintf("OmniParser is down (%v), so the task goes on without it; check OMNIPARSER_URL.", err))
	}
	page.points = map[int]cdp.Point{}
	known := slices.Clone(page.snapshot.Marks)
	var lines []string
	for _, element := range elements {
		box, name := element.Box, r.vault.Redact(outline.Defuse(element.Content))
		at := cdp.Point{X: (box.Left + box.Right) / 2, Y: (box.Top + box.Bottom) / 2}
		listed := slices.ContainsFunc(known, func(m cdp.Mark) bool {
			return m.Role != "canvas" && m.Role != "pane" && m.Box.Left <= at.X && at.X <= m.Box.Right && m.Box.Top <= at.Y && at.Y <= m.Box.Bottom &&
				(m.Box.Right-m.Box.Left)*(m.Box.Bottom-m.Box.Top) < 30*(box.Right-box.Left)*(box.Bottom-box.Top)
		})
		inCanvas := slices.ContainsFunc(known, func(m cdp.Mark) bool { return m.Role == "canvas" })
		if listed || element.Kind == "text" && !inCanvas && strings.Contains(page.snapshot.Text, name) {
			continue
		}
		uid := r.session.Workspace.Browser().NewUID()
		page.points[uid] = at
		page.snapshot.Marks = append(page.snapshot.Marks, cdp.Mark{UID: uid, Role: "shape", Name: name, Box: cdp.Box(box)})
		lines = append(lines, outline.Line{Depth: 1, UID: uid, Role: "shape", Name: name, State: fmt.Sprintf("at x=%.0f y=%.0f", at.X, at.Y)}.String())
	}
	if len(lines) > 0 {
		page.snapshot.Text += "\nseen in the picture only:\n" + strings.Join(lines, "\n")
	}
}

// declineCookies tries twice a page at most, so that a banner that stays is left to the model.
func (r *run) declineCookies(ctx context.Context) {
	_ = r.withTab(ctx, func(tab *cdp.Tab) error {
		address := tab.Info().URL
		if r.declined[address] > 1 || tab.Dialog() != nil || strings.Contains(strings.ToLower(r.Task.Task+r.Task.Instructions), "accept") && strings.Contains(strings.ToLower(r.Task.Task+r.Task.Instructions), "cookie") {
			return nil
		}
		limited, cancel := context.WithTimeout(ctx, time.Second)
		control := tab.CookieRejection(limited)
		if cancel(); control == nil {
			return nil
		}
		r.declined[address]++
		name, _ := control.Describe(ctx)
		r.postAllowed.Store(true) // some banners are forms
		defer r.postAllowed.Store(false)
		_, err := tab.Act(ctx, func(ctx context.Context) error { return tab.Click(ctx, cdp.Spot{Element: control}, cdp.Click{}) })
		if err == nil {
			note := "A cookie banner was declined with " + name + "."
			r.page.notes = append(r.page.notes, note)
			r.tell(Event{Type: EventNote, Text: note})
		}
		return err
	})
}
