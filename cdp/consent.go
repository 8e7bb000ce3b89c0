package cdp

import "context"

// CookieRejection returns the control that declines a cookie banner, or nil.
func (t *Tab) CookieRejection(ctx context.Context) (control *Element) {
	_ = t.main.eachFrame(ctx, func(ctx context.Context, f *frame) error {
		var id int
		w, err := f.call(ctx, "cookieRejectControl", &id)
		if id != 0 && control == nil {
			control = &Element{w, id, "the cookie banner's control"}
		}
		return err
	})
	return control
}
