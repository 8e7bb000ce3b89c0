package trajectory

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

var runName = regexp.MustCompile(`^\d{8}_\d{6}(_\d+)?$`)

// Prune removes the runs that ended before a time. Whatever else is in the folder stays.
func Prune(root string, before time.Time) (err error) {
	entries, _ := os.ReadDir(root) // there may have been no run yet
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		if summary, missing := os.Stat(filepath.Join(dir, "summary.md")); missing == nil && runName.MatchString(entry.Name()) && summary.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}
