package testkit

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// Contains fails a test unless a text holds every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// Lacks fails a test if a text holds any part.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q should not be in: …%.600s", part, text[max(0, at-300):])
		}
	}
}

// Equal fails a test unless two values are deeply equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Must ends a test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Within(t, 20*time.Second, what, holds)
}

// Within waits up to a limit for a condition, and asks more rarely the longer that is.
func Within(t testing.TB, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(limit / 2000) {
		if time.Now().After(deadline) {
			t.Fatal("never came: " + what)
		}
	}
}

// UID returns the uid on the first line of a snapshot that has one and holds a text, or "".
func UID(snapshot, text string) string {
	for line := range strings.Lines(snapshot) {
		if _, rest, ok := strings.Cut(line, "[uid="); ok && strings.Contains(line, text) {
			uid, _, _ := strings.Cut(rest, "]")
			return uid
		}
	}
	return ""
}
