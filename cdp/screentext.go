package cdp

import "context"

// ScreenText is a text that a screenshot shows. A filled password field has no text.
type ScreenText struct {
	Text     string
	Box      Box
	Password bool
}

// ScreenTexts returns the texts on screen, those of fields and frames included. A frame that cannot be read counts as a password.
func (t *Tab) ScreenTexts(ctx context.Context) ([]ScreenText, error) { return t.main.screenTexts(ctx) }

func (f *frame) screenTexts(ctx context.Context) (texts []ScreenText, err error) {
	var owners []int
	w, err := f.call(ctx, "screenTexts", &texts)
	if err == nil {
		err = w.call(ctx, "visibleFrames", &owners)
	}
	for _, owner := range owners {
		child := w.child(ctx, owner)
		var at placement
		var box Box
		if child == nil || w.call(ctx, "placement", &at, owner) != nil || w.call(ctx, "boxOf", &box, owner) != nil {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, framePatience)
		inner, err := child.screenTexts(limited)
		if cancel(); err != nil {
			texts = append(texts, ScreenText{Box: box, Password: true})
		}
		for _, text := range inner {
			text.Box = at.outward(text.Box)
			texts = append(texts, text)
		}
	}
	return texts, err
}
