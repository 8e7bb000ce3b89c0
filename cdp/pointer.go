package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"browseragent/cdp/keys"
	"browseragent/cdp/wire"
)

const (
	pressTries = 5
	// verdictPatience is how soon after a press a document that is not busy says where it landed.
	verdictPatience = 150 * time.Millisecond
)

// Click says how to press.
type Click struct {
	Button    string // "left" if empty
	Double    bool
	Modifiers keys.Chord
	Hold      time.Duration
}

// Spot is an element or, without one, a point.
type Spot struct {
	Element *Element
	Point   Point
}

// Reach returns the point of a spot, scrolling to an element if it must.
func (t *Tab) Reach(ctx context.Context, spot Spot) (Point, error) {
	if spot.Element != nil {
		return spot.Element.aim(ctx, false)
	}
	var page facts
	if _, err := t.main.call(ctx, "facts", &page); err != nil {
		return Point{}, err
	}
	if p := spot.Point; p.X < 0 || p.Y < 0 || p.X >= page.Width || p.Y >= page.Height {
		return Point{}, fmt.Errorf("the point (%g, %g) is outside the viewport of %g×%g; scroll, then give a point in view", p.X, p.Y, page.Width, page.Height)
	}
	return spot.Point, t.main.watch(ctx)
}

func (f *frame) watch(ctx context.Context) error {
	_, err := f.call(ctx, "startWatching", nil)
	return err
}

// Pointer is where the mouse pointer was last put.
func (t *Tab) Pointer() Point { return t.pointer }

var buttonBits = map[string]int{"left": 1, "right": 2, "middle": 4}

// mouse builds an event; held is the button that is down after it.
func mouse(kind string, at Point, button, held string, count, modifiers int) wire.Request {
	force := 0.0
	if held != "" {
		force = 0.5
	}
	return command("Input.dispatchMouseEvent", map[string]any{"type": kind, "x": at.X, "y": at.Y, "button": cmp.Or(button, "none"),
		"buttons": buttonBits[held], "clickCount": count, "modifiers": modifiers, "force": force})
}

func move(to Point, held string) wire.Request { return mouse("mouseMoved", to, held, held, 0, 0) }

// Click presses a spot.
func (t *Tab) Click(ctx context.Context, spot Spot, click Click) error {
	if spot.Element != nil {
		return spot.Element.click(ctx, click)
	}
	at, err := t.Reach(ctx, spot)
	if err != nil {
		return err
	}
	t.acted = t.main
	return t.press(ctx, at, click)
}

func (t *Tab) press(ctx context.Context, at Point, click Click) error {
	button, modifiers := cmp.Or(click.Button, "left"), click.Modifiers.Bits()
	t.pointer = at
	events := append(click.Modifiers.Down(), mouse("mouseMoved", at, "", "", 0, modifiers))
	for count := 1; count == 1 || click.Double && count == 2; count++ {
		events = append(events, mouse("mousePressed", at, button, button, count, modifiers))
		if click.Hold > 0 {
			// Whatever happens, the button is let go.
			_ = t.session.pipeline(ctx, events...)
			_ = sleep(ctx, click.Hold)
			events = nil
		}
		events = append(events, mouse("mouseReleased", at, button, "", count, modifiers))
	}
	return t.session.pipeline(ctx, append(events, click.Modifiers.Up()...)...)
}

// click aims again if the page moved between the aim and the press; the library holds such a press back from the page.
func (e Element) click(ctx context.Context, click Click) error {
	t := e.tab()
	for range pressTries {
		at, err := e.arrive(ctx, true)
		if err != nil {
			return err
		}
		// The guard must be in place before the press, which reaches the page by another way.
		if err := e.explain(e.world.call(ctx, "guardPress", nil)); err != nil {
			return err
		}
		verdict := e.world.session.send(e.world.request("pressVerdict", true, nil))
		t.acted = e.world.frame
		if err := t.press(ctx, at, click); err != nil || !e.world.heldBack(ctx, verdict) {
			return err
		}
	}
	return e.blocked("keeps moving or being covered as the pointer arrives; retry when the page is still")
}

// heldBack reads the verdict on a press. A page that gives none, or has gone, took it.
func (w *world) heldBack(ctx context.Context, verdict <-chan wire.Reply) bool {
	var reply wire.Reply
	select {
	case reply = <-verdict:
	case <-time.After(verdictPatience):
		// A busy page may still owe it, and would give it before the answer to a later call.
		if t := w.frame.tab; t.browser.locked(t.awaitedURL) == "" {
			limited, cancel := context.WithTimeout(ctx, framePatience)
			defer cancel()
			_ = w.call(limited, "facts", nil)
		}
		if len(verdict) == 0 {
			return false
		}
		reply = <-verdict
	}
	var landed evaluation
	return reply.Decode(&landed) == nil && string(landed.Result.Value) == "false"
}

// arrive aims at the element. For a frame in another process it also brings the pointer there, because Chrome routes input by where frames were last drawn.
func (e Element) arrive(ctx context.Context, mustBeEnabled bool) (Point, error) {
	t := e.tab()
	for try := 0; ; try++ {
		at, err := e.aim(ctx, mustBeEnabled)
		if err != nil || e.world.session == t.session {
			return at, err
		}
		t.pointer = at
		var arrived bool
		if err := errors.Join(t.session.call(ctx, move(at, ""), nil), e.explain(e.world.call(ctx, "pointerArrived", &arrived))); err != nil || arrived {
			return at, err
		}
		if try == 30 {
			return at, e.blocked("is in a frame that the pointer does not reach; scroll it into view, then retry")
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return at, err
		}
	}
}

// Hover moves the pointer to a spot and leaves it there.
func (t *Tab) Hover(ctx context.Context, spot Spot) error {
	at, err := t.approach(ctx, spot)
	if err != nil {
		return err
	}
	// Some menus open only on a movement within them.
	return t.session.pipeline(ctx, move(Point{at.X - 0.5, at.Y}, ""), move(at, ""))
}

func (t *Tab) approach(ctx context.Context, spot Spot) (at Point, err error) {
	in := t.main
	if spot.Element != nil {
		at, err = spot.Element.arrive(ctx, false)
		in = spot.Element.world.frame
	} else {
		at, err = t.Reach(ctx, spot)
	}
	if err == nil {
		t.pointer, t.acted = at, in
	}
	return at, err
}
