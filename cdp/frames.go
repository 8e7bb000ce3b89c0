package cdp

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

// This file goes through a page's frames.

const (
	// framePatience is how long a frame other than the top one may hold up a look at the page.
	framePatience = 2 * time.Second
	// framesAtOnce keeps the renderers busy. More would spend their patience in a queue, since the frames of a site share a thread.
	framesAtOnce = 4
)

// concurrently calls do for each number below count, up to atOnce at a time. A panic is raised again for the caller, who recovers.
func concurrently(count, atOnce int, do func(i int)) {
	var calls errgroup.Group
	calls.SetLimit(atOnce)
	for i := range count {
		calls.Go(func() (err error) {
			defer survive(func() { err = errors.New("the reading of a frame panicked") })
			do(i)
			return nil
		})
	}
	if err := calls.Wait(); err != nil {
		panic(err)
	}
}

// eachFrame calls visit for f and the visible frames in it, in their order. Only an error in f itself is returned.
func (f *frame) eachFrame(ctx context.Context, visit func(context.Context, *frame) error) error {
	return f.walk(ctx, 1, visit)
}

// walk is eachFrame with several frames of a document visited at once, after that document.
func (f *frame) walk(ctx context.Context, atOnce int, visit func(context.Context, *frame) error) error {
	if err := visit(ctx, f); err != nil || !f.tab.browser.locked(func() bool { return f.tab.activity.hasFrames }) {
		return err
	}
	var owners []int
	w, err := f.call(ctx, "visibleFrames", &owners)
	concurrently(len(owners), atOnce, func(i int) {
		if child := w.child(ctx, owners[i]); child != nil {
			limited, cancel := context.WithTimeout(ctx, framePatience)
			defer cancel()
			_ = child.walk(limited, atOnce, visit)
		}
	})
	return err
}
