// Package trajectory writes a run's folder. Files are written in the background,
// in order, and are all there when Finish returns. A Writer serves one goroutine.
package trajectory

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"browseragent/files"
)

// Format is the version of run.json and of the folder's layout.
const Format = 1

// backlog is how many files may wait to be written before the run waits for them.
const backlog = 32

// Writer fills one run's folder.
type Writer struct {
	Dir string

	queue   chan func() error
	failed  chan error
	release func() // lets the last DrawSoon begin
}

// Create makes a folder for a run that starts now.
func Create(root string) (*Writer, error) {
	err := os.MkdirAll(root, 0o700)
	name := filepath.Join(root, time.Now().Format("20060102_150405"))
	for dir, n := name, 2; err == nil; n++ {
		if err = os.Mkdir(dir, 0o700); err == nil {
			return newWriter(dir), nil
		} else if errors.Is(err, fs.ErrExist) {
			dir, err = fmt.Sprintf("%s_%d", name, n), nil
		}
	}
	return nil, fmt.Errorf("no trajectory can be written (%w); set TRAJECTORY_DIR to a folder that you own", err)
}

func newWriter(dir string) *Writer {
	w := &Writer{Dir: dir, queue: make(chan func() error, backlog), failed: make(chan error, 1), release: func() {}}
	go w.drain()
	return w
}

func (w *Writer) drain() {
	var first error
	for write := range w.queue {
		first = cmp.Or(first, write())
	}
	w.failed <- first
}

// Turn names a file of a step, counted from 0.
func Turn(step int, name string) string { return filepath.Join(fmt.Sprintf("turn_%04d", step), name) }

// Draw writes a file whose content is made in the background.
func (w *Writer) Draw(name string, content func() []byte) {
	w.release()
	w.queue <- func() (err error) {
		// Nothing else recovers on this goroutine, and a panic here would end every task.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("an internal fault in drawing %s (%v)", name, cause)
			}
		}()
		path := filepath.Join(w.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return files.Replace(path, content())
	}
}

// DrawSoon is Draw, but begins with the next file, or after half a second. Until then the cores are left to what the run waits for.
func (w *Writer) DrawSoon(name string, content func() []byte) {
	held, release := context.WithTimeout(context.Background(), 500*time.Millisecond)
	w.Draw(name, func() []byte {
		<-held.Done()
		return content()
	})
	w.release = release
}

// Write writes a file.
func (w *Writer) Write(name string, data []byte) { w.Draw(name, func() []byte { return data }) }

// WriteJSON writes a value as it is now.
func (w *Writer) WriteJSON(name string, value any) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		w.queue <- func() error { return err }
		return
	}
	w.Write(name, out.Bytes())
}

// Finish waits for the files, and returns the first failure.
func (w *Writer) Finish() error {
	w.release()
	close(w.queue)
	return <-w.failed
}

// Reopen goes on with the folder of a run that was interrupted.
func Reopen(dir string) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("the run's folder cannot be written: %w", err)
	}
	return newWriter(dir), nil
}
