package cdp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"browseragent/cdp/keys"
	"browseragent/cdp/wire"
)

// pick sets a date, a time, a slider or a colour.
func (f field) pick(ctx context.Context, text string) (Entry, error) {
	text, err := f.world.reveal(text)
	if err != nil {
		return Entry{}, err
	}
	if _, err := f.aim(ctx, true); err != nil {
		return Entry{}, err
	}
	var plan struct {
		Value string
		Keys  []string
	}
	if err := f.call(ctx, "planPicker", &plan, text); err != nil {
		return Entry{}, err
	}
	if err := f.pressKeys(ctx, plan.Keys...); err != nil {
		return Entry{}, err
	}
	if after, err := f.field(ctx); err != nil || after.Value == plan.Value {
		return Entry{Method: "keyboard"}, err
	}
	return Entry{Method: "setter"}, f.call(ctx, "setValue", nil, plan.Value)
}

// pressKeys focuses a control that a click would change or open, and presses keys in it.
func (f field) pressKeys(ctx context.Context, names ...string) error {
	if err := f.call(ctx, "takeFocus", nil); err != nil {
		return err
	}
	t := f.tab()
	t.acted = f.world.frame
	if now, err := t.focused(ctx); err != nil || now.world != f.world || now.ID != f.ID {
		return err // the keys would go elsewhere
	}
	var events []wire.Request
	for _, name := range names {
		events = append(events, keys.Press(name)...)
	}
	return t.session.pipeline(ctx, events...)
}

// Fill gives any kind of field a value: text, an option, or true or false.
func (e Element) Fill(ctx context.Context, values []string) (Entry, error) {
	f, err := e.field(ctx)
	if err != nil {
		return Entry{}, err
	}
	switch {
	case f.Kind == "select", f.Kind == "other" && (f.Role == "combobox" || f.Role == "button"):
		return e.Select(ctx, values)
	case len(values) != 1:
		return Entry{}, e.blocked("takes exactly one value")
	case f.Kind == "toggle":
		return f.toggle(ctx, values[0])
	}
	return e.Type(ctx, Typing{Text: values[0], Replace: true})
}

func (f field) toggle(ctx context.Context, value string) (Entry, error) {
	value = strings.ToLower(strings.TrimSpace(value))
	on := slices.Contains([]string{"true", "on", "yes", "checked", "1"}, value)
	if !on && !slices.Contains([]string{"false", "off", "no", "unchecked", "0", ""}, value) {
		return Entry{}, f.blocked("is " + f.Description + "; give true or false")
	}
	entry := Entry{Method: "pointer", Choice: true}
	if *f.Checked == on {
		return entry, nil
	} else if !on && f.Role == "radio" {
		return entry, f.blocked("is a radio button, which is cleared by choosing another")
	}
	if err := f.click(ctx, Click{}); err != nil {
		return entry, err
	}
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); {
		if after, err := f.field(ctx); err != nil || after.Checked == nil || *after.Checked == on {
			return entry, nil //nolint:nilerr // the click may have replaced it
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return entry, err
		}
	}
	return entry, f.blocked("did not change when clicked; see what the page asks for")
}

// Submit sends the form of a field, by its button or else by Enter.
func (e Element) Submit(ctx context.Context) error {
	var button int
	if err := e.call(ctx, "submitButton", &button); err != nil {
		return err
	} else if button != 0 {
		return Element{e.world, button, "the form's submit button"}.click(ctx, Click{})
	}
	f, err := e.field(ctx)
	if err == nil && f.Type == "" {
		err = errors.New("the fields are filled, but their form has no submit button; click the control that sends it")
	}
	if err != nil {
		return err
	}
	return f.pressKeys(ctx, "Enter")
}

// PostsForm reports whether a click on the element, or Enter in it, sends a POST form.
func (e Element) PostsForm(ctx context.Context, byEnter bool) (posts bool) {
	return e.call(ctx, "postsForm", &posts, byEnter) == nil && posts
}
