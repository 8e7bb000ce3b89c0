package cdp

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// This file keeps what one page does from costing the others: its tabs, its dialogs, and a fault of ours that it brings about.

const (
	// mostTabs is for a workspace, beside a person's tabs and those that MCP_MAX_OPEN_TABS allows.
	mostTabs = 30
	// mostRefusedPopups is how often a tab may try for more before it is closed.
	mostRefusedPopups = 10
	// mostAlerts is how many are accepted between two actions. The next one waits, and the page with it.
	mostAlerts = 50
	// notedAlerts leaves room for other notes.
	notedAlerts = 10
	// mostQuestions is how many dialogs in a row are dismissed so that a page can be left.
	mostQuestions = 5
)

// checkRoom refuses one more tab.
func (w *Workspace) checkRoom() error {
	open, limit := 0, mostTabs+w.options.MaxOpenTabs
	for _, tab := range w.tabs {
		if tab.owner != OwnerPerson {
			open++
		}
	}
	if open >= limit {
		return fmt.Errorf("the limit of %d open tabs has been reached; close some", limit)
	}
	return nil
}

// refusePopup closes a popup that the tab has no room for, and the tab too if it will not stop.
func (t *Tab) refusePopup(popup *Tab, why error) {
	popup.discard()
	t.workspace.note("A new tab was closed at once: %v.", why)
	if t.refusedPopups++; t.refusedPopups > mostRefusedPopups && t.owner != OwnerPerson {
		t.workspace.note("Tab %s kept opening tabs, and was closed.", t.id)
		t.discard()
	}
}

// survive, when deferred, logs a panic and calls mend instead of ending the process.
func survive(mend func()) {
	if cause := recover(); cause != nil {
		slog.Error("the browser's driver panicked", "cause", cause, "stack", string(debug.Stack()))
		mend()
	}
}
