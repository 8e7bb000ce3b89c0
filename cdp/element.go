package cdp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// appearPatience is how long a selector or a text may take to match.
const appearPatience = time.Second

// Target names an element in one of three ways.
type Target struct{ UID, Selector, Text string }

// IsZero reports whether no element is named.
func (t Target) IsZero() bool { return t == Target{} }

func (t Target) String() string {
	switch {
	case t.UID != "":
		return "[uid=" + t.UID + "]"
	case t.Selector != "":
		return fmt.Sprintf("the selector %.200q", t.Selector)
	}
	return fmt.Sprintf("the text %.200q", t.Text)
}

// Element is an element of one document.
type Element struct {
	world *world
	id    int
	name  string // for messages
}

// uid returns the uid of an id of the library. It needs the browser's lock.
func (w *world) uid(id int) int {
	b := w.frame.tab.browser
	if w.uids[id] == 0 {
		b.lastUID++
		w.uids[id] = b.lastUID
		if !w.gone {
			b.elements[b.lastUID] = Element{w, id, "[uid=" + strconv.Itoa(b.lastUID) + "]"}
		}
	}
	return w.uids[id]
}

func (w *Workspace) element(uid string) (Element, error) {
	b := w.browser
	number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(strings.Trim(uid, "[ "), "uid="), "]"))
	b.mu.Lock()
	defer b.mu.Unlock()
	if element, ok := b.elements[number]; ok && element.world.frame.tab.workspace == w {
		return element, nil
	}
	if err != nil || number < 1 || number > b.lastUID {
		return Element{}, &TargetError{fmt.Sprintf("[uid=%.40s]", uid), "is in no snapshot; take one, and use a number from it"}
	}
	return Element{}, &TargetError{"[uid=" + uid + "]", staleObstacle}
}

// Find returns the one element that a target names. A selector or a text must match a single visible element, or else a hidden one.
func (t *Tab) Find(ctx context.Context, target Target) (Element, error) {
	if target.UID != "" {
		element, err := t.workspace.element(target.UID)
		if err == nil && element.world.frame.tab != t {
			err = &TargetError{element.name, fmt.Sprintf("belongs to tab %s, not tab %s; leave tabId out", element.world.frame.tab.id, t.id)}
		}
		return element, err
	}
	deadline := time.Now().Add(appearPatience)
	for {
		found, err := t.search(ctx, target)
		switch {
		case err != nil:
			return Element{}, err
		case found.count == 1:
			return found.shown[0], nil
		case found.count > 1:
			return Element{}, &TargetError{target.String(), fmt.Sprintf("matches %d elements; use the uid of the one you mean: %s", found.count, strings.Join(found.descriptions, ", "))}
		case found.hidden != nil:
			return *found.hidden, nil
		case time.Now().After(deadline):
			return Element{}, &TargetError{target.String(), "matches nothing on the page; take a snapshot, and use a uid from it"}
		}
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return Element{}, err
		}
	}
}

type matches struct {
	count        int
	shown        []Element
	descriptions []string
	hidden       *Element
}

// search looks for a target in the page and its frames. Matches in the top frame hide those in others.
func (t *Tab) search(ctx context.Context, target Target) (found matches, err error) {
	inTop := false
	err = t.main.eachFrame(ctx, func(ctx context.Context, f *frame) error {
		if inTop {
			return errDocumentGone
		}
		var result struct {
			Shown []struct {
				ID          int
				Description string
			}
			Count, Hidden int
		}
		w, err := f.call(ctx, "query", &result, map[string]string{"selector": target.Selector, "text": target.Text})
		if err != nil {
			return Element{name: target.String()}.explain(err)
		}
		inTop = f.parent == nil && result.Count > 0
		found.count += result.Count
		for _, match := range result.Shown {
			found.shown = append(found.shown, Element{w, match.ID, target.String()})
			if result.Count > 1 || f.parent != nil {
				found.descriptions = append(found.descriptions, fmt.Sprintf("[uid=%d] %s", t.browser.locked(func() int { return w.uid(match.ID) }), match.Description))
			}
		}
		if result.Hidden != 0 && found.hidden == nil {
			found.hidden = &Element{w, result.Hidden, target.String()}
		}
		return nil
	})
	return found, err
}

// call runs a function of the library with the element's id as its first argument.
func (e Element) call(ctx context.Context, function string, out any, args ...any) error {
	if e.tab().browser.locked(func() bool { return e.world.gone && e.tab().obstacle() == nil }) {
		return e.blocked(staleObstacle)
	}
	return e.explain(e.world.call(ctx, function, out, append([]any{e.id}, args...)...))
}

func (e Element) explain(err error) error {
	if message, ok := errors.AsType[refusal](err); ok {
		return e.blocked(string(message))
	} else if errors.Is(err, errDocumentGone) {
		return e.blocked(staleObstacle)
	}
	return err
}

func (e Element) blocked(obstacle string) error { return &TargetError{e.name, obstacle} }

func (e Element) tab() *Tab { return e.world.frame.tab }

// related is another element of the same document.
func (e Element) related(id int) Element { return Element{e.world, id, e.name} }

// Describe says what the element is, such as `button "Send"`.
func (e Element) Describe(ctx context.Context) (description string, err error) {
	err = e.call(ctx, "description", &description)
	return description, err
}

// Box is a rectangle in CSS pixels.
type Box struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
}

// placement maps a frame's viewport into its parent's.
type placement struct{ X, Y, ScaleX, ScaleY float64 }

func (p placement) outward(b Box) Box {
	return Box{p.X + b.Left*p.ScaleX, p.Y + b.Top*p.ScaleY, p.X + b.Right*p.ScaleX, p.Y + b.Bottom*p.ScaleY}
}

func (p placement) inward(b Box) Box {
	return Box{(b.Left - p.X) / p.ScaleX, (b.Top - p.Y) / p.ScaleY, (b.Right - p.X) / p.ScaleX, (b.Bottom - p.Y) / p.ScaleY}
}

// box returns where the element lies in the tab's viewport.
func (e Element) box(ctx context.Context) (box Box, err error) {
	err = e.call(ctx, "boxOf", &box)
	for f := e.world.frame; err == nil && f.parent != nil; f = f.parent.frame {
		var at placement
		err = e.explain(f.parent.call(ctx, "placement", &at, f.owner))
		box = at.outward(box)
	}
	return box, err
}

// UID returns the element's uid, giving it one if it has none.
func (e Element) UID() int { return e.tab().browser.locked(func() int { return e.world.uid(e.id) }) }

// NewUID returns a uid for something that is no element, such as a shape in a canvas.
func (b *Browser) NewUID() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastUID++
	return b.lastUID
}

// ElementAt returns the top document's element at a point.
func (t *Tab) ElementAt(ctx context.Context, at Point) (Element, error) {
	var id int
	w, err := t.main.call(ctx, "idAt", &id, at)
	return Element{w, id, "the element at the point"}, err
}
