package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"browseragent/cdp"
	"browseragent/graph"
	"browseragent/model"
	"browseragent/model/pixels"
	"browseragent/tools"
)

// This file gives a run its model, its tabs, its inputs and its first page.

// ErrNoProfile refuses a task that wants logins where none are kept.
var ErrNoProfile = errors.New("the task asks for the profile, but none is kept; set CHROME_USER_DATA_DIR, or leave profile out")

func (r *run) connect(ctx context.Context, browser *cdp.Browser) (err error) {
	if !r.workspace.Isolated && !browser.HasLogins() {
		return ErrNoProfile
	}
	config := r.Config.Model
	config.Model = cmp.Or(r.Task.Model, config.Model)
	if r.model, err = model.New(ctx, config); err == nil && r.Config.Locator.URL != "" {
		r.locator, err = pixels.NewLocator(ctx, r.Config.Locator, r.Config.LocatorCoords)
	}
	return err
}

func (r *run) openWorkspace() {
	options := r.workspace
	options.DownloadDir = cmp.Or(r.OutDir, filepath.Join(r.folder.Dir, "downloads"))
	options.Reveal = r.vault.Reveal
	if r.postsFree.Store(false); r.Task.Approve || r.journey.Doubt != nil {
		options.AllowsPost = func() bool {
			allowed := r.postAllowed.Load() || r.postsFree.Load() || r.waiting.Load() && r.mail.holds(func() bool { return r.mail.takenOver })
			r.postHeld.CompareAndSwap(false, !allowed)
			return allowed
		}
	}
	r.session = &tools.Session{Workspace: r.browser.NewWorkspace(options), Brief: true, Files: tools.Files{
		OutputDir: filepath.Join(r.folder.Dir, "downloads"), UploadDir: filepath.Join(r.folder.Dir, inputsFolder),
		UploadHint: "a task may use only its own files and downloads, by name",
	}}
	if r.Host != nil {
		r.Host.Show(r.session.Workspace)
	}
}

func (r *run) setUp(ctx context.Context) (graph.Node, error) {
	r.writeRun(Running)
	err := r.writeCheckpoint()
	if err == nil {
		err = r.startBrowser(ctx)
	}
	if err == nil {
		err = r.takeInputs(ctx)
	}
	if err == nil {
		err = r.lostOr(r.openFirstPage(ctx))
	}
	r.acted = true
	return checkUpdates, err
}

func (r *run) openFirstPage(ctx context.Context) error {
	start, states := r.Task.StartURL, []*cdp.StorageState{r.Task.StorageState}
	if earlier := r.Conversation; earlier != nil {
		start, states = cmp.Or(start, earlier.URL), []*cdp.StorageState{earlier.Storage, r.Task.StorageState}
	}
	for _, state := range states {
		if err := r.loadStorage(ctx, state); err != nil {
			return err
		}
	}
	if _, err := r.session.Workspace.Tab(ctx, ""); err != nil || start == "" {
		return err
	}
	r.startedAt = start
	result := r.callTool(ctx, "navigate", map[string]any{"url": start})
	if result.IsError && r.Task.StartURL != "" {
		return fmt.Errorf("the start URL failed: %w", result.Err)
	}
	r.page.notes = result.Notes
	return nil
}

func (r *run) loadStorage(ctx context.Context, state *cdp.StorageState) error {
	if state == nil || !r.workspace.Isolated || state.IsEmpty() {
		return nil
	}
	r.storage = state.Over(r.storage)
	return r.session.Workspace.SetStorage(ctx, *state)
}

// inputsFolder holds a task's own files, in its trajectory.
const inputsFolder = "inputs"

// shownInputs is how many of a task's pictures come with its first step.
const shownInputs = 4

func (r *run) takeInputs(ctx context.Context) error {
	for i, file := range r.Task.Files {
		if err := r.storeInput(ctx, file); err != nil {
			return fmt.Errorf("the file %q could not be had: %w", file.Name, err)
		}
		if !strings.HasPrefix(mime.TypeByExtension(filepath.Ext(file.Name)), "image/") || len(r.outputs) >= 2*shownInputs || r.Plan != nil {
			continue
		}
		if result, err := r.fileContent(file.Name); err == nil && result.Image != nil {
			name := fmt.Sprintf("input_%d.png", i)
			r.folder.Write(r.turnFile(name), result.Image.Data)
			r.outputs = append(r.outputs, model.Part{Text: fmt.Sprintf("The user's picture %q, which read_file shows again:", file.Name)}, model.Part{Image: result.Image.Data, ImageName: name})
		}
	}
	return nil
}

func (r *run) storeInput(ctx context.Context, file File) (err error) {
	if file.URL != "" {
		if file.Data, err = r.session.Workspace.Browser().Policy().Fetch(ctx, file.URL); err != nil {
			return err
		}
	}
	dir := r.session.Files.UploadDir
	return cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o600))
}
