package cdp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/segmentio/encoding/json"

	"browseragent/cdp/js"
	"browseragent/cdp/wire"
	"browseragent/guard"
)

// frame is a place for documents. Frames are found from the top down, through their elements.
type frame struct {
	tab    *Tab
	id     string
	parent *world // nil for the top frame
	owner  int    // the id of its element in parent
}

// world is our library in one document.
type world struct {
	frame   *frame
	session *session
	context proto.RuntimeExecutionContextID
	library proto.RuntimeRemoteObjectID
	url     *url.URL // its scheme and host
	origin  string
	skew    time.Duration // how far the page's clock is ahead of ours

	uids     map[int]int    // by the library's id
	children map[int]*frame // by the id of their element
	gone     bool
}

// facts is what the library says of its document.
type facts struct {
	Now                      int64
	HookedEarly              bool
	URL, Origin, Title, Type string
	Width, Height, Scale     float64
}

func (f *frame) session() *session {
	if s := f.tab.session.link.targets[f.id]; s != nil {
		return s
	} else if f.parent != nil {
		return f.parent.session
	}
	return f.tab.session
}

// world returns the library in the frame's document, and puts it there at the first need.
func (f *frame) world(ctx context.Context) (*world, error) {
	t, b := f.tab, f.tab.browser
	b.mu.Lock()
	w, s, refused := t.worlds[f.id], f.session(), t.refused()
	if w != nil && w.session == s || refused != nil {
		b.mu.Unlock()
		return w, refused
	}
	t.forgetWorld(f.id)
	w = &world{frame: f, session: s, uids: map[int]int{}, children: map[int]*frame{}}
	t.worlds[f.id] = w
	b.mu.Unlock()
	if err := w.load(ctx); err != nil {
		w.forget()
		if errors.As(err, new(*wire.Error)) {
			err = errDocumentGone
		}
		return nil, err
	}
	return w, nil
}

func (w *world) load(ctx context.Context) error {
	var created proto.PageCreateIsolatedWorldResult
	if err := w.session.call(ctx, proto.PageCreateIsolatedWorld{FrameID: proto.PageFrameID(w.frame.id), WorldName: "browser-agent"}, &created); err != nil {
		return err
	}
	w.context = created.ExecutionContextID
	var evaluated evaluation
	if err := w.session.call(ctx, proto.RuntimeEvaluate{Expression: js.Library, ContextID: w.context}, &evaluated); err != nil {
		return err
	} else if err := evaluated.failure(); err != nil {
		return err
	}
	w.library = evaluated.Result.ObjectID
	var page facts
	if err := w.call(ctx, "facts", &page); err != nil {
		return err
	}
	w.origin = page.Origin
	w.url = guard.SiteOf(page.URL)
	if err := w.checkReadable(ctx); err != nil {
		return err
	}
	if w.session.link.process == nil {
		w.skew = time.Until(time.UnixMilli(page.Now))
	}
	if !page.HookedEarly && page.URL != "about:blank" {
		return w.learnListeners(ctx)
	}
	return nil
}

func (w *world) forget() {
	t := w.frame.tab
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.worlds[w.frame.id] == w {
		t.forgetWorld(w.frame.id)
	}
}

func (t *Tab) forgetWorld(frameID string) {
	w := t.worlds[frameID]
	if w == nil {
		return
	}
	w.gone = true
	delete(t.worlds, frameID)
	for _, uid := range w.uids {
		delete(t.browser.elements, uid)
	}
	for _, child := range w.children {
		t.forgetWorld(child.id)
	}
}

func (t *Tab) forgetWorlds() {
	for frameID := range t.worlds {
		t.forgetWorld(frameID)
	}
}

// clock gives a time of ours in the page's milliseconds.
func (w *world) clock(at time.Time) int64 { return at.Add(w.skew).UnixMilli() }

// evaluation is the outcome of running script.
type evaluation struct {
	Result           remoteObject
	ExceptionDetails *struct {
		Text      string
		Exception remoteObject
	}
}

