// Package files writes files that appear whole or not at all, and keeps paths
// inside their folders. It is safe across goroutines and processes.
package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Create writes data under path or, if that is taken, under name-1.ext and so on. It returns the path used.
func Create(path string, data []byte) (string, error) { return create(path, bytes.NewReader(data)) }

func create(path string, content io.Reader) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	draft, err := writeDraft(path, content, 0o666)
	if err != nil {
		return "", err
	}
	defer os.Remove(draft)
	return publish(draft, path)
}

// publish moves a finished file to the first free variant of path, on the same file system.
func publish(draft, path string) (string, error) {
	ext := filepath.Ext(path)
	if ext == filepath.Base(path) {
		ext = "" // a hidden file's whole name
	} else if strings.HasSuffix(path, ".tar"+ext) {
		ext = ".tar" + ext
	}
	for n := 0; ; n++ {
		free := path
		if n > 0 {
			free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, ext), n, ext)
		}
		if err := claim(draft, free); err == nil {
			return free, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

var link = os.Link

// claim renames a file unless the name is taken, which a plain rename would not notice.
func claim(draft, path string) error {
	err := link(draft, path)
	if err == nil {
		os.Remove(draft)
		return nil
	} else if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EXDEV) {
		return err
	}
	// USB sticks and shared folders have no links, so there the name is held by an empty file for a moment.
	holder, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	holder.Close()
	if err = os.Rename(draft, path); err != nil {
		os.Remove(path)
	}
	return err
}

// Update swaps in a new version of a person's file, with the permissions that it has or else the ordinary ones. It outlasts a power cut.
func Update(path string, data []byte) error {
	path = resolve(path)
	draft, err := writeDraft(path, bytes.NewReader(data), 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	file, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Replace writes a file that only the user can read, swapping it in at once.
func Replace(path string, data []byte) error {
	draft, err := writeDraft(path, bytes.NewReader(data), 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	return os.Rename(draft, path)
}

func writeDraft(path string, content io.Reader, mode fs.FileMode) (string, error) {
	draft := filepath.Join(filepath.Dir(path), ".draft-"+rand.Text())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = path // the draft's name would mean nothing to a person
		return "", failed
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(draft)
		return "", err
	}
	return draft, nil
}

// Move is publish for a file that may be on another file system, to a folder that may not exist.
func Move(source, path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	if moved, err := publish(source, path); err == nil {
		return moved, nil
	}
	file, err := os.Open(source)
	if err != nil {
		return "", err
	}
	path, err = create(path, file)
	if file.Close(); err != nil {
		return "", err
	}
	return path, os.Remove(source)
}

// Once writes a file that only the user can read, unless another process has just done so.
func Once(path string, data []byte) error {
	draft, err := writeDraft(path, bytes.NewReader(data), 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := claim(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