type remoteObject struct {
	Type, Subtype, ClassName, Description, UnserializableValue string

	ObjectID                   proto.RuntimeRemoteObjectID
	Value, DeepSerializedValue json.RawMessage
}

func (e *evaluation) failure() error {
	if e.ExceptionDetails == nil {
		return nil
	}
	var message string
	if json.Unmarshal(e.ExceptionDetails.Exception.Value, &message) == nil {
		return refusal(message)
	}
	return fmt.Errorf("the page could not be read (%.300s); reload it", e.ExceptionDetails.Exception.Description)
}

func (w *world) request(function string, byValue bool, args []any) wire.Command {
	arguments := []map[string]any{{"value": function}}
	for _, arg := range args {
		if object, ok := arg.(proto.RuntimeRemoteObjectID); ok {
			arguments = append(arguments, map[string]any{"objectId": object})
		} else {
			arguments = append(arguments, map[string]any{"value": arg})
		}
	}
	return command("Runtime.callFunctionOn", map[string]any{
		"objectId": w.library, "functionDeclaration": "function (name, ...args) { return this[name](...args); }",
		"arguments": arguments, "returnByValue": byValue, "awaitPromise": true,
	})
}

func (w *world) run(ctx context.Context, request wire.Request, limit time.Duration) (remoteObject, error) {
	var e evaluation
	err := w.session.callWithin(ctx, limit, request, &e)
	if errors.As(err, new(*wire.Error)) {
		w.forget()
		err = errDocumentGone
	} else if err == nil {
		err = e.failure()
	}
	return e.Result, err
}

// call runs a function of the library and decodes its result into out, which may be nil.
func (w *world) call(ctx context.Context, function string, out any, args ...any) error {
	return w.callWithin(ctx, callTimeout, function, out, args...)
}

func (w *world) callWithin(ctx context.Context, limit time.Duration, function string, out any, args ...any) error {
	result, err := w.run(ctx, w.request(function, true, args), limit)
	if err != nil || out == nil || result.Value == nil {
		return err
	}
	return json.Unmarshal(result.Value, out)
}

// object runs a function of the library and returns a handle on its result.
func (w *world) object(ctx context.Context, function string, args ...any) (proto.RuntimeRemoteObjectID, error) {
	result, err := w.run(ctx, w.request(function, false, args), callTimeout)
	return result.ObjectID, err
}

// call runs a function of the library in whichever document the frame holds, following it if it is just being replaced.
func (f *frame) call(ctx context.Context, function string, out any, args ...any) (w *world, err error) {
	for try := range 4 {
		if w, err = f.world(ctx); err == nil {
			err = w.call(ctx, function, out, args...)
		}
		if !errors.Is(err, errDocumentGone) || f.parent != nil && try > 0 || sleep(ctx, time.Duration(try)*30*time.Millisecond) != nil {
			break
		}
	}
	return w, err
}

// child returns the frame in an element, or nil if it holds none.
func (w *world) child(ctx context.Context, owner int) *frame {
	t := w.frame.tab
	// An element that is moved gets a new frame, and the old one's world is forgotten.
	if known := t.browser.locked(func() *frame {
		if f := w.children[owner]; f != nil && t.worlds[f.id] != nil {
			return f
		}
		return nil
	}); known != nil {
		return known
	}
	object, err := w.object(ctx, "elementOf", owner)
	var described proto.DOMDescribeNodeResult
	if err != nil || w.session.call(ctx, proto.DOMDescribeNode{ObjectID: object}, &described) != nil || described.Node.FrameID == "" {
		return nil
	}
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	f := &frame{tab: t, id: string(described.Node.FrameID), parent: w, owner: owner}
	if known := t.worlds[f.id]; known != nil {
		f = known.frame
		f.owner = owner
	}
	w.children[owner] = f
	w.session.link.frameTabs[f.id] = t
	return f
}
